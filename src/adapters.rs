//! The front ends. Each translates between its platform and [`crate::message`], and no more.

pub mod terminal;
