//! Places nodes from left to right.
