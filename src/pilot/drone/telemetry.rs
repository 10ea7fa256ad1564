//! What an autopilot reports of where it is.

use mavlink::MessageData;
use mavlink::dialects::common::{
    ATTITUDE_DATA, EXTENDED_SYS_STATE_DATA, GLOBAL_POSITION_INT_DATA, LOCAL_POSITION_NED_DATA,
    MavLandedState, MavMessage,
};
use nalgebra::Rotation3;

use super::SILENCE;
use super::odometer::Odometer;
use crate::pilot::Position;

/// The seconds for which a position is good enough to set the next one by.
const POSITION_LASTS: f64 = 1.5;
/// The same for the landed state. On a slow link PX4 sends it only every ten seconds.
const LANDED_STATE_LASTS: f64 = 25.0;

/// The last value of a message, and when it came.
#[derive(Debug, Default)]
struct Latest<T>(Option<(f64, T)>);

impl<T: Copy> Latest<T> {
    fn within(&self, seconds: f64, now: f64) -> Option<T> {
        self.0.filter(|(at, _)| now < at + seconds).map(|(_, value)| value)
    }
}

#[derive(Debug, Default)]
pub(super) struct Telemetry {
    pub odometer: Odometer,
    /// Metres north, east and down.
    position: Latest<Position>,
    /// Radians clockwise from north.
    heading: Latest<f32>,
    height: Latest<f32>,
    airborne: Latest<bool>,
}

impl Telemetry {
    pub(super) fn note(&mut self, now: f64, message: &MavMessage) {
        match message {
            MavMessage::ATTITUDE(attitude) if attitude.yaw.is_finite() => {
                self.heading = Latest(Some((now, attitude.yaw)));
            }
            MavMessage::LOCAL_POSITION_NED(local) if (local.x + local.y + local.z).is_finite() => {
                let position = Position::new(local.x, local.y, local.z);
                let before = self.position.within(SILENCE, now).zip(self.body_to_local(now));
                self.odometer.fix(before.map(|(before, turn)| flip(turn.inverse() * (position - before))));
                self.position = Latest(Some((now, position)));
            }
            MavMessage::GLOBAL_POSITION_INT(global) => {
                let height = global.relative_alt as f32 / 1e3;
                self.odometer.note_height(now, height);
                self.height = Latest(Some((now, height)));
            }
            MavMessage::EXTENDED_SYS_STATE(state) => {
                self.airborne =
                    Latest(Some((now, state.landed_state == MavLandedState::MAV_LANDED_STATE_IN_AIR)));
            }
            _ => {}
        }
    }

    /// The mode or the arming has changed, so the drone may have landed since an old report.
    pub(super) fn note_new_mode(&mut self, now: f64) {
        self.airborne.0.take_if(|(at, _)| now >= *at + SILENCE);
    }

    pub(super) fn is_airborne(&self, now: f64) -> bool {
        self.airborne.within(LANDED_STATE_LASTS, now) == Some(true)
    }

    /// The place at this offset from the drone, in metres north, east and down.
    pub(super) fn local_target(&self, now: f64, offset: Position) -> Option<Position> {
        Some(self.position.within(POSITION_LASTS, now)? + self.body_to_local(now)? * flip(offset))
    }

    /// The id of each message that has not lately come, and the seconds that are wanted between two.
    pub(super) fn overdue(
        &self,
        now: f64,
        with_landed_state: bool,
    ) -> impl Iterator<Item = (u32, f32)> + use<> {
        let wanted = [
            (LOCAL_POSITION_NED_DATA::ID, 0.1, self.position.within(0.3, now).is_none()),
            (ATTITUDE_DATA::ID, 0.25, self.heading.within(1.0, now).is_none()),
            (GLOBAL_POSITION_INT_DATA::ID, 0.25, self.height.within(1.0, now).is_none()),
            (
                EXTENDED_SYS_STATE_DATA::ID,
                1.0,
                with_landed_state && self.airborne.within(SILENCE, now).is_none(),
            ),
        ];
        wanted.into_iter().filter_map(|(id, seconds, is_overdue)| is_overdue.then_some((id, seconds)))
    }

    fn body_to_local(&self, now: f64) -> Option<Rotation3<f32>> {
        self.heading.within(SILENCE, now).map(|yaw| Rotation3::from_axis_angle(&Position::z_axis(), yaw))
    }
}

/// Changes between a third axis that points up and one that points down.
fn flip(vector: Position) -> Position {
    Position::new(vector.x, vector.y, -vector.z)
}
