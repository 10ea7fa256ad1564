//! The migration of model format 1, in which each method had a detector of its own.
//!
//! The classifiers of clips are taken over unchanged. Each live classifier is rewritten as features,
//! one linear layer and gates, so that the one detector gives nearly its decisions.

use std::iter::repeat_n;
use std::sync::Arc;

use itertools::{Itertools, izip};
use serde::Deserialize;

use crate::geometry::fixed_rank::{self, Alignment, Trajectory};
use crate::geometry::spd::{Gram, Hankel, Metric};
use crate::recognizer::affine::Affine;
use crate::recognizer::bank::{Bank, Similarity};
use crate::recognizer::calibration::{Calibration, FULL_EVIDENCE};
use crate::recognizer::class::{Class, Release};
use crate::recognizer::clips::ClipClassifier;
use crate::recognizer::clips::bones::BoneChain;
use crate::recognizer::clips::hankel::HankelClassifier;
use crate::recognizer::clips::kernel::KernelClassifier;
use crate::recognizer::clips::shaper::Shaper;
use crate::recognizer::clips::svm::{BinaryClassifier, Svm, Weights};
use crate::recognizer::clips::trajectory::{Decision, TrajectoryClassifier};
use crate::recognizer::features::delays::Delays;
use crate::recognizer::features::divergences::{ClassMeans, Divergences};
use crate::recognizer::features::log_gram::{Columns, LogGram};
use crate::recognizer::features::segments::Segments;
use crate::recognizer::features::{Features, Group};
use crate::recognizer::gate::Gate;
use crate::recognizer::live::LiveModel;
use crate::recognizer::model::{Learned, Unchecked};
use crate::recognizer::normalise::{Bone, REACH, ReferenceSkeleton};
use crate::recognizer::projection::{Embedding, PathFilter};
use crate::recognizer::score::{Network, Scorer};
use crate::recognizer::{Align, Kind, Method, Model, Settings};
use crate::skeleton::{Dims, MAX_JOINTS, Rig};

/// Log-odds that stand for certainty.
const CERTAIN: f32 = 30.0;
/// The level and the typical peak of a paper's model. It started at a confidence of a half, which was not smoothed.
const PAPER_EVIDENCE: (f32, f32) = (0.45, 0.75);
/// The log-odds that a class loses for each unit by which another is nearer.
const BEHIND: f32 = 20.0;
/// For each paper: the activity that a unit of its measure of motion comes to, and the release that is like its hysteresis.
const HANKEL: (f32, Release) = (0.3, Release { share: 0.3, patience: 0.4 });
const TRAJECTORY: (f32, Release) = (0.8, Release { share: 0.2, patience: 0.5 });
/// The most weights that a paper's live classifier may come to.
const MOST_WEIGHTS: usize = 1 << 26;

