//! What kind of mistake each missed span and false event is.

use crate::training::evaluation::{Playback, Start, Truth};

pub(crate) enum Mistake<'a> {
    /// No event claimed the span.
    Missed(&'a Truth),
    /// An event for a span that had been claimed.
    Repeat(&'a Truth),
    /// An event during a span of another label.
    Confused(&'a Truth, &'a Start),
    /// An event during no span.
    Unprompted(&'a Start),
}

/// The missed spans, and then the false events.
pub(crate) fn mistakes(playback: &Playback) -> impl Iterator<Item = Mistake<'_>> {
    let missed = playback.truths.iter().filter(|truth| truth.delay.is_none()).map(Mistake::Missed);
    missed.chain(playback.starts.iter().filter(|start| !start.hit).map(|start| {
        let during = playback.truths.iter().filter(|truth| truth.covers(start.t));
        match during.max_by_key(|truth| truth.label == start.label) {
            Some(truth) if truth.label == start.label => Mistake::Repeat(truth),
            Some(truth) => Mistake::Confused(truth, start),
            None => Mistake::Unprompted(start),
        }
    }))
}
