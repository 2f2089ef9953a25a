//! The form through which a secret reaches n8n without passing through chat.
