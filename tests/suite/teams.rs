//! Credentials, grants and policy.
