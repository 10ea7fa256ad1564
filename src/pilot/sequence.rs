//! Signals that must be given one after the other.

use std::fmt;

use serde::Deserialize;

use super::observer::Person;

/// Another signal that is held for so many seconds cancels a sequence. A shorter one may be only the
/// arms on their way from the first signal to the second.
const INTERRUPTION: f64 = 0.5;

/// One label, or two in turn.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Written")]
pub struct Sequence {
    /// The label that must come before the last, if any must.
    pub first: Option<String>,
    /// The label that completes it.
    pub last: String,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "give one label, or a list of two")]
enum Written {
    One(String),
    List(Vec<String>),
}

impl TryFrom<Written> for Sequence {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        match written {
            Written::One(label) => Ok(Self::one(&label)),
            Written::List(labels) => match &labels[..] {
                [label] => Ok(Self::one(label)),
                [first, last] if first != last => Ok(Self::two(first, last)),
                _ => Err("give one label, or a list of two that differ"),
            },
        }
    }
}

impl Sequence {
    /// One label alone.
    pub fn one(label: &str) -> Self {
        Self { first: None, last: label.into() }
    }

    /// Two labels in turn.
    pub fn two(first: &str, last: &str) -> Self {
        Self { first: Some(first.into()), last: last.into() }
    }

    /// Its labels, in order.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.first.iter().chain([&self.last]).map(String::as_str)
    }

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

impl fmt::Display for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.first.iter().try_for_each(|first| write!(f, "{first:?} and then "))?;
        write!(f, "{:?}", self.last)
    }
}

/// The seconds for which each signal must be held, and the most between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Timing {
    pub first_hold: f64,
    pub gap: f64,
    pub last_hold: f64,
}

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
