//! Plans, the compiler and autonomous mode.
