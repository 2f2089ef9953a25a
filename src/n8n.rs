//! A client for n8n's public API.
