//! Tells owners when their workflows fail.
