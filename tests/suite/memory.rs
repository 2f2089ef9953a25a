//! Patterns, the breaker and `eval`.
