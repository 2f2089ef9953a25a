//! What a model writes in place of n8n's JSON.
