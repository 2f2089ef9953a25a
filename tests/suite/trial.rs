//! Trial runs.
