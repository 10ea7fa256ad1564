//! Everything that the signaller can be asked to do.

use super::dice::Dice;
use super::posture::{Movement, Posture};
use super::signals::{Signal, Style};
use super::{arms, legs};

/// One thing to do, in a new style each time. It is repeated or held for as long as it is given.
///
/// All return to rest, except that the signaller stays seated or fallen until an action needs otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// A UAV signal.
    Signal(Signal),
    /// Stays at rest, shifting a little.
    Idle,
    /// Scratches, folds the arms, puts the hands on the hips, uses a phone, stretches.
    Fidget,
    /// Holds one arbitrary pose that is no signal.
    Hold,
    /// Moves the arms smoothly and at random.
    Gesticulate,
    /// Gives a signal with one arm only, or with the wrong one.
    HalfSignal,
    /// Waves hello with one hand.
    Greet,
    /// Claps.
    Clap,
    /// Throws overarm.
    Throw,
    /// Pushes with one hand or both.
    Push,
    /// Pulls with one hand or both.
    Pull,
    /// Faces one way and another.
    Turn,
    /// Walks to and fro.
    Walk,
    /// Walks with a box in both hands.
    Carry,
    /// Punches from a boxing guard.
    Punch,
    /// Kicks from a boxing guard.
    Kick,
    /// Picks something up from the floor.
    PickUp,
    /// Sits down on a chair, in up to 2 s.
    SitDown,
    /// Gets up from a chair or the floor, in up to 2.6 s.
    StandUp,
    /// Falls to the floor, in up to 1.4 s.
    Fall,
    /// Falls, and is lost by the sensor until they get up.
    FallOutOfSight,
}

impl Action {
    /// The actions that are no signal, and that end as they began.
    pub const BACKGROUND: [Self; 16] = [
        Self::Idle,
        Self::Fidget,
        Self::Hold,
        Self::Gesticulate,
        Self::HalfSignal,
        Self::Greet,
        Self::Clap,
        Self::Throw,
        Self::Push,
        Self::Pull,
        Self::Turn,
        Self::Walk,
        Self::Carry,
        Self::Punch,
        Self::Kick,
        Self::PickUp,
    ];

    /// The signal that it is, if any.
    pub fn signal(self) -> Option<Signal> {
        match self {
            Self::Signal(signal) => Some(signal),
            _ => None,
        }
    }

    /// Whether it leads from one kind of rest to another.
    pub(super) fn changes_rest(self) -> bool {
        matches!(self, Self::SitDown | Self::StandUp | Self::Fall | Self::FallOutOfSight)
    }

    /// Whether it can be done from this rest without getting up.
    pub(super) fn suits(self, rest: &Posture) -> bool {
        let lying = rest.topple.abs() > 45.0;
        match self {
            Self::Idle => true,
            Self::Fidget | Self::Hold | Self::Gesticulate | Self::HalfSignal | Self::Greet | Self::Clap => {
                !lying
            }
            _ => false,
        }
    }

    /// Adds its postures to a movement.
    pub(super) fn plan(self, movement: &mut Movement, rest: Posture, dice: &mut Dice) {
        match self {
            Self::Signal(signal) => Style::draw(signal, rest, dice).perform(movement, dice),
            Self::Idle => legs::idle(movement, rest, dice),
            Self::Fidget => arms::fidget(movement, rest, dice),
            Self::Hold => arms::hold(movement, rest, dice),
            Self::Gesticulate => arms::gesticulate(movement, rest, dice),
            Self::HalfSignal => arms::half_signal(movement, rest, dice),
            Self::Greet => arms::greet(movement, rest, dice),
            Self::Clap => arms::clap(movement, rest, dice),
            Self::Throw => arms::throw(movement, rest, dice),
            Self::Push | Self::Pull => arms::shove(movement, rest, self == Self::Push, dice),
            Self::Turn => legs::turn(movement, rest, dice),
            Self::Walk | Self::Carry => legs::walk(movement, rest, self == Self::Carry, dice),
            Self::Punch => legs::punch(movement, rest, dice),
            Self::Kick => legs::kick(movement, rest, dice),
            Self::PickUp => legs::pick_up(movement, rest, dice),
            Self::SitDown => legs::sit_down(movement, rest, dice),
            Self::StandUp => legs::stand_up(movement, rest, dice),
            Self::Fall | Self::FallOutOfSight => legs::fall(movement, rest, dice),
        }
    }
}
