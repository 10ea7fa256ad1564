//! Left and right that a pose estimator swaps for some frames, in the whole body or in a pair of limbs.
//!
//! A swap is told from a turn, or from limbs that cross, by continuity: each joint is where its partner
//! was or was heading, and far from where it was itself. Continuity cannot say which naming is the true
//! one, so the estimator has the last word: the naming that it has lately given most is kept.

use itertools::izip;

use super::topology::{Group, Topology};
use crate::skeleton::{Point, Pose};

/// The seconds between two frames in which a person could have turned round, or crossed their limbs.
const TURN: f32 = 0.35;
const CROSS: f32 = 0.08;
/// A swap is undone if that leaves at most this share of the joints' displacement: for whole limbs,
/// and for their ends alone.
const RESIDUE: [f32; 3] = [0.5, 0.3, 0.3];
/// The displacement, summed over joints and in units of the body's size, that undoing a swap must save.
const MARGIN: f32 = 0.7;
/// The displacement of a joint that was not there before.
const APPEARANCE: f32 = 0.4;
/// A joint may miss the place to which it was heading by this share of its step, at no cost.
const SWERVE: f32 = 0.5;
/// The most seconds for which the estimator is overruled.
const MAX_CREDIT: f32 = 2.0;
/// The same once the shoulders have been this narrow: a person seen edge on may be turning round.
const EDGE_ON_CREDIT: f32 = 0.4;
const EDGE_ON: f32 = 0.2;

/// The displacement of some joints since the last frame, as they are named and with the names swapped.
#[derive(Clone, Copy, Default)]
struct Cost {
    named: f32,
    swapped: f32,
}

impl Cost {
    fn plus(self, other: Self) -> Self {
        Self { named: self.named + other.named, swapped: self.swapped + other.swapped }
    }

    /// What swapping from this depth outwards saves beyond the margin, if it is clearly better.
    fn gain(self, depth: usize) -> Option<f32> {
        let gain = self.named - self.swapped - MARGIN;
        (gain > 0.0 && self.swapped < RESIDUE[depth] * self.named).then_some(gain)
    }
}

/// Keeps one person's left and right in place.
#[derive(Clone, Debug, Default)]
pub(super) struct Sides {
    /// The joints of the frame before the last, and the seconds from there to the last.
    earlier: Pose,
    step: f32,
    /// For arms and legs: the seconds for which the estimator has agreed with us, less those for which it has not.
    credit: [f32; 2],
}

impl Sides {
    /// Undoes a swap in `joints`, which follow `last` by `elapsed` seconds.
    pub fn repair(
        &mut self,
        joints: &mut [Option<Point>],
        last: &Pose,
        elapsed: f32,
        size: f32,
        topology: &Topology,
    ) {
        let judged = elapsed <= TURN && size > 0.0;
        let costs = judged.then(|| self.costs(joints, last, elapsed, size, topology)).flatten();
        let mut limbs = costs.map_or([None; 2], |[arms, legs, _]| swaps([arms, legs], elapsed));
        self.earlier.clone_from(last);
        self.step = elapsed;

        let [left, right, ..] = topology.corners.map(|corner| joints[corner?]);
        let edge_on = left.zip(right).is_some_and(|(a, b)| topology.length(a - b) < EDGE_ON * size);
        let most = if edge_on { EDGE_ON_CREDIT } else { MAX_CREDIT };
        for (credit, depth) in izip!(&mut self.credit, &mut limbs) {
            // Crossed ends of limbs are the likelier mistake of ours, so they are given up sooner.
            let rate = depth.map_or(1.0, |depth| if depth == 0 { -1.0 } else { -2.0 });
            *credit = most.min(*credit + rate * elapsed);
            if *credit < 0.0 {
                (*credit, *depth) = (0.0, None);
                self.earlier.clear();
            }
        }
        let Some([.., [face, ..]]) = costs.filter(|_| limbs != [None; 2]) else { return };
        // A face is too small to show a swap by itself.
        let face = limbs[Group::Arms as usize].filter(|&depth| depth == 0 && face.swapped < face.named);
        let depths = [limbs[0], limbs[1], face];
        for (joint, node) in topology.nodes.iter().enumerate() {
            if joint < node.partner && depths[node.group as usize].is_some_and(|from| node.depth >= from) {
                joints.swap(joint, node.partner);
            }
        }
    }

    /// For each group, the cost from each depth outwards. `None` if the joints have hardly moved.
    fn costs(
        &self,
        joints: &[Option<Point>],
        last: &Pose,
        elapsed: f32,
        size: f32,
        topology: &Topology,
    ) -> Option<[[Cost; 3]; 3]> {
        let paired = || {
            let all = izip!(0.., joints, &topology.nodes).filter(|(joint, _, node)| *joint != node.partner);
            all.filter_map(|(joint, &at, node)| Some((joint, at?, node)))
        };
        let from_last =
            |at: Point, joint: usize| last[joint].map_or(APPEARANCE, |was| topology.length(at - was) / size);
        if paired().map(|(joint, at, _)| from_last(at, joint)).sum::<f32>() <= MARGIN {
            return None;
        }
        let from_heading = |at: Point, joint: usize| {
            let (was, earlier) = (last[joint]?, (*self.earlier.get(joint)?)?);
            let step = (was - earlier) * (elapsed / self.step).min(2.0);
            Some((topology.length(at - was - step) - SWERVE * topology.length(step)).max(0.0) / size)
        };
        let displacement =
            |at, joint| from_last(at, joint).min(from_heading(at, joint).unwrap_or(f32::INFINITY));
        let mut costs = [[Cost::default(); 3]; 3];
        for (joint, at, node) in paired() {
            let cost = Cost { named: displacement(at, joint), swapped: displacement(at, node.partner) };
            costs[node.group as usize][..=node.depth].iter_mut().for_each(|sum| *sum = sum.plus(cost));
        }
        Some(costs)
    }
}

/// For arms and legs, the depth from which they are swapped.
fn swaps(costs: [[Cost; 3]; 2], elapsed: f32) -> [Option<usize>; 2] {
    let deepest = if elapsed <= CROSS { 2 } else { 0 };
    let limbs = costs.map(|limb| {
        let gains = (0..=deepest).rev().filter_map(|depth| Some((depth, limb[depth].gain(depth)?)));
        gains.max_by(|a, b| a.1.total_cmp(&b.1))
    });
    let separately: f32 = limbs.iter().flatten().map(|(_, gain)| gain).sum();
    match costs[0][0].plus(costs[1][0]).gain(0) {
        Some(whole) if whole + MARGIN / 2.0 >= separately => [Some(0); 2],
        _ => limbs.map(|limb| limb.map(|(depth, _)| depth)),
    }
}
