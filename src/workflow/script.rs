//! Parses n8n's expressions and JavaScript code.
