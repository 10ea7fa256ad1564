//! What the papers' methods had in common in format 1.

use itertools::Itertools;
use serde::Deserialize;

use crate::recognizer::Kind;
use crate::recognizer::affine::Affine;
use crate::recognizer::calibration::{Calibration, FULL_EVIDENCE};
use crate::recognizer::class::{Class, Release};
use crate::recognizer::features::{Features, Group};
use crate::recognizer::gate::Gate;
use crate::recognizer::live::LiveModel;
use crate::recognizer::normalise::ReferenceSkeleton;
use crate::recognizer::projection::{Embedding, PathFilter};
use crate::recognizer::score::{Network, Scorer};
use crate::skeleton::Dims;

/// Log-odds that stand for certainty.
pub(super) const CERTAIN: f32 = 30.0;
/// The most weights that a paper's live classifier may come to.
pub(super) const MOST_WEIGHTS: usize = 1 << 26;
/// The level and the typical peak of a paper's model. It started at a confidence of a half, which was not smoothed.
const PAPER_EVIDENCE: (f32, f32) = (0.45, 0.75);

/// The papers' gate: for each class, where its confidence passed one half.
#[derive(Deserialize)]
pub(super) struct FitGate {
    pub classes: Vec<Option<Limits>>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Limits {
    pub fit: f32,
    pub softness: f32,
    pub motion: f32,
}

/// A paper's live model, whose scores are its old confidences.
///
/// `activities` is what each class needs. The window is in seconds.
pub(super) fn of_paper(
    features: Vec<Group>,
    log_odds: Affine,
    activities: Vec<f32>,
    joints: &[usize],
    window: f64,
    release: Release,
) -> LiveModel {
    let class = |activity: f32| Class {
        kind: Kind::Single,
        gate: Gate { activity, ..Gate::open() },
        level: PAPER_EVIDENCE.0,
        peak: PAPER_EVIDENCE.1,
        refractory: Kind::Single.refractory(window),
        smoothing: 0.25,
        release,
        ends_at_rest: false,
        least_rate: 0.0,
        wait: 0.0,
        lead: window / 2.0,
        needs: joints.to_vec(),
    };
    LiveModel {
        features: Features(features),
        scorer: Scorer(vec![Network { first: 0, layers: vec![log_odds], logistic: true }]),
        classes: activities.into_iter().map(class).collect(),
        calibration: Calibration {
            confidences: (0..=5u8).map(|step| (FULL_EVIDENCE * f32::from(step) / 5.0).min(0.99)).collect(),
        },
    }
}

/// The embedding whose components are the coordinates of some joints, with the path added if they had no root.
pub(super) fn of_joints(
    skeleton: ReferenceSkeleton,
    joints: &[usize],
    dims: Dims,
    path: bool,
    rate: f64,
) -> Embedding {
    let (mut projection, width) = (Affine::default(), PathFilter::width(&skeleton));
    for (joint, axis) in joints.iter().cartesian_product(0..dims.count()) {
        projection.push(
            (0..width).map(|at| f32::from(at == 3 * joint + axis || (path && at == width - 3 + axis))),
            0.0,
        );
    }
    Embedding { rate, skeleton, posture: projection.outputs(), projection }
}
