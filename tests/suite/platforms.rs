//! Discord and Telegram.
