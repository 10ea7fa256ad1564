//! Fits the live model, for any method.
//!
//! The [`augment`]er draws varied samples of the takes, the background and [`everyday`] life, and synthetic
//! [`negatives`]. Each is measured by the method's [`features`], against class means that never saw its own
//! fold. A [`ridge`] regression and a [`network`] learn the scores from those [`example`]s. Their fold
//! models then play the held-out recordings, on which levels and confidences are [calibrated](calibrate).

mod augment;
mod calibrate;
mod context;
pub(super) mod everyday;
mod example;
mod excerpt;
mod features;
mod fit;
mod gates;
mod kinds;
mod learner;
mod lookalikes;
mod nearest;
mod needs;
mod negatives;
mod network;
mod predictions;
mod ridge;
mod sampler;
mod templates;
mod unmarked;

pub(super) use context::Context;
pub(super) use fit::fit;
