//! Fitting, calibration and evaluation.
//!
//! A data set is read once, into a [`Collection`]. A [`Corpus`] is the part of it that a model may
//! see, and [`train`] makes the model. [`evaluation`] does that for each fold, and tests on the rest.
//!
//! ```no_run
//! use gramline::formats::Dataset;
//! use gramline::training::evaluation::{self, Folds, Protocol, Unit};
//! use gramline::training::{Collection, Reading, Settings};
//!
//! let settings = Settings::default();
//! let dataset = Dataset::open("my-data".as_ref())?;
//! let collection = Collection::load(&dataset, &Reading::default(), settings.method, &())?;
//! let folds = Folds::new(&collection, &Protocol::HoldOut { unit: Unit::Subject, folds: Some(3) })?;
//! let figures = evaluation::streams(&collection, &settings, &folds, &[], &())?.figures();
//! println!("{} of {} found, {} false", figures.hits, figures.spans, figures.false_events);
//! # anyhow::Ok(())
//! ```

mod auto;
mod collection;
mod corpus;
pub mod evaluation;
mod hankel;
mod quantile;
mod report;
mod train;
mod trajectory;
mod trim;

pub(crate) use collection::Sensor;
pub use collection::{Collection, Entry, Footage, Reading, Role};
pub use corpus::{Corpus, Span, Take};
#[doc(hidden)]
pub use report::Report;
use train::Fitted;
pub use train::{Align, Finding, Progress, Settings, TrainError, Trained, train};
pub(crate) use trim::Excursion;

use crate::recognizer::Score;

/// The class with the highest score; of equals, the first.
pub fn best_class(scores: &[Score]) -> Option<usize> {
    (0..scores.len()).rev().max_by(|&a, &b| scores[a].value.total_cmp(&scores[b].value))
}
