//! Why the drone moves or does not, and why a control ends.

/// The fewest frames a second at which the drone moves. A camera that is sold as 10 passes. Seeing that a
/// signal has ended takes about five frames, and a slower camera may miss the top of a swing altogether.
pub(super) const LEAST_RATE: f64 = 9.0;

/// Why a control ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The operator gave it up.
    Released,
    /// The operator ordered a landing.
    Landed,
    /// It ended unasked, for this cause.
    Lost(&'static str),
}

/// Why the drone moves or does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reason {
    /// Nobody has given the signals that take control.
    #[default]
    Untaken,
    /// Control is refused while two people signal.
    TwoSignalling,
    /// The drone or the data is not fit to go by, for this cause.
    Unfit(&'static str),
    /// The control has just ended.
    Ended(Ending),
    /// The operator signals no move.
    NoMove,
    /// The last signal of a landing is being held.
    Landing,
    /// There is, or just was, some sign of the label that gives control up.
    Doubt,
    /// The camera gives too few frames to stop by.
    SlowCamera,
    /// The performance has moved the drone for as long as one may.
    TimeUp,
    /// The drone is at the edge of its box.
    Edge,
    /// The drone is at its floor.
    Floor,
    /// The operator signals a move.
    Signalled,
}
