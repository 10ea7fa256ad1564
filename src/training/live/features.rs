//! Each method's choice of features, with the class means that they are compared with.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::context::Context;
use super::templates::{mean_segments, windows};
use crate::geometry::fixed_rank::{Alignment, Trajectory};
use crate::geometry::spd::{Hankel, LogWindow};
use crate::recognizer::affine::Affine;
use crate::recognizer::bank::{Bank, Similarity};
use crate::recognizer::clips::ClipClassifier;
use crate::recognizer::clips::hankel::gram_of_velocities;
use crate::recognizer::clips::shaper::{Shaper, usual_step};
use crate::recognizer::features::delays::Delays;
use crate::recognizer::features::divergences::{ClassMeans, Divergences, MOST_POSES};
use crate::recognizer::features::log_gram::{LogGram, MeanDistances};
use crate::recognizer::features::segments::{Segments, shape_of};
use crate::recognizer::features::{Features, Group};
use crate::recognizer::projection::ticks;
use crate::training::clips::hankel::class_mean;
use crate::training::components::{block_rows, hankel_columns};
use crate::training::error::TrainError;
use crate::training::quantile::median;
use crate::training::recipe::Part;
use crate::training::set::TrainingSet;

/// The window is this share of a typical gesture, within these seconds.
const WINDOW: (f64, f64, f64) = (0.85, 0.8, 1.75);
/// The share of a window that one Hankel column spans, up to so many seconds.
const DEPTH: (f64, f64) = (0.55, 0.8);
const SIGMA: f64 = 0.01;
/// The lags of the delay embedding, as shares of the window.
const LAGS: [f64; 7] = [0.07, 0.16, 0.28, 0.44, 0.65, 0.95, 1.35];
/// How many windows of a class its means are made of.
const AVERAGED: usize = 32;
/// The most mean segments in all and of one class, and the frames of each.
const MOST_SEGMENTS: usize = 96;
const MOST_EACH: usize = 8;
const FRAMES: usize = 8;
/// A segment lasts this share of its gesture, at least so many seconds, and at most the window.
const SEGMENT: (f64, f64) = (0.6, 0.5);
/// Mean squared distances between shapes count in proportion up to about this, in m².
const NEAR: f32 = 0.1;
/// A longer window of a Hankel method is thinned to so many columns, as a decision costs their cube.
const MOST_COLUMNS: usize = 64;
/// Live class means need no finer tolerance than this.
const ROUGH: f64 = 0.1;

/// Makes a method's features.
pub(super) struct Designer<'a> {
    pub context: &'a Context<'a>,
    pub set: &'a TrainingSet,
    /// The components of each sequence.
    pub projected: &'a [Trajectory],
}

