//! Signals that must be given one after the other.

use std::fmt;

use serde::Deserialize;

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
