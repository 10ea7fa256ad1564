//! GAK and DTW in format 1.

use std::iter::repeat_n;

use itertools::Itertools;
use serde::Deserialize;

use crate::geometry::fixed_rank::Alignment;
use crate::recognizer::affine::Affine;
use crate::recognizer::bank::{Bank, Similarity};
use crate::recognizer::class::Release;
use crate::recognizer::clips::ClipClassifier;
use crate::recognizer::clips::shaper::Shaper;
use crate::recognizer::clips::svm::{BinaryClassifier, Svm, Weights};
use crate::recognizer::clips::trajectory::{Decision, TrajectoryClassifier};
use crate::recognizer::features::Group;
use crate::recognizer::features::delays::Delays;
use crate::recognizer::features::segments::Segments;
use crate::recognizer::normalise::{Bone, ReferenceSkeleton};
use crate::recognizer::{Method, Settings};
use crate::skeleton::{Dims, Rig};

use super::paper::{CERTAIN, FitGate, Limits, MOST_WEIGHTS, of_joints, of_paper};
use super::parts::{Parts, require};

/// The activity that a unit of its measure of motion comes to, and the release that is like its hysteresis.
const TRAJECTORY: (f32, Release) = (0.8, Release { share: 0.2, patience: 0.5 });

#[derive(Deserialize)]
pub(super) struct TrajectoryModel {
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
    pub fn migrate(self, rig: &Rig, classes: usize, rate: f64) -> Result<Parts, String> {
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
