//! The integration tests, as one binary so that they link once.

mod auto;
mod commands;
mod daemon;
mod fixed_rank;
mod formats;
mod hankel;
mod pilot;
mod signaller;
mod support;
mod tracking;
mod transport;
mod uav;
mod web;
