//! Which of several people performs in a span.
//!
//! Moving most proves nothing: a held signal does not move at all. So people are only ever ruled out, each
//! for a reason, and whoever is not alone at the end is not chosen.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::Sighting;
use crate::skeleton::{Point, Pose, Rig, is_trunk, radius};

/// Someone in view for less than this share of another's frames is passing by.
const PASSING: f32 = 1.0 / 3.0;
/// Someone under this share of another's size is in the background.
const DISTANT: f32 = 0.5;
/// A change of pose below this, in body radii (about half a metre), is no gesture.
const SLIGHT: f32 = 0.35;
/// The cosine of the largest angle between the vertical and an arm that hangs.
const HANGING: f32 = 0.9;
/// The seconds before a span that show what a person does anyway, and the fewest that are evidence.
const LEAD_IN: f64 = 3.0;
const SHORTEST_LEAD_IN: f64 = 0.8;
/// The seconds by which a gesture may begin before its span.
const EARLY: f64 = 0.25;
/// The most poses of a span that are compared.
const SAMPLES: usize = 60;

/// The people, given by their sightings, who may be the performer of `span`. `spans` are all the gestures.
pub(super) fn candidates(
    people: &[Vec<&Sighting>],
    rig: &Rig,
    span: &RangeInclusive<f64>,
    spans: &[&RangeInclusive<f64>],
) -> Vec<usize> {
    let mut left = (people.iter().enumerate())
        .filter_map(|(person, sightings)| Some((person, Conduct::of(sightings, rig, span, spans)?)))
        .collect_vec();
    rule_out(&mut left, |it| it.frames as f32, |frames, most| frames < PASSING * most);
    rule_out(&mut left, |it| f32::from(!it.at_ease), |own, most| own < most);
    // Without a lead-in, nothing is known for or against.
    let novelty = |it: &Conduct| it.novelty.unwrap_or(f32::INFINITY);
    rule_out(&mut left, novelty, |own, most| own < SLIGHT && own < most / 2.0);
    rule_out(&mut left, |it| it.size, |size, most| size < DISTANT * most);
    left.into_iter().map(|(person, _)| person).collect()
}

/// Drops those whose `measure` is `too_small` beside the largest.
fn rule_out(
    left: &mut Vec<(usize, Conduct)>,
    measure: impl Fn(&Conduct) -> f32,
    too_small: impl Fn(f32, f32) -> bool,
) {
    let most = left.iter().map(|(_, evidence)| measure(evidence)).fold(0.0, f32::max);
    left.retain(|(_, evidence)| !too_small(measure(evidence), most));
}

/// What one person does in a span.
struct Conduct {
    frames: usize,
    /// The mean body radius, in the publisher's unit.
    size: f32,
    /// Whether they stand still, with hanging arms.
    at_ease: bool,
    /// How far their poses are from the nearest of the lead-in, in body radii.
    novelty: Option<f32>,
}

impl Conduct {
    fn of(
        sightings: &[&Sighting],
        rig: &Rig,
        span: &RangeInclusive<f64>,
        spans: &[&RangeInclusive<f64>],
    ) -> Option<Self> {
        let between = |start: f64, end: f64| {
            let first = sightings.partition_point(|it| it.t < start);
            &sightings[first..sightings.partition_point(|it| it.t <= end).max(first)]
        };
        let within = between(*span.start(), *span.end());
        let step = within.len().div_ceil(SAMPLES).max(1);
        let poses = within.iter().step_by(step).map(|it| &it.pose).collect_vec();
        let middle = *poses.get(poses.len() / 2)?;
        let size = poses.iter().map(|pose| radius(pose)).sum::<f32>() / poses.len() as f32;
        let trunk = rig.joints.iter().map(|joint| is_trunk(joint)).collect_vec();
        let apart = |a: &Pose, b: &Pose| distance(a, b, &trunk) / size.max(f32::MIN_POSITIVE);

        let at_ease = upper_decile(poses.iter().map(|pose| apart(pose, middle))) < SLIGHT
            && upper_decile(poses.iter().map(|pose| f32::from(!arms_hang(pose, rig)))) == 0.0;
        let lead_in = (between(span.start() - LEAD_IN, span.start() - EARLY).iter())
            .filter(|it| !spans.iter().any(|span| span.contains(&it.t)))
            .collect_vec();
        let nearest = |pose: &&Pose| lead_in.iter().map(|it| apart(pose, &it.pose)).fold(f32::MAX, f32::min);
        let novelty = (lead_in.first().zip(lead_in.last()))
            .filter(|(first, last)| last.t - first.t >= SHORTEST_LEAD_IN)
            .map(|_| upper_decile(poses.iter().map(nearest)));
        Some(Self { frames: within.len(), size, at_ease, novelty })
    }
}

/// The 90th percentile, which a tracker's glitches do not reach.
fn upper_decile(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let tenth = values.len() / 10 + 1;
    values.k_largest_by(tenth, f32::total_cmp).last().unwrap_or(0.0)
}

/// How far the furthest joint has moved, apart from the trunk's travel, which may be the camera's.
/// A joint that only one pose has counts for nothing.
fn distance(from: &Pose, to: &Pose, trunk: &[bool]) -> f32 {
    let steps = || from.iter().zip(to).map(|(&from, &to)| Some(to? - from?));
    let of_trunk = || steps().zip(trunk).filter_map(|(step, &is_trunk)| step.filter(|_| is_trunk));
    let travel = of_trunk().sum::<Point>() / of_trunk().count().max(1) as f32;
    steps().flatten().map(|step| (step - travel).norm()).fold(0.0, f32::max)
}

/// Whether every part of the arms that is seen points down, in the picture's plane. Never, for a rig without arms.
fn arms_hang(pose: &Pose, rig: &Rig) -> bool {
    const BONES: [[&str; 2]; 4] = [
        ["left_shoulder", "left_elbow"],
        ["left_elbow", "left_wrist"],
        ["right_shoulder", "right_elbow"],
        ["right_elbow", "right_wrist"],
    ];
    BONES.iter().all(|bone| {
        let [Some(upper), Some(lower)] = bone.map(|joint| rig.index(joint)) else { return false };
        pose[upper].zip(pose[lower]).is_none_or(|(upper, lower)| {
            let up = (upper - lower).xy();
            up.y >= HANGING * up.norm()
        })
    })
}
