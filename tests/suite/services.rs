//! The settings, the store, the clients and deploying.

mod corpus;
mod credentials;
mod database;
mod deploying;
mod faults;
mod models;
mod providers;
mod samples;
mod settings;
mod store;
