//! Learned patterns and known issues.
