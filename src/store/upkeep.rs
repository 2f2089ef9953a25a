//! What the watcher and edits keep.
