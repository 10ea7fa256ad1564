//! Finds the gesture in a take: the stretch in which the performer is away from the pose they rest in.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::quantile::median;
use crate::skeleton::{Motion, Point, Pose, Rig, radius};

/// Seconds before the cue in which the pose of rest is looked for.
const LEAD_IN: f64 = 3.0;
/// A shorter return to rest, in seconds, is part of the gesture.
const PAUSE: f64 = 0.7;
/// Seconds on either side over which a tracker's glitches are ignored, and speed is measured.
const GLITCH: f64 = 0.1;
/// Seconds by which a gesture's first and last faint movement may lie outside its clear part.
const FRINGE: f64 = 0.25;

// Distances are in body radii, about half a metre for a standing adult.

/// The least departure from rest that can be a gesture.
const FAINT: f32 = 0.15;
/// A departure that is surely the gesture, and no shuffle before it.
const BOLD: f32 = 0.5;
/// The share of its greatest departure at which a gesture is under way.
const UNDER_WAY: f32 = 0.3;

/// A gesture within a take.
#[derive(Clone, Debug, PartialEq)]
pub struct Excursion {
    /// When it was performed.
    pub span: RangeInclusive<f64>,
    /// The span and the rest around it, up to any other movement.
    pub surroundings: RangeInclusive<f64>,
    bold: bool,
}

impl Excursion {
    /// The largest movement or change of pose during `cue`, followed as far beyond it as it lasts.
    /// The performer is taken to be mostly at rest just before. `None` if they stay so.
    pub fn find(motion: &Motion, rig: &Rig, cue: RangeInclusive<f64>) -> Option<Self> {
        let times = &motion.times;
        let size = median(motion.poses.iter().map(radius)).filter(|&size| size > 0.0)?;
        let still = still_frames(motion, *cue.start());
        let rest = median_pose(rig, still.iter().map(|&frame| &motion.poses[frame]));
        let raw = motion.poses.iter().map(|pose| departure(pose, &rest, rig, size)).collect_vec();
        let near = |t: f64| &raw[index_at(times, t - GLITCH)..index_at(times, t + GLITCH)];
        let away: Vec<f32> = times.iter().map(|&t| median(near(t).iter().copied()).unwrap_or(0.0)).collect();

        let cued = (0..times.len()).filter(|&frame| cue.contains(&times[frame]));
        let peak = cued.max_by(|&a, &b| away[a].total_cmp(&away[b]))?;
        let jitter = median(still.iter().map(|&frame| away[frame])).unwrap_or(0.0);
        let least = FAINT.max(2.0 * jitter);
        if away[peak] < 1.5 * least {
            return None;
        }

        let active = away.iter().positions(|&distance| distance >= least.max(UNDER_WAY * away[peak]));
        let runs: Vec<(usize, usize)> = active
            .map(|frame| (frame, frame))
            .coalesce(|a, b| if times[b.0] - times[a.1] < PAUSE { Ok((a.0, b.1)) } else { Err((a, b)) })
            .collect();
        let own = runs.iter().position(|&(_, last)| last >= peak)?;
        let (first, last) = runs[own];
        let fringe = |edge: usize, outwards: &mut dyn Iterator<Item = usize>| {
            let moving =
                |&frame: &usize| (times[frame] - times[edge]).abs() <= FRINGE && away[frame] > least / 2.0;
            times[outwards.take_while(moving).last().unwrap_or(edge)]
        };
        let before = runs[..own].last().map_or(f64::NEG_INFINITY, |run| times[run.1] + FRINGE);
        let after = runs.get(own + 1).map_or(f64::INFINITY, |run| times[run.0] - FRINGE);
        Some(Self {
            span: fringe(first, &mut (0..first).rev())..=fringe(last, &mut (last..times.len())),
            surroundings: before..=after,
            bold: away[peak] >= BOLD,
        })
    }

    /// Whether the performer has come back to rest by the time `now`.
    pub fn has_ended(&self, now: f64) -> bool {
        now - self.span.end() >= PAUSE
    }

    /// Whether it is so large that nothing better need be waited for.
    pub fn is_bold(&self) -> bool {
        self.bold
    }
}

fn index_at(times: &[f64], time: f64) -> usize {
    times.partition_point(|&t| t < time)
}

/// The slower half of the frames that lead up to the cue.
fn still_frames(motion: &Motion, cue: f64) -> Vec<usize> {
    let Motion { times, poses } = motion;
    let speed = |frame: usize| {
        let (from, to) = (index_at(times, times[frame] - GLITCH), index_at(times, times[frame] + GLITCH));
        steps(&poses[from], &poses[to.min(times.len() - 1)]).map(|step| step.norm()).fold(0.0, f32::max)
    };
    let lead_in = index_at(times, cue - LEAD_IN)..index_at(times, cue);
    let half = lead_in.len().div_ceil(2);
    lead_in
        .map(|frame| (speed(frame), frame))
        .k_smallest_by(half, |a, b| a.0.total_cmp(&b.0))
        .map(|pair| pair.1)
        .collect()
}

/// Each joint's median, if most poses have it.
fn median_pose<'a>(rig: &Rig, poses: impl ExactSizeIterator<Item = &'a Pose> + Clone) -> Pose {
    let joint = |joint: usize| {
        let seen = poses.clone().filter_map(|pose| pose[joint]).collect_vec();
        (2 * seen.len() > poses.len()).then(|| median_point(&seen))
    };
    (0..rig.joints.len()).map(joint).collect()
}

/// How far the furthest joint is from rest. A step aside does not count, but rising and sinking do.
fn departure(pose: &Pose, rest: &Pose, rig: &Rig, size: f32) -> f32 {
    let steps = steps(rest, pose).collect_vec();
    let mut travel = median_point(&steps);
    travel.y = 0.0;
    let furthest = steps.iter().map(|step| (step - travel).norm() / size).fold(0.0, f32::max);

    // At a desk, the hands rest out of view.
    let appears = |(joint, name): (usize, &String)| {
        name.ends_with("wrist") && pose[joint].is_some() && rest[joint].is_none()
    };
    if rig.joints.iter().enumerate().any(appears) { furthest.max(2.0 * BOLD) } else { furthest }
}

fn steps<'a>(from: &'a Pose, to: &'a Pose) -> impl Iterator<Item = Point> + 'a {
    from.iter().zip(to).filter_map(|(&from, &to)| Some(to? - from?))
}

fn median_point(points: &[Point]) -> Point {
    Point::from_fn(|axis, _| median(points.iter().map(|point| point[axis])).unwrap_or(0.0))
}
