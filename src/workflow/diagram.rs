//! Draws a workflow.
