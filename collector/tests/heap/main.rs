//! The collector on its own, with roots that the tests supply.

#![cfg(not(loom))]

mod behaviour;
mod driver;
mod graph;
mod notes;
mod profile;
mod random;
mod rig;
mod species;
