//! Events in, drone commands out.
//!
//! The [`Rules`] say who may move the drone, when and how far. They have no clock and no socket.
//! A [`Drone`] speaks one protocol. [`fly`] joins them:
//!
//! ```text
//! events -> Rules (calling thread) => orders that expire => link thread -> Drone
//! ```
//!
//! The link thread never waits for the other, and never logs. So whatever holds up the calling thread, a
//! full pipe or a panic, the last order runs out and the drone is told to hover. If the whole process
//! dies, the drone has been sent no further than one [`Step`].
//!
//! A [`Rehearsal`] runs the same rules on a recording, and a [`Monitor`] shows them on a page.

mod config;
mod demo;
mod drone;
mod flight;
mod geofence;
mod link;
mod observer;
mod order;
mod progress;
mod reason;
mod rehearsal;
mod rules;
mod sequence;
mod status;
mod view;

pub use config::{Action, Config, ConfigError, Facing, Settings};
pub use demo::demo_operator;
pub use drone::{Drone, DroneAddress, DroneState, Printer, SimulatedDrone, Steering, resolve};
pub use flight::{FlightError, fly};
pub use order::{Command, Direction, LONGEST_STEP, Order, OrderLine, Position, Step};
pub use reason::{Ending, Reason};
pub use rehearsal::Rehearsal;
pub use rules::Rules;
pub use sequence::Sequence;
pub use status::Status;
pub use view::{Monitor, PAGE_FILES};
