//! The first run: `init`, `doctor`, help and completions.

mod doctor;
pub mod help;
mod init;
