//! Recording takes into a data set and retraining on it, for `teach`, `train` and the studio.
//!
//! ```text
//! Feed -> TakeRecorder -> add_take -> retrain
//! ```
//!
//! Any number of programs may do so at once on one data set. It remembers its [`Setup`], so that every
//! take is read with the camera that made it.

mod error;
mod feed;
mod listener;
mod recorder;
mod retrain;
mod setup;
mod takes;

pub use error::TeachError;
pub use feed::Feed;
pub use listener::Listener;
pub use recorder::{Phase, Script, TRIES, Take, TakeError, TakeRecorder};
pub use retrain::{Retrained, check_destination, fit, outgoing_model, retrain, train_and_save};
pub use setup::{Setup, check_camera, check_lesson_camera, overlay};
pub use takes::{add_take, parse_label, parse_name};
