//! The box around where control was taken, and the floor.

use super::{Direction, DroneState, Position, Reason, Settings, Step};

/// The metres that are left inside each limit, for braking.
const MARGIN: f32 = 0.2;
/// A drone that reports no height is taken to be so many metres above the floor when it is handed over.
const ASSUMED_CLEARANCE: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Geofence {
    /// Where the drone was when control was last taken, or else handed over.
    pub centre: Position,
    /// The `up` of where it was handed over. Taking control again moves the box, but not the floor.
    handed_over: f32,
}

impl Geofence {
    pub(super) fn handed_over_at(position: Position) -> Self {
        Self { centre: position, handed_over: position.z }
    }

    /// The metres by which the drone is above the floor.
    pub(super) fn clearance(&self, settings: &Settings, drone: &DroneState) -> f32 {
        let assumed = drone.position.z - self.handed_over + ASSUMED_CLEARANCE;
        drone.height.map_or(assumed, |height| height - settings.floor)
    }

    /// As much of a step as ends inside the limits, or the limit that leaves no room for one.
    pub(super) fn limit(&self, settings: &Settings, drone: &DroneState, step: Step) -> Result<Step, Reason> {
        let reach = if step.direction.is_vertical() { settings.box_vertical } else { settings.box_level };
        let to_edge = reach - step.direction.unit().dot(&(drone.position - self.centre));
        let (room, reason) = match self.clearance(settings, drone) {
            to_floor if step.direction == Direction::Down && to_floor < to_edge => (to_floor, Reason::Floor),
            _ => (to_edge, Reason::Edge),
        };
        if room - MARGIN >= drone.shortest_step {
            Ok(Step { metres: step.metres.max(drone.shortest_step).min(room - MARGIN), ..step })
        } else {
            Err(reason)
        }
    }
}
