//! What the drone is told, and how that is printed.

use serde::Serialize;

use crate::skeleton::PersonId;

/// No order sends the drone more than so many metres, so that is how far it goes if no other follows.
pub const LONGEST_STEP: f32 = 0.5;

/// Metres forward, right and up, in the drone's own axes.
pub type Position = nalgebra::Vector3<f32>;

/// A way to move, in the drone's own axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Along its nose.
    Forward,
    /// Along its tail.
    Back,
    /// To its right.
    Right,
    /// To its left.
    Left,
    /// Upwards.
    Up,
    /// Downwards.
    Down,
}

impl Direction {
    /// Its unit vector.
    pub fn unit(self) -> Position {
        match self {
            Self::Forward => Position::new(1.0, 0.0, 0.0),
            Self::Back => Position::new(-1.0, 0.0, 0.0),
            Self::Right => Position::new(0.0, 1.0, 0.0),
            Self::Left => Position::new(0.0, -1.0, 0.0),
            Self::Up => Position::new(0.0, 0.0, 1.0),
            Self::Down => Position::new(0.0, 0.0, -1.0),
        }
    }

    pub(super) fn is_vertical(self) -> bool {
        matches!(self, Self::Up | Self::Down)
    }
}

/// A move of a set distance from where the drone is. A longer move is one step renewed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// Which way.
    pub direction: Direction,
    /// How far: at most [`LONGEST_STEP`].
    pub metres: f32,
    /// Metres a second, for a drone that takes a speed. An autopilot derives its own from the distance.
    pub speed: f32,
}

impl Step {
    /// Where it ends, from where it begins.
    pub fn offset(self) -> Position {
        self.direction.unit() * self.metres
    }
}

/// What the drone should do now.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    /// Nobody has control.
    #[default]
    Idle,
    /// Stay in place.
    Hover,
    /// Move, and hover from `until` on unless another order has come.
    Move {
        /// Where to.
        step: Step,
        /// On the clock of `now`.
        until: f64,
    },
    /// Land. It is given once, and ends the control.
    Land,
}

/// A change in who has control, or in what the drone is told.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "command", rename_all = "lowercase")]
pub enum Command {
    /// Somebody has taken control.
    Take {
        /// Who.
        person: PersonId,
    },
    /// The operator has given control up.
    Release,
    /// The control has ended unasked.
    Lost,
    /// Stay in place.
    Hover(Velocity),
    /// Move.
    Move(Velocity),
    /// Land.
    Land,
}

/// Nominal metres a second, in the drone's own axes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Velocity {
    /// Along its nose.
    pub forward: f32,
    /// To its right.
    pub right: f32,
    /// Upwards.
    pub up: f32,
}

impl Command {
    /// The command to hover.
    pub const HOVER: Self = Self::Hover(Velocity { forward: 0.0, right: 0.0, up: 0.0 });

    /// The command to move as this step does. It stays the same while the steps shorten.
    pub(super) fn moving(step: Step) -> Self {
        let [forward, right, up] = (step.direction.unit() * step.speed).into();
        Self::Move(Velocity { forward, right, up })
    }
}

/// One line of a rehearsal's output.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct OrderLine {
    /// Seconds on the recording's clock.
    pub t: f64,
    /// What changed.
    #[serde(flatten)]
    pub command: Command,
    /// The reason, in words.
    pub why: String,
}
