//! A data set as the trainers see it: one person's motion for each recording, in one rig.

use std::sync::Arc;

use itertools::Itertools;

use super::quantile::median;
use crate::skeleton::{Clip, Motion, Point, Rig};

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
    /// Where nobody marked one. It is background too, but for the performances that training finds in it.
    pub unmarked: Vec<Span>,
}

impl Corpus {
    /// One with no recordings yet.
    pub fn new(rig: Rig, labels: Vec<Arc<str>>) -> Self {
        let (motions, takes, background, unmarked) = Default::default();
        Self { rig, labels, motions, takes, background, unmarked }
    }

    /// The frames of a span.
    pub fn clip(&self, span: Span) -> Clip<'_> {
        self.motions[span.recording].between(span.start, span.end)
    }

    /// The diagonal of a typical take's bounding box, unless it is 0: a unit for joints that form no bone.
    pub(super) fn extent(&self) -> Option<f32> {
        let diagonals = self.takes.iter().filter_map(|take| {
            let points = || self.clip(take.span).poses.iter().flatten().flatten().copied();
            let corner = |pick: fn(&Point, &Point) -> Point| points().reduce(|a, b| pick(&a, &b));
            Some((corner(Point::sup)? - corner(Point::inf)?).norm())
        });
        median(diagonals).filter(|diagonal| diagonal.is_normal())
    }

    /// The takes and background whose spans pass `keep`. What is left out becomes unknown time.
    ///
    /// Labels, recordings and subjects are numbered afresh, in the same order. No frame is copied.
    pub fn subset(&self, keep: impl Fn(&Span) -> bool) -> Self {
        let takes: Vec<&Take> = self.takes.iter().filter(|take| keep(&take.span)).collect();
        let [background, unmarked] = [&self.background, &self.unmarked]
            .map(|spans| spans.iter().filter(|span| keep(span)).collect_vec());
        let spans = || takes.iter().map(|take| &take.span).chain(background.iter().chain(&unmarked).copied());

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
            unmarked: unmarked.iter().copied().map(renumber).collect(),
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
