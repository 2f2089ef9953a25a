//! Discord, Telegram and the daemon around them.

mod diagram;
