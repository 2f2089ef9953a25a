//! Says in plain words what a workflow will do.
