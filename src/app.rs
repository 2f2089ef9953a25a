//! Wires the settings, the store and the clients together.
