//! One person: poses in, events out.
#![allow(unused_variables)]

use std::sync::Arc;

use super::{EndReason, EventKind, Model, Score};
use crate::skeleton::Point;

/// How much work a frame gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Update the windows, and decide nothing: for catching up.
    Skip,
    /// Decide, and report starts and ends.
    Decide,
    /// Decide, and report every class's score too.
    Report,
}

/// Why nothing can be said of a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Silence {
    /// Too few frames have been seen.
    WarmingUp,
    /// These joints have been missing for too long.
    MissingJoints(Vec<String>),
}

/// Follows one person's poses, and says when a gesture starts and ends.
pub struct Watcher {}

impl Watcher {
    /// A watcher that has seen nothing.
    pub fn new(model: Arc<Model>) -> Self {
        Self {}
    }

    /// Takes the pose at time `t`, which rises strictly. Events happen at `t`.
    pub fn push(&mut self, t: f64, pose: &[Option<Point>], pace: Pace, emit: &mut dyn FnMut(EventKind)) {}

    /// Ends the active performance, if there is one, and forgets the poses.
    pub fn interrupt(&mut self, reason: EndReason) -> Option<EventKind> {
        None
    }

    /// The label being performed.
    pub fn active(&self) -> Option<&Arc<str>> {
        None
    }

    /// The scores of the last decision, or why there was none.
    pub fn scores(&self) -> Result<&[Score], Silence> {
        Err(Silence::WarmingUp)
    }
}
