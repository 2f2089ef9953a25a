//! What edits and the watcher keep.

mod edits;
mod versions;
mod watches;

pub use versions::{NewVersion, Origin, VersionNote};
pub use watches::Expected;
