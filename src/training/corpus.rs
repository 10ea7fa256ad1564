//! A data set as the trainers see it: one person's motion for each recording, in one rig.

use std::sync::Arc;

use itertools::Itertools;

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

    /// The takes and background whose spans pass `keep`. What is left out becomes unknown time.
    ///
    /// Labels, recordings and subjects are numbered afresh, in the same order. No frame is copied.
    pub fn subset(&self, keep: impl Fn(&Span) -> bool) -> Self {
        let takes: Vec<&Take> = self.takes.iter().filter(|take| keep(&take.span)).collect();
        let background: Vec<&Span> = self.background.iter().filter(|span| keep(span)).collect();
        let spans = || takes.iter().map(|take| &take.span).chain(background.iter().copied());

        let labels = Numbering::of(takes.iter().map(|take| take.label));
        let recordings = Numbering::of(spans().map(|span| span.recording));
        let subjects = Numbering::of(spans().map(|span| span.subject));
        let renumber = |span: &Span| Span {
            recording: recordings.number(span.recording),
            subject: subjects.number(span.subject),
            ..*span
        };
        let retake = |take: &&Take| Take {
            span: renumber(&take.span),
            label: labels.number(take.label),
            name: take.name.clone(),
        };
        Self {
            rig: self.rig.clone(),
            labels: labels.pick(&self.labels),
            motions: recordings.pick(&self.motions),
            takes: takes.iter().map(retake).collect(),
            background: background.iter().copied().map(renumber).collect(),
        }
    }
}

/// The indices that remain in use, rising.
struct Numbering(Vec<usize>);

impl Numbering {
    fn of(used: impl Iterator<Item = usize>) -> Self {
        Self(used.sorted_unstable().dedup().collect())
    }

    fn number(&self, old: usize) -> usize {
        self.0.partition_point(|&index| index < old)
    }

    fn pick<T: Clone>(&self, items: &[T]) -> Vec<T> {
        self.0.iter().map(|&index| items[index].clone()).collect()
    }
}
