//! State that outlives a turn.
