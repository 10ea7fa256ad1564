//! Frames in, events out. It knows nothing of sockets, files, threads or clocks.

pub mod auto;
pub(crate) mod decider;
mod event;
pub mod hankel;
mod model;
mod stream;
pub mod trajectory;
mod watcher;

pub use event::{EndReason, Event, EventKind, Score};
pub use model::{Classifier, Method, Model};
pub use stream::*;
pub use watcher::{Pace, Silence, Watcher};
