//! The Hankel methods of format 1.

use itertools::Itertools;
use serde::Deserialize;

use crate::geometry::spd::{Gram, Hankel, Metric};
use crate::recognizer::affine::Affine;
use crate::recognizer::class::Release;
use crate::recognizer::clips::ClipClassifier;
use crate::recognizer::clips::bones::BoneChain;
use crate::recognizer::clips::hankel::HankelClassifier;
use crate::recognizer::features::Group;
use crate::recognizer::features::divergences::{ClassMeans, Divergences};
use crate::recognizer::normalise::{Bone, REACH, ReferenceSkeleton};
use crate::recognizer::{Align, Method, Settings};
use crate::skeleton::Rig;

use super::paper::{CERTAIN, FitGate, Limits, MOST_WEIGHTS, of_joints, of_paper};
use super::parts::{Parts, require};

/// The log-odds that a class loses for each unit by which another is nearer.
const BEHIND: f32 = 20.0;
/// The activity that a unit of its measure of motion comes to, and the release that is like its hysteresis.
const HANKEL: (f32, Release) = (0.3, Release { share: 0.3, patience: 0.4 });

#[derive(Deserialize)]
pub(super) struct HankelModel {
    embedding: HankelEmbedding,
    means: Vec<Gram>,
    resampled_means: Option<Vec<Gram>>,
    gate: FitGate,
}

#[derive(Deserialize)]
struct HankelEmbedding {
    metric: Metric,
    normaliser: BoneChain,
    rows: usize,
    sigma: f64,
    window: usize,
}

impl HankelModel {
    pub fn migrate(self, rig: &Rig, classes: usize, rate: f64) -> Result<Parts, String> {
        let Self {
            embedding: HankelEmbedding { metric, normaliser: chain, rows, sigma, window },
            means,
            resampled_means,
            gate,
        } = self;
        chain.check(rig)?;
        require(
            gate.classes.len() == classes && classes.saturating_mul(2 * classes) <= MOST_WEIGHTS,
            "gate",
        )?;
        let (joints, root) = (chain.links.iter().map(|link| link.joint).collect_vec(), chain.links[0].from);
        let bones = chain.links.iter().map(|link| Bone {
            parent: link.length.and(link.from),
            child: link.joint,
            length: REACH * link.length.unwrap_or(0.0),
            weight: 1.0,
            rest: [0.0; 3],
        });
        let skeleton = ReferenceSkeleton {
            joints: rig.joints.len(),
            bones: bones.collect(),
            anchors: root.map_or(joints.clone(), |root| vec![root]),
            across: chain.hips.into_iter().collect(),
            rigid: true,
            top_speed: 1e3,
            fixed_size: root.is_none().then(|| (REACH * chain.scale).recip()),
        };
        let embedding = of_joints(skeleton, &joints, rig.dims, root.is_none(), rate);

        // A class had to be the nearest, and its cosine over its limit.
        let mut log_odds = Affine::default();
        for (class, limits) in gate.classes.iter().enumerate() {
            let mut row = vec![0.0; 2 * classes];
            if let Some(Limits { softness, .. }) = limits {
                (row[class], row[classes + class]) = (softness.recip(), -BEHIND);
            }
            log_odds.push(row, limits.map_or(-CERTAIN, |limits| -limits.fit / limits.softness));
        }
        let hankel = Hankel { width: chain.width(), rows, sigma };
        let live_means =
            ClassMeans { metric, hankel, grams: resampled_means.unwrap_or_else(|| means.clone()) };
        let features =
            vec![Group::Divergences(Divergences::new(0..hankel.width, live_means, window, 1).into())];
        // Motion was a spread over the whole window, in units of the longest chain of bones.
        let activities =
            gate.classes.iter().map(|limits| limits.map_or(0.0, |limits| HANKEL.0 * REACH * limits.motion));
        let (seconds, release) = (window as f64 / rate, HANKEL.1);
        let needs = joints.iter().copied().chain(root).collect_vec();
        let live = of_paper(features, log_odds, activities.collect(), &needs, seconds, release);

        let method = match metric {
            Metric::Jbld => Method::Jbld,
            Metric::Airm => Method::Airm,
            Metric::Lerm => Method::Lerm,
            Metric::Kldm => Method::Kldm,
        };
        let align = chain.hips.map(|_| Align::Hips);
        let settings = Settings {
            method,
            rows: Some(rows),
            sigma: Some(sigma),
            align,
            window: Some(seconds),
            ..Settings::default()
        };
        let clips = HankelClassifier::new(chain, ClassMeans { metric, hankel, grams: means });
        Ok((settings, embedding, live, ClipClassifier::Hankel(clips)))
    }
}
