//! The drone of a dry run.

use std::io::Write;

use super::{Drone, DroneState, SimulatedDrone, Steering};
use crate::pilot::Command;

/// A simulated drone that prints each new command as a line of JSON.
#[derive(Debug)]
pub struct Printer<W> {
    drone: SimulatedDrone,
    out: W,
    last: Steering,
}

impl<W: Write> Printer<W> {
    /// Prints to `out`.
    pub fn new(out: W) -> Self {
        Self { drone: SimulatedDrone::default(), out, last: Steering::Idle }
    }

    fn print(&mut self, command: &Command) {
        // Nothing flies, so a reader that has gone is no emergency.
        let _ = serde_json::to_writer(&mut self.out, command);
        let _ = writeln!(self.out);
    }
}

impl<W: Write + Send> Drone for Printer<W> {
    fn poll(&mut self, now: f64, news: &mut Vec<String>) -> DroneState {
        self.drone.poll(now, news)
    }

    fn steer(&mut self, now: f64, steering: Steering) {
        self.drone.steer(now, steering);
        if !std::mem::replace(&mut self.last, steering).is_like(steering) && steering != Steering::Idle {
            self.print(&steering.step().map_or(Command::HOVER, Command::moving));
        }
    }

    fn land(&mut self, now: f64) {
        self.drone.land(now);
        self.print(&Command::Land);
    }
}
