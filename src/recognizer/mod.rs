//! Frames in, events out. It knows nothing of sockets, files, threads or clocks.

pub(crate) mod decider;
mod detector;
mod event;
mod model;
mod stream;

// What each method learns and how it scores. Programs reach them through a `Model`.
#[doc(hidden)]
pub mod auto;
#[doc(hidden)]
pub mod hankel;
#[doc(hidden)]
pub mod trajectory;

pub use detector::{Detector, Pace, Silence};
pub use event::{EndReason, Event, EventKind, Score};
pub use model::{Classifier, Method, Model};
pub use stream::{Person, Recognizer, Refusal};
