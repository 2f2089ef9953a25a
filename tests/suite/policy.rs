//! What needs approval.
