//! Keeps secrets out of logs, prompts and replies.
