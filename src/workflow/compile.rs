//! Turns a plan into a workflow.
