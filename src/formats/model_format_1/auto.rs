//! The default recogniser of format 1.

use std::sync::Arc;

use itertools::{Itertools, izip};
use serde::Deserialize;

use crate::geometry::fixed_rank::{self, Alignment, Trajectory};
use crate::recognizer::affine::Affine;
use crate::recognizer::bank::{Bank, Similarity};
use crate::recognizer::calibration::Calibration;
use crate::recognizer::class::{Class, Release};
use crate::recognizer::clips::ClipClassifier;
use crate::recognizer::clips::kernel::KernelClassifier;
use crate::recognizer::features::log_gram::{Columns, LogGram};
use crate::recognizer::features::segments::Segments;
use crate::recognizer::features::{Features, Group};
use crate::recognizer::gate::Gate;
use crate::recognizer::live::LiveModel;
use crate::recognizer::normalise::{Bone, ReferenceSkeleton};
use crate::recognizer::projection::Embedding;
use crate::recognizer::score::{Network, Scorer};
use crate::recognizer::{Align, Kind, Settings};

use super::parts::{Parts, require};

#[derive(Deserialize)]
pub(super) struct Auto {
    build: Build,
    lens: Affine,
    live: AutoLive,
    clips: AutoClips,
}

#[derive(Deserialize)]
struct Build {
    joints: usize,
    bones: Vec<Bone>,
    anchors: Vec<usize>,
    across: Vec<(usize, usize)>,
    rigid: bool,
}

#[derive(Deserialize)]
struct AutoLive {
    features: AutoFeatures,
    centres: Affine,
    classes: Vec<AutoClass>,
    calibration: AutoCalibration,
}

#[derive(Deserialize)]
struct AutoFeatures {
    views: Vec<View>,
    segments: ScaledBank,
}

#[derive(Deserialize)]
struct AutoClips {
    views: Vec<View>,
    takes: ScaledBank,
    centres: Affine,
}

#[derive(Deserialize)]
struct View {
    first: usize,
    components: usize,
    rows: usize,
    lag: usize,
    columns: usize,
    step: usize,
    change: f32,
    sigma: f32,
}

#[derive(Deserialize)]
struct ScaledBank {
    trajectories: Vec<Trajectory>,
    scale: f32,
}

#[derive(Deserialize)]
struct AutoClass {
    gate: Gate,
    duration: f64,
    sustained: bool,
    gathering: usize,
    gain: f32,
    lead: f64,
    needs: Vec<usize>,
}

#[derive(Deserialize)]
struct AutoCalibration {
    confidences: Vec<f32>,
    level: f32,
}

impl View {
    fn columns(&self) -> Columns {
        let &Self { first, components, rows, lag, change, sigma, .. } = self;
        Columns { components: first..first.saturating_add(components), rows, lag, change, sigma }
    }
}

impl Auto {
    pub fn migrate(self, rate: f64) -> Result<Parts, String> {
        const POSTURE: usize = 16;
        let Self { build: Build { joints, bones, anchors, across, rigid }, lens, live, clips } = self;
        let AutoLive { features: AutoFeatures { views, segments }, centres, classes, calibration } = live;
        require(segments.trajectories.iter().all(|one| one.is_sound(2 * POSTURE)), "list of segments")?;
        let settings = Settings {
            rows: clips.views.first().map(|view| view.rows),
            align: (rigid && across.is_empty()).then_some(Align::None),
            ..Settings::default()
        };

        // It knew no path.
        let skeleton =
            ReferenceSkeleton { joints, bones, anchors, across, rigid, top_speed: 6.0, fixed_size: None };
        let weights = lens.rows().flat_map(|row| row.iter().copied().chain([0.0; 3])).collect();
        let embedding =
            Embedding { rate, skeleton, projection: Affine::new(weights, lens.bias), posture: POSTURE };

        let gram = |view: &View| LogGram { columns: view.columns(), count: view.columns, step: view.step };
        let mut groups = views.iter().map(|view| Group::LogGram(gram(view).into())).collect_vec();
        groups.push(Group::Segments(Arc::new(Segments {
            metric: fixed_rank::Metric::Euclidean,
            components: 0..2 * POSTURE,
            alignment: Alignment::Dtw,
            smooth: None,
            prefixes: segments
                .trajectories
                .iter()
                .enumerate()
                .map(|(place, one)| vec![(place, one.len())])
                .collect(),
            bank: Bank::new(segments.trajectories),
            similarity: Similarity::Laplacian(segments.scale),
        })));
        let AutoCalibration { confidences, level } = calibration;
        // The level was at most 0.8 of the typical peak, and about 0.76 of its square.
        let peak = (level / 0.76).sqrt().max(level / 0.8);
        let mut weights = Affine::default();
        for (row, bias, class) in izip!(centres.rows(), &centres.bias, &classes) {
            weights.push(row.iter().map(|weight| weight * class.gain), bias * class.gain);
        }
        let class = |AutoClass { gate, duration, sustained, gathering, lead, needs, .. }| {
            let lasting = if gate.activity == 0.0 { Kind::Held } else { Kind::Repeated };
            let (kind, share, patience) =
                if sustained { (lasting, 0.28, 0.25) } else { (Kind::Single, 0.65, 0.1) };
            Class {
                kind,
                gate,
                level,
                peak,
                ends_at_rest: false,
                least_rate: 0.0,
                wait: 0.0,
                refractory: kind.refractory(duration),
                smoothing: gathering as f64 / rate,
                release: Release { share, patience },
                lead,
                needs,
            }
        };
        let live = match classes.is_empty() {
            true => LiveModel::none(),
            false => LiveModel {
                features: Features(groups),
                scorer: Scorer(vec![Network { first: 0, layers: vec![weights], logistic: false }]),
                classes: classes.into_iter().map(class).collect(),
                calibration: Calibration { confidences },
            },
        };

        let clips = KernelClassifier {
            hankels: clips.views.iter().map(View::columns).collect(),
            takes: Bank::new(clips.takes.trajectories),
            similarity: Similarity::Laplacian(clips.takes.scale),
            weights: clips.centres,
        };
        Ok((settings, embedding, live, ClipClassifier::Kernel(clips)))
    }
}
