//! The takes as trajectories of shapes, and the alignments to try on them.

use rayon::prelude::*;

use crate::geometry::fixed_rank::{Alignment, Trajectory};
use crate::recognizer::clips::shaper::Shaper;
use crate::recognizer::{Method, Settings};
use crate::training::corpus::Corpus;
use crate::training::error::TrainError;

/// The bandwidths that are tried, in metres and in order of preference. The first is the paper's.
const SIGMAS: [f64; 3] = [0.3, 0.6, 0.15];
/// Every take is aligned with every other, so memory goes as the square of the takes, and time as
/// the square of their frames.
const MOST_TAKES: usize = 10_000;
const MOST_FRAMES: usize = 1_000_000;

/// The settings, completed.
pub(super) struct Plan {
    pub shaper: Shaper,
    /// The alignments to choose from.
    pub alignments: Vec<Alignment>,
    pub smooth: Option<f64>,
    pub means: bool,
}

/// A usable take.
pub(super) struct ShapedTake {
    /// An index into [`Corpus::takes`].
    pub take: usize,
    pub label: usize,
    pub subject: usize,
    pub trajectory: Trajectory,
}

impl Plan {
    /// Aligning the hips needs nothing done: turning a frame does not change its shape.
    pub fn new(corpus: &Corpus, settings: &Settings) -> Result<Self, TrainError> {
        let alignments = match (settings.method, settings.sigma) {
            (Method::Dtw, _) => vec![Alignment::Dtw],
            (_, Some(sigma)) => vec![Alignment::Gak { sigma }],
            (_, None) => SIGMAS.map(|sigma| Alignment::Gak { sigma }).into(),
        };
        let shaper = Shaper::new(&corpus.rig).ok_or_else(|| {
            let (found, fewest) = (corpus.rig.joints.len(), Shaper::FEWEST_JOINTS);
            TrainError::Data(format!(
                "gak and dtw compare shapes of {fewest} joints or more, and the takes have {found}"
            ))
        })?;
        Ok(Self { shaper, alignments, smooth: settings.smooth, means: settings.means })
    }

    /// The usable takes, in order. There is at least one.
    pub fn takes(&self, corpus: &Corpus) -> Result<Vec<ShapedTake>, TrainError> {
        let within = |count: usize, most: usize, what: &str| match count <= most {
            true => Ok(()),
            false => Err(TrainError::Data(format!(
                "gak and dtw learn from at most {most} {what}, and there are {count}"
            ))),
        };
        within(corpus.takes.len(), MOST_TAKES, "takes")?;
        within(
            corpus.takes.iter().map(|take| corpus.clip(take.span).times.len()).sum(),
            MOST_FRAMES,
            "frames in takes",
        )?;
        let shaped = corpus.takes.par_iter().enumerate().filter_map(|(index, take)| {
            let Some(trajectory) = self.shaper.trajectory(corpus.clip(take.span), self.smooth) else {
                log::warn!("skipped {}: no frame has half of the body's joints", take.name);
                return None;
            };
            Some(ShapedTake { take: index, label: take.label, subject: take.span.subject, trajectory })
        });
        let shaped: Vec<ShapedTake> = shaped.collect();
        if shaped.is_empty() {
            Err(TrainError::Data("no take has a usable frame".into()))
        } else {
            Ok(shaped)
        }
    }
}
