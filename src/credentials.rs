//! Finds the n8n credential that a user may use for each node.
