//! Cross-validation: of [`clips`] that someone has cut, and of [`streams`] through the live code.

mod clips;
mod folds;
mod refit;
mod streams;

pub use clips::{ClipFigures, ClipResults, Guess, LabelAccuracy, clips};
pub use folds::{Folds, Protocol, Unit};
pub use streams::{StreamResults, streams};

pub(crate) use super::tally::Figure;
pub use super::tally::{GRACE, Playback, Start, StreamFigures, Truth};
