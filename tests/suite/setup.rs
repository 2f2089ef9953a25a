//! The first run: `init`, `doctor`, help and completions.

mod doctor;
mod help;
mod init;
