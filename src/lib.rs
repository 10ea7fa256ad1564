//! Turns live skeleton streams into gesture labels.
//!
//! There are three things to know:
//!
//! - A [`Frame`](skeleton::Frame) is everyone whom one camera sees at one instant.
//! - A [`Model`](recognizer::Model) is what was learned: joints, labels and how to tell them apart.
//! - A [`Recognizer`](recognizer::Recognizer) follows the people in one stream of frames, and says
//!   when each of them starts and ends one of the model's gestures.
//!
//! A recogniser has no thread, socket or clock. It goes by the frames' own times, so the same frames give
//! the same events, live or from a file. Here a simulated person rests, signals and rests again:
//!
//! ```
//! use gramline::recognizer::{EventKind, Pace, Recognizer};
//! use gramline::signaller::{Action, Signal, Signaller, Stage, builtin_model};
//! use gramline::skeleton::Camera;
//!
//! let script = [(Action::Idle, 1.0), (Action::Signal(Signal::Hover), 5.0), (Action::Idle, 2.0)];
//! let frames = Signaller::new(1, Stage::default()).perform(&script).frames;
//!
//! let mut recognizer = Recognizer::new(builtin_model(), Camera::default());
//! let mut events = Vec::new();
//! for frame in &frames {
//!     recognizer.push(frame, Pace::Decide, &mut events)?;
//! }
//!
//! assert_eq!(events.len(), 2);
//! assert!(matches!(&events[0].kind, EventKind::Start { label, .. } if &**label == "hover"));
//! assert!(matches!(events[1].kind, EventKind::End { .. }));
//! # Ok::<(), gramline::recognizer::Refusal>(())
//! ```
//!
//! Each module uses only those above it:
//!
//! | Module | For |
//! | --- | --- |
//! | [`geometry`] | distances, means and alignment, of positive definite matrices and of shapes |
//! | [`skeleton`] | frames, joint layouts and cameras |
//! | [`recognizer`] | frames in, events out |
//! | [`formats`] | frames from messages and files; data sets; saving and loading models |
//! | [`signaller`] | a simulated person |
//! | [`training`] | making a model of your own gestures, and measuring it |
//! | [`builtin`] | the built-in models, and opening a model by its name |

#![forbid(unsafe_code)]

pub mod builtin;
pub mod formats;
pub mod geometry;
pub mod recognizer;
pub mod skeleton;
pub mod training;

mod simulation;

/// A simulated person who gives UAV signals, goes about an ordinary day, and falls.
///
/// An [`Action`](signaller::Action) plans a movement through postures; a body of random build turns each
/// posture into joints; a simulated sensor reports those in any layout.
pub mod signaller {
    pub use crate::builtin::{builtin_corpus, builtin_model};
    pub use crate::simulation::*;
}

// The parts of the `gramline` program. They are public for its binary and its tests, and may change.
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod daemon;
#[doc(hidden)]
pub mod pilot;
#[doc(hidden)]
pub mod studio;
#[doc(hidden)]
pub mod teaching;
#[doc(hidden)]
pub mod transport;
