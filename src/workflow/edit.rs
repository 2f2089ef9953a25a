//! Changes a workflow and leaves the rest of it as it was.
