//! The conversation in a terminal, or from piped lines.
