//! A data set as the trainers see it: one person's motion for each recording, in one rig.

use std::sync::Arc;

use crate::skeleton::{Clip, Motion, Rig};

/// A stretch of one recording, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// An index into [`Corpus::motions`].
    pub recording: usize,
    /// A number for the performer. Takes with no subject each count as their recording's own.
    pub subject: usize,
    /// Seconds on the recording's clock.
    pub start: f64,
    /// Seconds on the recording's clock.
    pub end: f64,
}

/// One labelled performance.
#[derive(Clone, Debug, PartialEq)]
pub struct Take {
    /// Where it is.
    pub span: Span,
    /// An index into [`Corpus::labels`].
    pub label: usize,
    /// The recording and times as the user knows them, for messages.
    pub name: String,
}

/// Training data. Time in neither a take nor the background, such as a held-out take, is unknown.
#[derive(Clone, Debug)]
pub struct Corpus {
    /// The joints that the takes mostly have.
    pub rig: Rig,
    /// The classes, sorted. Each has at least one take.
    pub labels: Vec<Arc<str>>,
    /// The performer in each recording, whole.
    pub motions: Vec<Arc<Motion>>,
    /// The performances, each with at least one usable frame.
    pub takes: Vec<Take>,
    /// Where no gesture is performed.
    pub background: Vec<Span>,
}

impl Corpus {
    /// The frames of a span.
    pub fn clip(&self, span: Span) -> Clip<'_> {
        self.motions[span.recording].between(span.start, span.end)
    }
}
