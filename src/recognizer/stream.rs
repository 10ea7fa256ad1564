//! One stream: frames in, events out.
#![allow(unused_variables)]

use std::sync::Arc;

use super::{EndReason, Event, Model, Pace, Watcher};
use crate::skeleton::{Camera, Frame, PersonId};

/// Why a frame was not used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// Its time is repeated, out of order or wild.
    #[error("{0}")]
    Time(String),
    /// Its layout lacks joints, or depth, that the model needs.
    #[error("{0}")]
    Layout(String),
}

/// One person whom a [`Recognizer`] follows.
pub struct Person {
    /// The publisher's id or the tracker's.
    pub id: PersonId,
    /// Where they stand in the last frame's `people`, if they are in it.
    pub body: Option<usize>,
    /// The time of the last frame in which their joints changed.
    pub fresh: f64,
    /// Their active label and scores.
    pub watcher: Watcher,
}

/// Recognises gestures in one stream.
pub struct Recognizer {
    people: Vec<Person>,
}

impl Recognizer {
    /// A recogniser that has seen nothing.
    pub fn new(model: Arc<Model>, camera: Camera) -> Self {
        Self { people: Vec::new() }
    }

    /// Takes the next frame, and appends what it decides to `events`.
    pub fn push(&mut self, frame: &Frame, pace: Pace, events: &mut Vec<Event>) -> Result<(), Refusal> {
        Ok(())
    }

    /// Goes on with another model. Active labels end, and people keep their ids.
    pub fn set_model(&mut self, model: Arc<Model>, events: &mut Vec<Event>) {}

    /// Ends the stream. With [`EndReason::Lost`], every person and the stream are reported lost.
    pub fn close(&mut self, reason: EndReason, events: &mut Vec<Event>) {}

    /// The people being followed.
    pub fn people(&self) -> &[Person] {
        &self.people
    }
}
