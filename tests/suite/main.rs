//! Tests of the whole product, against real servers wherever one can run on loopback.
#![allow(clippy::unwrap_used)]

mod catalog;
mod checker;
mod composing;
mod conversation;
mod platforms;
mod services;
mod stand_ins;
mod support;
mod teams;
mod trial;
mod upkeep;
