//! Tests the connections and permissions that the settings promise.
