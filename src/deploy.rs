//! Puts a checked workflow on n8n, and looks for evidence that it is live.
