//! The account of where a drone is: dead reckoning from its orders, corrected by what it reports.

use super::DroneState;
use crate::pilot::Position;

/// The seconds for which a reported height is carried along by the account.
const HEIGHT_LASTS: f64 = 15.0;

#[derive(Debug, Default)]
pub(super) struct Odometer {
    /// Where the last fix put it.
    fixed: Position,
    /// How far it has been sent since.
    reckoned: Position,
    velocity: Position,
    updated: f64,
    /// When it last reported its height, and the `up` of the ground by that.
    ground: Option<(f64, f32)>,
}

impl Odometer {
    /// Brings the account up to `now`.
    pub(super) fn reckon(&mut self, now: f64) {
        self.reckoned += self.velocity * (now - std::mem::replace(&mut self.updated, now)) as f32;
    }

    /// Takes the drone to fly at this velocity from now on.
    pub(super) fn follow(&mut self, velocity: Position) {
        self.velocity = velocity;
    }

    /// Adds a known distance.
    pub(super) fn add(&mut self, offset: Position) {
        self.reckoned += offset;
    }

    /// Notes a fix. The distance from the one before, if that is known, replaces what was reckoned.
    pub(super) fn fix(&mut self, measured: Option<Position>) {
        let reckoned = std::mem::take(&mut self.reckoned);
        self.fixed += measured.unwrap_or(reckoned);
    }

    pub(super) fn note_height(&mut self, now: f64, height: f32) {
        self.ground = Some((now, self.fixed.z + self.reckoned.z - height));
    }

    /// A drone that obeys, and is where the account has it.
    pub(super) fn state(&self, now: f64) -> DroneState {
        let position = self.fixed + self.reckoned;
        let ground = self.ground.filter(|(at, _)| now < at + HEIGHT_LASTS);
        DroneState { position, height: ground.map(|(_, ground)| position.z - ground), ..DroneState::READY }
    }
}
