//! The pilot's settings as written, and as checked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::sequence::Timing;
use super::{Direction, DroneAddress, LONGEST_STEP, Sequence, Step};
use crate::formats::within;
use crate::transport::Endpoint;

/// A step is as long as the drone would go in so many seconds at its nominal speed.
const STEP_SECONDS: f32 = 1.0;
/// The longest step up or down. A copter flies it as fast as the longest level one, and brakes as soon.
const LONGEST_CLIMB: f32 = 0.3;

/// Where the drone's nose points. The drone is taken to be in front of the operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Facing {
    /// At the operator, so that its left is their right
    Operator,
    /// The same way as the operator
    Away,
}

/// What a label makes the drone do. Directions are the operator's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Land, after an unbroken hold of this one label.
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
    /// Our own UDP port, from which the drone is called.
    pub local_port: Option<u16>,
    /// The autopilot's MAVLink system id.
    pub system: u8,
    /// Metres a second, level.
    pub speed: f32,
    /// Metres a second, up or down.
    pub climb: f32,
    /// The seconds for which one performance may move the drone.
    pub longest_move: f64,
    /// The metres that the drone may go each level way from where control was taken.
    pub box_level: f32,
    /// The same, up and down.
    pub box_vertical: f32,
    /// The metres above its take-off point below which the drone is not sent.
    pub floor: f32,
    /// The signals that take control.
    pub take: Sequence,
    /// The seconds for which each must be held, and the first signal of a landing too.
    pub take_hold: f64,
    /// The label that gives control up.
    pub release: String,
    /// The seconds for which the drone stays still after the last sign of that label.
    pub release_pause: f64,
    /// The signals that land. There is a default only if `commands` is not given either.
    pub land: Option<Sequence>,
    /// The seconds for which the last of them must be held.
    pub land_hold: Option<f64>,
    /// The most seconds between the two signals of a sequence.
    pub sequence_gap: f64,
    /// Whether the daemon's clock agrees with ours.
    pub same_clock: bool,
    /// The share by which another clock may run slow before its messages count as late.
    pub drift: f64,
    /// What each label does.
    pub commands: Option<BTreeMap<String, Action>>,
}

fn default_commands() -> BTreeMap<String, Action> {
    let commands = [
        ("hover", Action::Hover),
        ("move_upward", Action::Up),
        ("move_downward", Action::Down),
        // Marshalling signals are named for an aircraft that faces the signaller.
        ("move_to_left", Action::OperatorRight),
        ("move_to_right", Action::OperatorLeft),
    ];
    commands.into_iter().map(|(label, action)| (label.into(), action)).collect()
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            input: "tcp://127.0.0.1:5556".parse().expect("a valid endpoint"),
            stream: None,
            faces: None,
            drone: None,
            local_port: None,
            system: 1,
            speed: 0.5,
            climb: 0.3,
            longest_move: 4.0,
            box_level: 2.0,
            box_vertical: 1.5,
            floor: 1.0,
            take: Sequence::two("have_command", "hover"),
            take_hold: 1.0,
            release: "wave_off".into(),
            release_pause: 0.3,
            land: None,
            land_hold: None,
            sequence_gap: 7.0,
            same_clock: true,
            drift: 0.0002,
            commands: None,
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
    pub(super) faces: Facing,
    pub(super) commands: BTreeMap<String, Action>,
    /// Every way to land.
    pub(super) landings: Vec<Sequence>,
    pub(super) take_timing: Timing,
    pub(super) land_timing: Timing,
    pub(super) settings: Settings,
}

