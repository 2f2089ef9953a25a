//! Finds what would make a workflow fail or misbehave.
