//! The threads of `gramline run`: frames from sockets and files in, events out.
//!
//! ```text
//! ingest, one an input      recognise, one a core                 publish, one a sink
//! ZeroMQ -> decode       => backlog -> Recognizer -> outlet    => ZeroMQ, file, standard output
//! ```
//!
//! A stream stays on one recogniser thread, and each `=>` is bounded. [`Settings`] are what the user
//! typed, a [`Config`] is what has been checked, and a [`Daemon`] runs one:
//!
//! ```no_run
//! use gramline::daemon::{Config, Daemon, Settings};
//!
//! let mut settings = Settings::default();
//! settings.choose_inputs(vec!["walk.jsonl".into()]);
//! settings.choose_outputs(vec!["events.jsonl".into()]);
//! Daemon::start(Config::try_from(settings)?)?.run(&crossbeam_channel::never())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backlog;
mod bursts;
mod clock;
mod config;
pub(crate) mod diagnosis;
mod error;
mod event_log;
mod feed;
mod ingest;
mod levels;
mod lifecycle;
mod lines;
mod open_events;
mod outlet;
mod playback;
mod reload;
mod settings;
mod shared;
pub mod status;
mod stream;
mod supervisor;
pub mod trouble;
pub(crate) mod web;
mod wire;
mod worker;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use config::Config;
pub use error::{ConfigError, Error};
pub use lifecycle::Daemon;
pub(crate) use settings::FLAGS;
pub use settings::{EventType, InputSettings, Limits, OutputSettings, Settings};
pub use web::guest::serve_page;

/// How often a recogniser thread reports, and so how often a heartbeat is sent.
const TICK: Duration = Duration::from_millis(125);

/// Locks even after a panic elsewhere: the daemon is then stopping, and still has events to end.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
