//! How far somebody has got with a sequence of signals.

use super::observer::Person;
use super::sequence::{Sequence, Timing};

/// Another signal that is held for so many seconds cancels a sequence. A shorter one may be only the
/// arms on their way from the first signal to the second.
const INTERRUPTION: f64 = 0.5;

/// How far somebody has got with a sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(super) struct Progress {
    /// The place of the signal that is due.
    pub step: usize,
    /// The share of its hold that is done.
    pub held: f64,
}

impl Progress {
    /// The further of two.
    pub(super) fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }
}

impl Sequence {
    /// Notes what the person signals now, and says how far they have got.
    pub(super) fn advance(&self, person: &mut Person, now: f64, timing: Timing) -> Progress {
        let last = person.held(&self.last);
        let at_last = Progress { step: self.labels().count() - 1, held: share(last, timing.last_hold) };
        let Some(first) = &self.first else { return at_last };

        let held = person.held(first);
        if held >= Some(timing.first_hold) || (held.is_some() && now <= person.primed_until) {
            person.primed_until = person.seen + timing.gap;
        }
        let unbroken = person.signal.as_ref().map_or(now, |signal| signal.unbroken);
        if held.is_none() && last.is_none() && person.seen - unbroken >= INTERRUPTION {
            person.primed_until = f64::NEG_INFINITY;
        }
        let last_begins = if last.is_some() { unbroken } else { now };
        if last_begins <= person.primed_until {
            at_last
        } else {
            Progress { step: 0, held: share(held, timing.first_hold) }
        }
    }

    pub(super) fn is_at_last(&self, progress: Progress) -> bool {
        progress.step + 1 == self.labels().count()
    }

    pub(super) fn is_complete(&self, progress: Progress) -> bool {
        self.is_at_last(progress) && progress.held >= 1.0
    }
}

fn share(held: Option<f64>, needed: f64) -> f64 {
    held.map_or(0.0, |held| (held / needed).clamp(0.0, 1.0))
}
