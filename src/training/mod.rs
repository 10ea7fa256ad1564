//! Fitting, calibration and evaluation.

mod auto;
mod corpus;
mod hankel;
mod train;
mod trajectory;

pub use corpus::{Corpus, Span, Take};
use train::Fitted;
pub use train::{Align, Finding, Progress, Settings, TrainError, Trained, train};
