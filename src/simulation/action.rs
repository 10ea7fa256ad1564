//! Everything that the signaller can be asked to do.

use super::hands::{resting_low, settled};
use super::legs::Gait;
use super::movement::Movement;
use super::physique::Physique;
use super::posture::Posture;
use super::rng::Rng;
use super::signals::{Signal, Style};
use super::{arms, chores, exercise, falls, legs, resting};

/// One thing to do, in a new style each time. It is repeated or held for as long as it is given.
///
/// All return to rest, except that the signaller stays turned away, seated or lying until an action needs otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// A UAV signal.
    Signal(Signal),
    /// Stays at rest, shifting a little.
    Idle,
    /// Scratches, folds the arms, puts the hands on the hips, uses a phone, touches the face.
    Fidget,
    /// Keeps the hands in one place: folded, clasped, on the hips, in pockets, behind the back.
    Wait,
    /// Rests the hands low, clasped or not, in front or behind.
    RestHands,
    /// Talks with the hands.
    Talk,
    /// Points at things.
    Point,
    /// Drinks or eats.
    Drink,
    /// Brushes the teeth or the hair.
    Groom,
    /// Washes the hands and the face.
    Wash,
    /// Puts clothes on, or takes them off.
    Dress,
    /// Sweeps or mops.
    Sweep,
    /// Wipes a table or a window.
    Wipe,
    /// Cleans a window in long strokes.
    Scrub,
    /// Heaves something up with both hands.
    Lift,
    /// Works with both hands at a table.
    Handle,
    /// Takes things from shelves.
    Fetch,
    /// Stretches.
    Stretch,
    /// Repeats one exercise, such as squats or side bends.
    Exercise,
    /// Jumps.
    Jump,
    /// Runs to and fro.
    Run,
    /// Squats or kneels for a while.
    Crouch,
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
    /// Turns to face any way, in up to 1.2 s, and stays so until the next signal.
    TurnAway,
    /// Sits down on a chair, in up to 2 s.
    SitDown,
    /// Lies down on a bed or the floor, in up to 7 s.
    LieDown,
    /// Gets up from a chair in up to 2 s, or from lying in up to 4.5 s.
    StandUp,
    /// Falls to the floor from standing or sitting, in up to 2.4 s.
    Fall,
    /// Falls, and is lost by the sensor until they get up.
    FallOutOfSight,
    /// Walks, and falls in the last 3 s.
    Trip,
}

impl Action {
    /// The actions that are no signal, and that end as they began.
    pub const BACKGROUND: [Self; 35] = [
        Self::Idle,
        Self::Fidget,
        Self::Wait,
        Self::RestHands,
        Self::Talk,
        Self::Point,
        Self::Drink,
        Self::Groom,
        Self::Wash,
        Self::Dress,
        Self::Sweep,
        Self::Wipe,
        Self::Scrub,
        Self::Lift,
        Self::Handle,
        Self::Fetch,
        Self::Stretch,
        Self::Exercise,
        Self::Jump,
        Self::Run,
        Self::Crouch,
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

    /// Whether it ends in a fall.
    pub fn is_fall(self) -> bool {
        matches!(self, Self::Fall | Self::FallOutOfSight | Self::Trip)
    }

    /// Whether it leads from one kind of rest to another.
    pub(super) fn changes_rest(self) -> bool {
        self.is_fall() || matches!(self, Self::TurnAway | Self::SitDown | Self::LieDown | Self::StandUp)
    }

    /// Whether it needs only the arms and the trunk.
    pub(super) fn can_be_seated(self) -> bool {
        use Action::*;
        matches!(
            self,
            Idle | Fidget
                | Wait
                | Talk
                | Point
                | Drink
                | Groom
                | Handle
                | Fetch
                | Stretch
                | Hold
                | Gesticulate
                | HalfSignal
                | Greet
                | Clap
        )
    }

    /// Whether it can be done from this rest without getting up.
    pub(super) fn suits(self, rest: &Posture) -> bool {
        self == Self::Idle || self.can_be_seated() && !rest.is_lying()
    }

    /// Adds its postures to a movement.
    pub(super) fn plan(self, movement: &mut Movement, rest: Posture, body: &Physique, rng: &mut Rng) {
        match self {
            Self::Signal(signal) => Style::draw(signal, rest, body, rng).perform(movement, rng),
            Self::HalfSignal => arms::half_signal(movement, rest, body, rng),
            Self::Push | Self::Pull => arms::shove(movement, rest, self == Self::Push, rng),
            Self::Fidget => arms::fidget(movement, rest, rng),
            Self::Wait => arms::wait(movement, settled(rest, rng), rng),
            Self::RestHands => arms::wait(movement, resting_low(rest, rng), rng),
            Self::Talk => arms::talk(movement, rest, rng),
            Self::Point => arms::point(movement, rest, rng),
            Self::Hold => arms::hold(movement, rest, rng),
            Self::Gesticulate => arms::gesticulate(movement, rest, rng),
            Self::Greet => arms::greet(movement, rest, rng),
            Self::Clap => arms::clap(movement, rest, rng),
            Self::Throw => arms::throw(movement, rest, rng),
            Self::Drink => chores::drink(movement, rest, rng),
            Self::Groom => chores::groom(movement, rest, rng),
            Self::Wash => chores::wash(movement, rest, rng),
            Self::Dress => chores::dress(movement, rest, rng),
            Self::Sweep => chores::sweep(movement, rest, rng),
            Self::Wipe => chores::wipe(movement, rest, rng),
            Self::Scrub => chores::scrub(movement, rest, rng),
            Self::Lift => chores::lift(movement, rest, rng),
            Self::Handle => chores::handle(movement, rest, rng),
            Self::Fetch => chores::fetch(movement, rest, rng),
            Self::Stretch => exercise::stretch(movement, rest, rng),
            Self::Exercise => exercise::exercise(movement, rest, rng),
            Self::Jump => exercise::jump(movement, rest, rng),
            Self::Punch => exercise::punch(movement, rest, rng),
            Self::Kick => exercise::kick(movement, rest, rng),
            Self::Idle => legs::idle(movement, rest, rng),
            Self::Turn => legs::turn(movement, rest, rng),
            Self::PickUp => legs::pick_up(movement, rest, rng),
            Self::Crouch => legs::crouch(movement, rest, rng),
            Self::SitDown => resting::sit_down(movement, rest, rng),
            Self::LieDown => resting::lie_down(movement, rest, rng),
            Self::StandUp => resting::stand_up(movement, rest, rng),
            Self::Trip => falls::trip(movement, rest, rng),
            Self::Fall | Self::FallOutOfSight => falls::fall(movement, rng),
            Self::Walk => Gait::walking(rest, rng).pace(movement, rng),
            Self::Run => Gait::running(rest, rng).pace(movement, rng),
            Self::Carry => Gait::carrying(rest, rng).pace(movement, rng),
            Self::TurnAway => _ = movement.to(rest, rng.range(0.8, 1.2)),
        }
    }
}
