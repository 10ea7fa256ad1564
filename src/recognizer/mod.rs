//! Frames in, events out. It knows nothing of sockets, files, threads or clocks.
//!
//! A [`Recognizer`] follows the people in a stream, and gives each a [`Detector`]. The detector's
//! stages are the same for every [`Method`], which is a choice of features:
//!
//! ```text
//! pose -> normalise -> features -> score -> gate -> smooth -> decide -> events
//! ```

pub(crate) mod affine;
pub(crate) mod bank;
pub(crate) mod calibration;
pub(crate) mod class;
pub(crate) mod clips;
pub(crate) mod decide;
mod detector;
mod event;
pub(crate) mod features;
pub(crate) mod gate;
pub(crate) mod live;
pub(crate) mod model;
pub(crate) mod normalise;
pub(crate) mod projection;
pub(crate) mod repetition;
pub(crate) mod score;
mod settings;
pub(crate) mod smooth;
mod stillness;
mod stream;

pub use class::Kind;
pub use detector::{Detector, Pace, Silence};
pub use event::{EndReason, Event, EventKind, Repetitions, Score};
pub use model::{LevelError, Model};
pub use settings::{Align, Method, Settings, Strictness};
pub use stream::{Person, Recognizer, Refusal};