#[derive(Deserialize)]
pub(super) struct Stored {
    rig: Rig,
    labels: Arc<[Arc<str>]>,
    rate: f64,
    classifier: Family,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Family {
    Auto(Box<Auto>),
    Hankel(Box<HankelModel>),
    Trajectory(Box<TrajectoryModel>),
}

/// What a family's model becomes.
type Parts = (Settings, Embedding, LiveModel, ClipClassifier);

impl Stored {
    pub fn migrate(self) -> Result<Model, String> {
        let Self { rig, labels, rate, classifier } = self;
        require(rig.joints.len() <= MAX_JOINTS && !labels.is_empty(), "list of joints or labels")?;
        let (settings, embedding, live, clips) = match classifier {
            Family::Auto(model) => model.migrate(rate)?,
            Family::Hankel(model) => model.migrate(&rig, labels.len(), rate)?,
            Family::Trajectory(model) => model.migrate(&rig, labels.len(), rate)?,
        };
        let (settings, learned) =
            (Settings { rate: Some(rate), ..settings }, Learned { rig, labels, embedding, live, clips });
        Unchecked { settings, camera: None, learned }.try_into()
    }
}

fn require(sound: bool, part: &str) -> Result<(), String> {
    sound.then_some(()).ok_or_else(|| format!("its {part} is unsound"))
}

#[derive(Deserialize)]
struct Auto {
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
    fn migrate(self, rate: f64) -> Result<Parts, String> {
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

/// The papers' gate: for each class, where its confidence passed one half.
#[derive(Deserialize)]
struct FitGate {
    classes: Vec<Option<Limits>>,
}

#[derive(Clone, Copy, Deserialize)]
struct Limits {
    fit: f32,
    softness: f32,
    motion: f32,
}

/// A paper's live model, whose scores are its old confidences.
///
/// `activities` is what each class needs. The window is in seconds.
fn of_paper(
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
fn of_joints(skeleton: ReferenceSkeleton, joints: &[usize], dims: Dims, path: bool, rate: f64) -> Embedding {
    let (mut projection, width) = (Affine::default(), PathFilter::width(&skeleton));
    for (joint, axis) in joints.iter().cartesian_product(0..dims.count()) {
        projection.push(
            (0..width).map(|at| f32::from(at == 3 * joint + axis || (path && at == width - 3 + axis))),
            0.0,
        );
    }
    Embedding { rate, skeleton, posture: projection.outputs(), projection }
}

#[derive(Deserialize)]
struct HankelModel {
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
    fn migrate(self, rig: &Rig, classes: usize, rate: f64) -> Result<Parts, String> {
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
        let clips = HankelClassifier { chain, means: ClassMeans { metric, hankel, grams: means } };
        Ok((settings, embedding, live, ClipClassifier::Hankel(clips)))
    }
}

#[derive(Deserialize)]
struct TrajectoryModel {
    clips: TrajectoryClips,
    live: TrajectoryLive,
    gate: FitGate,
}

#[derive(Deserialize)]
struct TrajectoryClips {
    shaper: Shaper,
    alignment: Alignment,
    smooth: Option<f64>,
    bank: Bank,
    own_costs: Vec<f64>,
    scale: f64,
    rule: Rule,
    classes: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Rule {
    Svm(Machine),
    Means,
}

#[derive(Deserialize)]
struct Machine {
    duels: Vec<BinaryClassifier>,
    penalty: f64,
}

#[derive(Deserialize)]
struct TrajectoryLive {
    alignment: Alignment,
    smooth: Option<f64>,
    window: usize,
    bank: Bank,
    labels: Vec<usize>,
    least_motion: Vec<f32>,
    machine: Option<Machine>,
}

impl Machine {
    fn svm(self) -> Svm {
        Svm { pairs: self.duels, penalty: self.penalty }
    }
}

impl TrajectoryModel {
    fn migrate(self, rig: &Rig, classes: usize, rate: f64) -> Result<Parts, String> {
        let TrajectoryClips { shaper, alignment, smooth, bank, own_costs, scale, rule, classes: known } =
            self.clips;
        let decision =
            if let Rule::Svm(machine) = rule { Decision::Svm(machine.svm()) } else { Decision::Means };
        let settings = Settings {
            method: if alignment == Alignment::Dtw { Method::Dtw } else { Method::Gak },
            sigma: if let Alignment::Gak { sigma } = alignment { Some(sigma) } else { None },
            smooth,
            means: matches!(decision, Decision::Means),
            ..Settings::default()
        };
        let clips = TrajectoryClassifier {
            shaper,
            alignment,
            smooth,
            bank,
            own_costs,
            scale,
            decision,
            classes: known,
        };
        clips.check(rig, classes)?;
        let (joints, metric, width) = (&clips.shaper.joints, clips.shaper.metric(), clips.shaper.width());

        let TrajectoryLive { alignment, smooth, window, bank, labels, least_motion, machine } = self.live;
        let (svm, slots) = (machine.map(Machine::svm), 2 * bank.len());
        let sound = joints.len() <= rig.joints.len()
            && bank.is_sound(width)
            && labels.len() == bank.len()
            && self.gate.classes.len() == classes
            && svm.as_ref().is_none_or(|svm| svm.is_sound(slots + 1, classes + 1));
        require(sound, "live classifier")?;
        let bone = |&child: &usize| Bone { parent: None, child, length: 0.5, weight: 1.0, rest: [0.0; 3] };
        let skeleton = ReferenceSkeleton {
            joints: rig.joints.len(),
            bones: joints.iter().map(bone).collect(),
            anchors: joints.clone(),
            across: Vec::new(),
            rigid: rig.dims == Dims::Three,
            top_speed: 1e3,
            fixed_size: None,
        };

        // The features: each template's early and whole match, each class's best of those, and the activity.
        let matches = bank.trajectories.iter().enumerate().flat_map(|(place, template)| {
            [(0.6 * template.len() as f32).ceil() as usize, template.len()].map(|frames| (place, frames))
        });
        let of_class = matches.clone().into_group_map_by(|&(place, _)| labels[place]);
        let best = (0..classes).map(|class| of_class.get(&class).cloned().unwrap_or_default());
        let prefixes = matches.map(|one| vec![one]).chain(best).collect();
        let similarity = Similarity::Logarithmic(0.1);
        let segments =
            Segments { metric, components: 0..width, alignment, smooth, bank, prefixes, similarity };
        let features = vec![
            Group::Segments(segments.into()),
            Group::Delays(Delays { components: 0..1, lags: Vec::new() }.into()),
        ];

        let log_odds = least_margins(svm.as_ref(), &self.gate, slots)?;
        let activities = least_motion.iter().map(|motion| TRAJECTORY.0 * motion).collect();
        let live = of_paper(features, log_odds, activities, joints, window as f64 / rate, TRAJECTORY.1);
        let embedding = of_joints(skeleton, joints, rig.dims, false, rate);
        Ok((settings, embedding, live, ClipClassifier::Trajectory(clips)))
    }
}

/// Log-odds in rows for each class, of which the least counts. A class's fit was its least margin over
/// any other, up to 1, less the proximity of its best template.
fn least_margins(svm: Option<&Svm>, gate: &FitGate, slots: usize) -> Result<Affine, String> {
    let (classes, pairs) = (gate.classes.len(), svm.iter().flat_map(|svm| &svm.pairs));
    let sides = pairs
        .flat_map(|pair| [(pair.classes[0], (1.0, pair)), (pair.classes[1], (-1.0, pair))])
        .into_group_map();
    let (each, activity) = (1 + sides.values().map(Vec::len).max().unwrap_or(0), slots + classes);
    require(each.saturating_mul(classes).saturating_mul(activity + 1) <= MOST_WEIGHTS, "live classifier")?;

    let mut log_odds = Affine::default();
    for (class, limits) in gate.classes.iter().enumerate() {
        // The margin that caps the others. Without an SVM it was minus the proximity.
        let mut cap = vec![0.0; activity + 1];
        cap[slots + class] = f32::from(svm.is_none());
        let margin = |&(sign, pair): &(f32, &BinaryClassifier)| {
            let mut row = vec![0.0; activity + 1];
            let mut add = |(input, weight): (usize, f32)| match input < slots {
                true => row[input] -= sign * weight,
                false => row[activity] += sign * weight * 0.5 * (slots as f32).sqrt(),
            };
            match &pair.weights {
                Weights::Sparse(weights) => weights.iter().copied().for_each(&mut add),
                Weights::Dense(weights) => weights.iter().copied().enumerate().for_each(&mut add),
            }
            (row, sign * pair.bias)
        };
        let margins = sides.get(&class).into_iter().flatten().map(margin);
        for (mut row, bias) in margins.chain(repeat_n((cap, f32::from(svm.is_some())), each)).take(each) {
            row[slots + class] += 1.0;
            match limits {
                Some(Limits { fit, softness, .. }) => {
                    log_odds.push(row.iter().map(|weight| weight / softness), (bias - fit) / softness)
                }
                None => log_odds.push(repeat_n(0.0, row.len()), -CERTAIN),
            }
        }
    }
    Ok(log_odds)
}
