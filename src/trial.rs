//! Runs a copy of a workflow on n8n, with every outside effect replaced by a stand-in.
