//! What is learned from use: patterns, known issues and the circuit breaker.
