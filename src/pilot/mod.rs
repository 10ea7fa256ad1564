//! Events in, drone commands out.
//!
//! The [`Machine`] holds every rule of who may move the drone and when. It has no clock and no socket.
//! A [`Drone`] is a thin link that speaks one protocol. [`fly`] joins them:
//!
//! ```text
//! events -> Machine (calling thread) => orders that expire => helm thread -> Drone
//! ```
//!
//! The helm thread never waits for the other, and never logs. So whatever holds up the calling thread, a
//! full pipe or a panic, the last order runs out and the drone is told to hover.

mod config;
mod drone;
mod flight;
mod helm;
mod machine;
mod mavlink;
mod scene;
mod tello;

pub use config::{Action, Config, ConfigError, Facing, Settings};
pub use drone::{Drone, DroneAddress, Printer, Velocity};
pub use flight::{FlightError, fly};
pub use machine::{Machine, Order};
