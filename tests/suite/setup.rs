//! `init`, `doctor` and the library.
