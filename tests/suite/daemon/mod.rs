//! `gramline run` and `gramline demo`, through the real binary.

mod config;
mod demo;
mod live;
mod recordings;
mod reload;
mod rig;
mod sinks;
