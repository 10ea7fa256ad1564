//! A drone with inertia, which follows position set-points as a copter's autopilot does.

use super::{Drone, DroneState, POSITION_GAIN, Steering};
use crate::pilot::Position;

/// The metres above the ground at which it is handed over.
const START_HEIGHT: f32 = 2.0;
/// The time constant of its velocity, in seconds. With it, it brakes in the 0.27 m of ArduCopter's simulator.
const LAG: f32 = 0.58;
/// Metres a second, in a landing and in a take-off.
const VERTICAL_SPEED: f32 = 0.7;
/// The seconds for which it stays on the ground.
const GROUNDED: f64 = 3.0;
/// The longest step of the integration, in seconds.
const TIME_STEP: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    /// With its position set-point, unless it hovers.
    Flying(Option<Position>),
    Landing,
    /// Until this time.
    Grounded(f64),
    TakingOff,
}

/// A simulated drone. After a landing it takes off again, as if its human pilot did that.
#[derive(Clone, Debug)]
pub struct SimulatedDrone {
    /// `up` is from the ground.
    position: Position,
    velocity: Position,
    phase: Phase,
    updated: Option<f64>,
}

impl Default for SimulatedDrone {
    /// It hovers, and has been handed over.
    fn default() -> Self {
        let position = Position::new(0.0, 0.0, START_HEIGHT);
        Self { position, velocity: Position::zeros(), phase: Phase::Flying(None), updated: None }
    }
}

impl SimulatedDrone {
    fn integrate(&mut self, now: f64, seconds: f32) {
        let wanted = match self.phase {
            Phase::Flying(Some(target)) => (target - self.position).component_mul(&POSITION_GAIN),
            Phase::Flying(None) | Phase::Grounded(_) => Position::zeros(),
            Phase::Landing => Position::z() * -VERTICAL_SPEED,
            Phase::TakingOff => {
                Position::z() * VERTICAL_SPEED.min(POSITION_GAIN.z * (START_HEIGHT - self.position.z))
            }
        };
        self.velocity += (wanted - self.velocity) * (seconds / LAG);
        self.position += self.velocity * seconds;
        match self.phase {
            Phase::Landing if self.position.z <= 0.0 => {
                (self.position.z, self.velocity) = (0.0, Position::zeros());
                self.phase = Phase::Grounded(now + GROUNDED);
            }
            Phase::Grounded(until) if now >= until => self.phase = Phase::TakingOff,
            Phase::TakingOff if self.position.z >= START_HEIGHT - 0.1 => self.phase = Phase::Flying(None),
            _ => {}
        }
    }
}

impl Drone for SimulatedDrone {
    fn poll(&mut self, now: f64, _news: &mut Vec<String>) -> DroneState {
        // It has settled long before ten seconds are over.
        let elapsed = (now - self.updated.replace(now).unwrap_or(now)).min(10.0);
        let steps = (elapsed / TIME_STEP).ceil();
        (0..steps as u32).for_each(|_| self.integrate(now, (elapsed / steps) as f32));
        let obeys = match self.phase {
            Phase::Flying(_) => Ok(()),
            Phase::Landing => Err("the drone is landing"),
            Phase::Grounded(_) => Err("the drone is on the ground"),
            Phase::TakingOff => Err("the simulated drone is taking off again"),
        };
        DroneState { obeys, position: self.position, height: Some(self.position.z), ..DroneState::READY }
    }

    fn steer(&mut self, _now: f64, steering: Steering) {
        if let Phase::Flying(target) = &mut self.phase {
            *target = steering.step().map(|step| self.position + step.offset());
        }
    }

    fn land(&mut self, _now: f64) {
        self.phase = Phase::Landing;
    }
}
