//! A workflow that waits for its owner's consent.
