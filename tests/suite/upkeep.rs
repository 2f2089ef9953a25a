//! Editing, undoing and watching deployed workflows.
