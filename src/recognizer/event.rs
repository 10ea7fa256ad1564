//! What the recogniser reports.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::skeleton::PersonId;

/// How well one class fits a clip or a window.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// Always finite, and higher is better. For a window it is the evidence, from 0 to about 1. For a
    /// clip it is the method's own figure, with a distance negated.
    pub value: f32,
    /// From 0 to 1: how sure it is that this class is being performed. Thresholds apply to this.
    pub confidence: f32,
    /// Whether `value` is only an upper bound, because the class was ruled out early.
    pub bound: bool,
}

/// Why a performance ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EndReason {
    /// The person stopped performing it.
    Finished,
    /// The person or the stream is gone.
    Lost,
    /// Another model was loaded.
    Model,
    /// The daemon was stopped, or the recording ran out.
    Stopped,
}

/// How often a repeated gesture has been performed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repetitions {
    /// The cycles since the onset, to the nearest one.
    pub count: u32,
    /// The mean length of a cycle, in seconds.
    pub period: f32,
}

/// Something that happened in one stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The time of the frame that decided it.
    pub t: f64,
    /// Who it concerns. `None` only when the stream itself is lost.
    pub person: Option<PersonId>,
    /// What happened.
    pub kind: EventKind,
}

/// The kinds of [`Event`].
#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    /// A performance has begun.
    Start {
        /// The gesture.
        label: Arc<str>,
        /// From 0 to 1.
        confidence: f32,
        /// The estimated onset.
        since: f64,
    },
    /// A performance is over. Every start has exactly one.
    End {
        /// The gesture.
        label: Arc<str>,
        /// The onset that its start gave.
        since: f64,
        /// Why it ended.
        reason: EndReason,
        /// For a repeated gesture that was seen to repeat.
        repetitions: Option<Repetitions>,
    },
    /// A person or the stream is gone.
    Lost {
        /// The last label that started, and the time of that start.
        last: Option<(Arc<str>, f64)>,
    },
    /// Every class's score at one decision.
    Scores {
        /// The model's labels.
        labels: Arc<[Arc<str>]>,
        /// One score for each label.
        scores: Vec<Score>,
    },
}
