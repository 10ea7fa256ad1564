//! What the pilot needs of any drone, and the drones that it knows.

mod address;
mod mavlink;
mod odometer;
mod printer;
mod simulated;
mod socket;
mod telemetry;
mod tello;

pub use address::{DroneAddress, resolve};
pub use printer::Printer;
pub use simulated::SimulatedDrone;

use super::{Position, Step};

/// A drone that has been silent for so many seconds is not steered.
const SILENCE: f64 = 2.5;
/// A landing is asked for at most this often.
const LAND_TRIES: u8 = 5;
/// Metres a second for each metre between a copter and its position set-point: forward, right and up.
/// Measured on ArduCopter 4.7's simulator, with its default parameters.
const POSITION_GAIN: Position = Position::new(0.92, 0.92, 1.6);

/// The velocity at which an autopilot flies while this step is renewed.
fn cruise_velocity(step: Step) -> Position {
    step.offset().component_mul(&POSITION_GAIN)
}

/// What is known of a drone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DroneState {
    /// Whether it would obey, or why not.
    pub obeys: Result<(), &'static str>,
    /// Whether it can be sent a step too, or why not.
    pub can_move: Result<(), &'static str>,
    /// The metres of the shortest step that it takes.
    pub shortest_step: f32,
    /// Where it is, from any fixed point: as it reports, or else by where it has been sent.
    pub position: Position,
    /// Metres above its take-off point, if it reports them.
    pub height: Option<f32>,
}

impl DroneState {
    /// A drone that obeys and has not moved.
    pub const READY: Self = Self {
        obeys: Ok(()),
        can_move: Ok(()),
        shortest_step: 0.05,
        position: Position::new(0.0, 0.0, 0.0),
        height: None,
    };
}

/// What a drone is told at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Steering {
    /// Nobody has control.
    Idle,
    /// Stay in place.
    Hover,
    /// Go so far from here, and no further.
    Step(Step),
}

impl Steering {
    fn step(self) -> Option<Step> {
        if let Self::Step(step) = self { Some(step) } else { None }
    }

    /// Whether the two differ at most in the length of their steps.
    pub(super) fn is_like(self, other: Self) -> bool {
        self == other || self.step().zip(other.step()).is_some_and(|(a, b)| a.direction == b.direction)
    }
}

/// A link to a drone. No method of a real one may block or log. `now` is seconds on a steady clock.
pub trait Drone: Send {
    /// Reads what the drone has sent and keeps the link up. What the user should know of is added to `news`.
    fn poll(&mut self, now: f64, news: &mut Vec<String>) -> DroneState;

    /// Steers it. It is called after `poll`, at each change and ten times a second.
    fn steer(&mut self, now: f64, steering: Steering);

    /// Begins to ask for a landing. `poll` asks again until the drone has shown that it lands.
    fn land(&mut self, now: f64);
}
