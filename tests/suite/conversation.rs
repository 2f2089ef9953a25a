//! Conversations with the agent.
