-- What the watcher and edits keep.
SELECT 1;
