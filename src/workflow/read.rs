//! Reads workflows from files as people really have them.
