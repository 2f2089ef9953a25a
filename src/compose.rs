//! From a request in plain language to a checked workflow.