impl Designer<'_> {
    /// The features, with class means from all folds but `without`. Log-Gram matrices come first.
    pub fn features(&self, without: Option<usize>) -> Result<Features, TrainError> {
        let Context { recipe, components, clips, .. } = self.context;
        let mut groups = Vec::new();
        match clips {
            ClipClassifier::Kernel(_) => {
                let grams = if recipe.uses(Part::Grams) { self.log_grams() } else { Vec::new() };
                groups.extend(grams.iter().cloned().map(Arc::new).map(Group::LogGram));
                let mut start = 0;
                for gram in grams.iter().filter(|_| recipe.uses(Part::ClassMeans)) {
                    groups.push(self.mean_distances(gram, start, without));
                    start += gram.columns.entries();
                }
                groups.extend(self.segments(Alignment::Dtw, without).filter(|_| recipe.uses(Part::Segments)));
            }
            ClipClassifier::Hankel(classifier) => groups.push(self.divergences(&classifier.means, without)?),
            ClipClassifier::Trajectory(classifier) => {
                groups.extend(self.segments(classifier.alignment, without))
            }
        }
        let seconds = self.window().min(WINDOW.2);
        let lags = LAGS.iter().map(|share| ticks(share * seconds, self.set.rate)).dedup().collect_vec();
        for part in [&components.whole].into_iter().chain(&components.path) {
            groups.push(Group::Delays(Arc::new(Delays { components: part.clone(), lags: lags.clone() })));
        }
        Ok(Features(groups))
    }

    /// In seconds.
    fn window(&self) -> f64 {
        let usual = median(self.set.durations.iter().map(|&seconds| seconds as f32)).unwrap_or(0.0);
        self.context.settings.window.unwrap_or((WINDOW.0 * f64::from(usual)).clamp(WINDOW.1, WINDOW.2))
    }

    fn classes(&self) -> Range<usize> {
        0..self.set.durations.len()
    }

    /// One for each limb and the path, and one for both arms, which looks back less far unless gestures are long.
    fn log_grams(&self) -> Vec<LogGram> {
        let (Context { settings, components, .. }, rate) = (self.context, self.set.rate);
        let of_part = |part: &Range<usize>, most_height: usize, window: f64| {
            let lag = (DEPTH.0 * window).min(DEPTH.1) / (block_rows(settings) - 1) as f64;
            let columns = hankel_columns(part, most_height, lag, SIGMA, settings, rate);
            let rest = ticks(window, rate).saturating_sub(columns.depth());
            let step = rest.div_ceil(LogWindow::MOST_COLUMNS - 1).max(1);
            LogGram { columns, count: 1 + rest / step, step }
        };
        let (window, most) = (self.window(), LogWindow::MOST_ROWS);
        let together = match window < WINDOW.2 {
            true => of_part(&components.together, 3 * most / 4, window.min(WINDOW.1)),
            false => of_part(&components.together, most, window),
        };
        let parts = components.limbs.iter().chain(&components.path).map(|part| of_part(part, most, window));
        parts.chain([together]).collect()
    }

    /// The log-Euclidean class means of a Gram matrix whose logarithm begins at feature `start`.
    fn mean_distances(&self, gram: &LogGram, start: usize, without: Option<usize>) -> Group {
        let LogGram { columns, count, step } = gram;
        let mut window = LogWindow::new(columns.height(), *count, *step, columns.sigma);
        let (mut means, mut logarithm) = (Affine::default(), vec![0.0; columns.entries()]);
        for label in self.classes() {
            let windows = windows(self.set, label, without, step * (count - 1) + 1, AVERAGED);
            let mut mean = vec![0.0; logarithm.len()];
            for (sequence, poses) in &windows {
                window.clear();
                for at in poses.clone() {
                    window.push(|out| {
                        columns.write(|ago| self.projected[*sequence].frame(at.saturating_sub(ago)), out)
                    });
                }
                window.logarithm(&mut logarithm);
                mean.iter_mut().zip(&logarithm).for_each(|(mean, own)| *mean += own / windows.len() as f32);
            }
            means.push(mean.iter().copied(), mean.iter().map(|entry| entry * entry).sum());
        }
        Group::MeanDistances(Arc::new(MeanDistances { logarithm: start..start + logarithm.len(), means }))
    }

    /// Zhang et al.'s class means, of windows as they are seen live.
    fn divergences(&self, of_clips: &ClassMeans, without: Option<usize>) -> Result<Group, TrainError> {
        let Context { corpus, settings, components, .. } = self.context;
        let (metric, hankel) =
            (of_clips.metric, Hankel { width: components.joints.len(), ..of_clips.hankel });
        ClassMeans { metric, hankel, grams: Vec::new() }.check(hankel.width).map_err(TrainError::Settings)?;
        let length = match (settings.window, ticks(self.window(), self.set.rate)) {
            (None, poses) => poses.max(2 * hankel.rows + 2).min(MOST_POSES),
            (_, poses) if (hankel.rows + 1..=MOST_POSES).contains(&poses) => poses,
            (_, poses) => {
                let (rows, least) = (hankel.rows, hankel.rows + 1);
                let range = format!("must be {least} to {MOST_POSES} with {rows} rows");
                return Err(TrainError::Settings(format!(
                    "window times rate is {poses} frames, and {range}"
                )));
            }
        };
        let gram = |(sequence, poses): (usize, Range<usize>)| {
            let joints = poses.flat_map(|at| &self.projected[sequence].frame(at)[components.joints.clone()]);
            gram_of_velocities(hankel, &joints.copied().collect_vec())
        };
        let mean = |label: usize| {
            let grams = windows(self.set, label, without, length, AVERAGED / 2)
                .into_iter()
                .filter_map(gram)
                .collect_vec();
            class_mean(metric, grams.iter().collect(), ROUGH, &corpus.labels[label])
        };
        let grams = self.classes().into_par_iter().map(mean).collect::<Result<_, _>>()?;
        let means = ClassMeans { metric, hankel, grams };
        let step = (length - hankel.rows).div_ceil(MOST_COLUMNS).min(hankel.rows);
        Ok(Group::Divergences(Arc::new(Divergences::new(components.joints.clone(), means, length, step))))
    }

    /// Szczapa et al.'s trajectories: for each class, its best mean segment, whole and as far as its middle.
    /// `None` if there are too few joints for a shape.
    fn segments(&self, alignment: Alignment, without: Option<usize>) -> Option<Group> {
        let (Context { settings, components, .. }, rate) = (self.context, self.set.rate);
        let (metric, joints) = (components.metric, components.joints.clone());
        if joints.len() < Shaper::FEWEST_JOINTS * metric.point_width() {
            return None;
        }
        let each =
            if settings.means { 1 } else { (MOST_SEGMENTS / self.classes().len()).clamp(1, MOST_EACH) };
        let of_class = |label: usize| {
            let length =
                ticks((SEGMENT.0 * self.set.durations[label]).max(SEGMENT.1).min(self.window()), rate);
            let shapes = |(sequence, poses): (usize, Range<usize>)| {
                let shape = |at: usize| {
                    let mut shape = vec![0.0; joints.len()];
                    shape_of(&self.projected[sequence].frame(at)[joints.clone()], metric, &mut shape);
                    shape
                };
                Trajectory::from_frames(joints.len(), poses.map(shape)).stretched(FRAMES)
            };
            let segments = windows(self.set, label, without, length, AVERAGED).into_iter().map(shapes);
            mean_segments(metric, &segments.collect_vec(), each)
        };
        let means: Vec<Vec<Trajectory>> = self.classes().into_par_iter().map(of_class).collect();
        let (mut prefixes, mut first) = (Vec::new(), 0);
        for own in &means {
            prefixes.extend(
                [FRAMES, FRAMES / 2]
                    .map(|frames| (first..first + own.len()).map(|one| (one, frames)).collect()),
            );
            first += own.len();
        }
        let (bank, similarity) = (Bank::new(means.concat()), Similarity::Logarithmic(NEAR));
        let smooth = self.live_smoothing();
        Some(Group::Segments(Arc::new(Segments {
            metric,
            components: joints,
            alignment,
            smooth,
            bank,
            prefixes,
            similarity,
        })))
    }

    /// The λ that smooths as much at the live rate as the user's does on frames as recorded.
    fn live_smoothing(&self) -> Option<f64> {
        let Context { corpus, settings, .. } = self.context;
        let lambda = settings.smooth?;
        let steps = corpus.takes.iter().filter_map(|take| usual_step(corpus.clip(take.span).times));
        let stride =
            median(steps.map(|step| step as f32)).map_or(1.0, |step| 1.0 / (f64::from(step) * self.set.rate));
        // The bending term goes as the step's third power, and the count of data as its first.
        Some((lambda * stride.powi(4)).clamp(1e-6, 1e12))
    }
}
