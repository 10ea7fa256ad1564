//! One input while it runs, and its complaints, which must not flood the log.

use std::fmt::Arguments;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::config::Input;
use super::lock;
use super::status::InputStatus;
use super::trouble::{Cause, Trouble};
use crate::transport::LogLimiter;

/// The least time between two log lines about one kind of trouble.
const LOG_EVERY: Duration = Duration::from_secs(10);
/// The least time between two updates of the complaint that the page shows.
const SHOW_EVERY: Duration = Duration::from_millis(250);

/// The most lines about its streams' troubles of one cause that an input logs, and in how long.
const ANNOUNCEMENTS: (u32, Duration) = (6, Duration::from_secs(60));

/// The kinds of complaint that are frames dropped, and decisions skipped, under overload.
pub(super) const DROPPED: &str = "dropped";
pub(super) const SKIPPED: &str = "skipped";

pub(super) struct Feed {
    pub input: Input,
    pub status: Arc<InputStatus>,
    logged: LogLimiter,
    shown: LogLimiter,
    announced: LogLimiter,
}

impl Feed {
    pub(super) fn new(input: Input, status: InputStatus) -> Self {
        Self {
            input,
            status: Arc::new(status),
            logged: LogLimiter::new(1, LOG_EVERY),
            shown: LogLimiter::new(1, SHOW_EVERY),
            announced: LogLimiter::new(ANNOUNCEMENTS.0, ANNOUNCEMENTS.1),
        }
    }

    /// Logs the first complaint of a kind at once, and later ones now and then, with their number.
    pub(super) fn complain(&self, kind: &'static str, what: Arguments<'_>) {
        let now = Instant::now();
        if self.shown.admit(kind, now).is_some() {
            let cause = if matches!(kind, DROPPED | SKIPPED) { Cause::Behind } else { Cause::TurnedAway };
            *lock(&self.status.complaint) = Some((now, cause.because(what.to_string())));
        }
        if let Some(withheld) = self.logged.admit(kind, now) {
            log::warn!("{}: {what}{withheld}", self.input.name);
        }
    }

    /// Logs that a stream's trouble has begun or is over, and says whether it did.
    pub(super) fn announce(&self, stream: &str, trouble: &Trouble, over: bool) -> bool {
        // These strike all streams at once, and have their one line from the model's file, the socket or the backlog.
        if matches!(trouble.cause, Cause::NoModel | Cause::PublisherGone | Cause::Behind) {
            return false;
        }
        // Only a trouble whose beginning was logged is said to be over, which bounds those lines too.
        if !over && self.announced.admit(trouble.cause.key(), Instant::now()).is_none() {
            return false;
        }
        match over {
            true => log::info!("stream {stream:?}: no longer so: {}", trouble.cause.title()),
            false => log::warn!("{}", trouble.about("stream", stream)),
        }
        true
    }
}
