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

mod body;
mod clips;
mod collection;
mod components;
mod corpus;
mod error;
pub mod evaluation;
mod findings;
mod live;
mod progress;
mod quantile;
mod recipe;
mod report;
mod sampling;
mod set;
mod tally;
mod train;
mod trim;

pub(crate) use collection::Sensor;
pub use collection::{Collection, Entry, Footage, Reading, Role};
pub use corpus::{Corpus, Span, Take};
pub use error::TrainError;
pub use findings::{Finding, best_class};
pub use progress::Progress;
pub(crate) use quantile::median;
#[doc(hidden)]
pub use recipe::{Caution, Part, Recipe, Simulated};
#[doc(hidden)]
pub use report::Report;
pub(crate) use report::mistakes::{Mistake, mistakes};
pub(crate) use set::LINGER;
#[doc(hidden)]
pub use train::train_by;
pub use train::{Trained, train};
pub(crate) use trim::Excursion;

pub use crate::recognizer::{Align, Settings};
