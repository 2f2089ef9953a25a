//! Tests of the whole product, against real servers wherever one can run on loopback.
#![allow(clippy::explicit_write, clippy::print_stderr, clippy::print_stdout, clippy::unwrap_used)]

mod catalog;
mod checker;
mod composing;
mod conversation;
mod library;
mod manual;
mod mcp;
mod memory;
mod platforms;
mod policy;
mod services;
mod setup;
mod stand_ins;
mod support;
mod teams;
mod trial;
mod upkeep;
mod web;