impl Settings {
    /// Checks them.
    pub fn check(self) -> Result<Config, ConfigError> {
        let missing = |what: &str| ConfigError(format!("say {what}, in the configuration or as a flag"));
        let stream = self.stream.clone().ok_or_else(|| missing("which `stream` to obey"))?;
        let faces =
            self.faces.ok_or_else(|| missing("whether the drone `faces` the \"operator\" or \"away\""))?;
        within("speed", self.speed, 0.05..=2.0)?;
        within("climb", self.climb, 0.05..=1.0)?;
        within("longest_move", self.longest_move, 0.1..=30.0)?;
        within("box_level", self.box_level, 0.5..=50.0)?;
        within("box_vertical", self.box_vertical, 0.5..=50.0)?;
        within("floor", self.floor, 0.25..=100.0)?;
        within("take_hold", self.take_hold, 0.5..=10.0)?;
        within("release_pause", self.release_pause, 0.25..=10.0)?;
        within("sequence_gap", self.sequence_gap, 0.5..=30.0)?;
        within("drift", self.drift, 0.0..=0.05)?;
        within("system", self.system, 1..=255)?;

        let commands = self.commands.clone().unwrap_or_else(default_commands);
        let landings = self.landings(&commands)?;
        let least_hold = self.take_hold + 0.2;
        let usual_hold: f64 = if landings.iter().any(|land| land.first.is_none()) { 3.0 } else { 1.2 };
        let land_hold = self.land_hold.unwrap_or(usual_hold.max(least_hold));
        within("land_hold", land_hold, least_hold..=30.0)?;

        let releases = |sequence: &Sequence| sequence.labels().any(|label| label == self.release);
        let clash = if landings.iter().chain([&self.take]).any(releases)
            || commands.contains_key(&self.release)
        {
            Some(&self.release)
        } else {
            Some(&self.take.last).filter(|&label| self.take.first.is_none() && commands.contains_key(label))
        };
        if let Some(label) = clash {
            return Err(ConfigError(format!(
                "{label:?} can be only one of take, release, land and a command"
            )));
        }
        let take_timing =
            Timing { first_hold: self.take_hold, gap: self.sequence_gap, last_hold: self.take_hold };
        let land_timing = Timing { last_hold: land_hold, ..take_timing };
        Ok(Config { stream, faces, commands, landings, take_timing, land_timing, settings: self })
    }

    fn landings(&self, commands: &BTreeMap<String, Action>) -> Result<Vec<Sequence>, ConfigError> {
        let mut alone =
            commands.iter().filter(|(_, action)| **action == Action::Land).map(|(label, _)| label);
        match (&self.land, &self.commands) {
            (None, None) => Ok(vec![Sequence::two("move_downward", "land")]),
            (None, Some(_)) => Ok(alone.map(|label| Sequence::one(label)).collect()),
            (Some(land), _) => alone.next().map_or(Ok(vec![land.clone()]), |label| {
                Err(ConfigError(format!(
                    "{label:?} would land without the signals of `land`: take it out of [commands]"
                )))
            }),
        }
    }
}

impl From<String> for ConfigError {
    fn from(why: String) -> Self {
        Self(why)
    }
}

impl Config {
    /// The settings that were checked.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What is allowed, but less safe than the defaults or not as written.
    pub fn warnings(&self) -> Vec<String> {
        let Settings { take, speed, climb, .. } = &self.settings;
        let sequences = [("take", take)].into_iter().chain(self.landings.iter().map(|land| ("land", land)));
        let mut warnings: Vec<_> = sequences
            .filter(|(_, sequence)| sequence.first.is_none())
            .map(|(key, alone)| {
                format!(
                    "{alone} alone is easily given by accident; `{key}` can list two labels to give in turn"
                )
            })
            .collect();
        if self.landings.is_empty() {
            warnings.push("no signal lands the drone; `land` can list two labels that do".into());
        }
        if speed * STEP_SECONDS > LONGEST_STEP || climb * STEP_SECONDS > LONGEST_CLIMB {
            warnings.push(format!(
                "no step is over {LONGEST_STEP} m level or {LONGEST_CLIMB} m up or down, so an autopilot may fly slower than it is set to"
            ));
        }
        warnings
    }

    /// Every label that the rules listen for.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let sequences = self.landings.iter().chain([&self.settings.take]).flat_map(Sequence::labels);
        sequences.chain(self.commands.keys().chain([&self.settings.release]).map(String::as_str))
    }

    /// The step that a label orders, if it is a move.
    pub(super) fn step(&self, label: &str) -> Option<Step> {
        let facing = |away, operator| if self.faces == Facing::Away { away } else { operator };
        let direction = match self.commands.get(label)? {
            Action::Hover | Action::Land => return None,
            Action::Up => Direction::Up,
            Action::Down => Direction::Down,
            Action::OperatorLeft => facing(Direction::Left, Direction::Right),
            Action::OperatorRight => facing(Direction::Right, Direction::Left),
            Action::Away => facing(Direction::Forward, Direction::Back),
            Action::Towards => facing(Direction::Back, Direction::Forward),
        };
        let Settings { speed, climb, .. } = self.settings;
        let (speed, longest) =
            if direction.is_vertical() { (climb, LONGEST_CLIMB) } else { (speed, LONGEST_STEP) };
        Some(Step { direction, metres: (speed * STEP_SECONDS).min(longest), speed })
    }
}
