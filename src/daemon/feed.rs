//! One input while it runs, and its complaints, which must not flood the log.

use std::collections::HashMap;
use std::fmt::Arguments;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::config::Input;
use super::lock;
use super::status::InputStatus;
use crate::recognizer::Refusal;

/// The least time between two log lines about one kind of trouble.
const LOG_EVERY: Duration = Duration::from_secs(10);
/// The least time between two updates of the fault that the page shows.
const SHOW_EVERY: Duration = Duration::from_millis(250);

/// The kind of trouble that is frames dropped under overload.
pub(super) const DROPPED: &str = "dropped";
/// For so long after that, a leap in time is our doing and not the publisher's.
const AFTER_DROPPING: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Trouble {
    logged: Option<Instant>,
    shown: Option<Instant>,
    unlogged: u64,
}

pub(super) struct Feed {
    pub input: Input,
    pub status: Arc<InputStatus>,
    troubles: Mutex<HashMap<&'static str, Trouble>>,
}

impl Feed {
    pub(super) fn new(input: Input, status: InputStatus) -> Self {
        Self { input, status: Arc::new(status), troubles: Mutex::default() }
    }

    /// Logs the first trouble of a kind at once, and later ones now and then, with their number.
    pub(super) fn complain(&self, kind: &'static str, what: Arguments<'_>) {
        let now = Instant::now();
        let due = |last: &mut Option<Instant>, every| {
            let due = last.is_none_or(|last| now - last >= every);
            if due {
                *last = Some(now);
            }
            due
        };
        let mut troubles = lock(&self.troubles);
        let trouble = troubles.entry(kind).or_default();
        trouble.unlogged += 1;
        if due(&mut trouble.shown, SHOW_EVERY) {
            *lock(&self.status.fault) = Some((now, what.to_string()));
        }
        if due(&mut trouble.logged, LOG_EVERY) {
            let others = std::mem::take(&mut trouble.unlogged) - 1;
            drop(troubles);
            match others {
                0 => log::warn!("{}: {what}", self.input.name),
                _ => log::warn!("{}: {what} (and {others} more since the last such line)", self.input.name),
            }
        }
    }

    /// Complains of a frame that the recogniser refused.
    pub(super) fn complain_of(&self, stream: &str, refusal: &Refusal) {
        let dropped = lock(&self.troubles).get(DROPPED).and_then(|trouble| trouble.shown);
        let kind = match refusal {
            Refusal::Time(_) if dropped.is_some_and(|when| when.elapsed() < AFTER_DROPPING) => return,
            Refusal::Time(_) => "refused for time",
            Refusal::Layout(_) => "refused for layout",
        };
        self.complain(kind, format_args!("refused a frame of {stream:?}: {refusal}"));
    }
}
