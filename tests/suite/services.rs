//! The settings, the store, the clients and deploying.
