//! The pilot's settings as written, and as checked.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Deserialize;

use super::{DroneAddress, Velocity};
use crate::transport::Endpoint;

/// Where the drone's nose points. The drone is taken to be in front of the operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Facing {
    /// At the operator, so that its left is their right
    Operator,
    /// The same way as the operator
    Away,
}

/// What a label makes the drone do. Directions are the operator's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Stay in place, as for any label that is not listed.
    Hover,
    /// Climb.
    Up,
    /// Descend.
    Down,
    /// Move to the operator's left.
    OperatorLeft,
    /// Move to the operator's right.
    OperatorRight,
    /// Move away from the operator.
    Away,
    /// Move towards the operator. No label does so by default.
    Towards,
    /// Land, after an unbroken hold.
    Land,
}

/// The settings as the user wrote them. `config/pilot.toml` explains each.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where the daemon publishes.
    pub input: Endpoint,
    /// The one stream to obey. Required.
    pub stream: Option<String>,
    /// Where the drone's nose points. Required.
    pub faces: Option<Facing>,
    /// The drone, if commands are to be sent and not only printed.
    pub drone: Option<DroneAddress>,
    /// The autopilot's MAVLink system id.
    pub system: u8,
    /// Metres a second, level.
    pub speed: f32,
    /// Metres a second, up or down.
    pub climb: f32,
    /// The seconds for which one performance may move the drone.
    pub longest_move: f64,
    /// The label that takes control.
    pub take: String,
    /// The seconds for which it must be held.
    pub take_hold: f64,
    /// The label that gives control up.
    pub release: String,
    /// The seconds for which a label that lands must be held.
    pub land_hold: f64,
    /// Whether the daemon's clock agrees with ours.
    pub same_clock: bool,
    /// The share by which another clock may run slow before its messages count as late.
    pub drift: f64,
    /// What each label does.
    pub commands: BTreeMap<String, Action>,
}

impl Default for Settings {
    fn default() -> Self {
        let commands = [
            ("hover", Action::Hover),
            ("move_upward", Action::Up),
            ("move_downward", Action::Down),
            // Marshalling signals are named for an aircraft that faces the signaller.
            ("move_to_left", Action::OperatorRight),
            ("move_to_right", Action::OperatorLeft),
            ("land", Action::Land),
        ];
        Self {
            input: "tcp://127.0.0.1:5556".parse().expect("a valid endpoint"),
            stream: None,
            faces: None,
            drone: None,
            system: 1,
            speed: 0.5,
            climb: 0.3,
            longest_move: 4.0,
            take: "have_command".into(),
            take_hold: 1.0,
            release: "wave_off".into(),
            land_hold: 3.0,
            same_clock: true,
            drift: 0.0002,
            commands: commands.into_iter().map(|(label, action)| (label.into(), action)).collect(),
        }
    }
}

/// Settings that are missing, out of range, or contradict each other.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

/// Settings that are complete and within the caps.
#[derive(Clone, Debug)]
pub struct Config {
    pub(super) stream: String,
    faces: Facing,
    pub(super) settings: Settings,
}

impl Settings {
    /// Checks them.
    pub fn check(self) -> Result<Config, ConfigError> {
        let missing = |what: &str| ConfigError(format!("say {what}, in the configuration or as a flag"));
        let stream = self.stream.clone().ok_or_else(|| missing("which `stream` to obey"))?;
        let faces =
            self.faces.ok_or_else(|| missing("whether the drone `faces` the \"operator\" or \"away\""))?;
        within("speed", self.speed.into(), 0.05..=2.0)?;
        within("climb", self.climb.into(), 0.05..=1.0)?;
        within("longest_move", self.longest_move, 0.1..=30.0)?;
        within("take_hold", self.take_hold, 0.5..=10.0)?;
        within("land_hold", self.land_hold, self.take_hold + 0.5..=30.0)?;
        within("drift", self.drift, 0.0..=0.05)?;
        within("system", self.system.into(), 1.0..=255.0)?;
        let clash = [&self.take, &self.release].into_iter().find(|&label| self.commands.contains_key(label));
        if let Some(label) = clash.or((self.take == self.release).then_some(&self.take)) {
            return Err(ConfigError(format!("{label:?} can be only one of take, release and a command")));
        }
        Ok(Config { stream, faces, settings: self })
    }
}

fn within(key: &str, value: f64, range: RangeInclusive<f64>) -> Result<(), ConfigError> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(ConfigError(format!(
        "{key} is {}, and must be from {} to {}",
        value as f32,
        range.start(),
        range.end()
    )))
}

impl Config {
    /// The settings that were checked.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The velocity of an action in the drone's own frame, if it is a move.
    pub(super) fn velocity(&self, action: Action) -> Option<Velocity> {
        let Settings { speed, climb, .. } = self.settings;
        let level = if self.faces == Facing::Away { speed } else { -speed };
        let still = Velocity::HOVER;
        match action {
            Action::Hover | Action::Land => None,
            Action::Up => Some(Velocity { up: climb, ..still }),
            Action::Down => Some(Velocity { up: -climb, ..still }),
            Action::OperatorLeft => Some(Velocity { right: -level, ..still }),
            Action::OperatorRight => Some(Velocity { right: level, ..still }),
            Action::Away => Some(Velocity { forward: level, ..still }),
            Action::Towards => Some(Velocity { forward: -level, ..still }),
        }
    }
}
