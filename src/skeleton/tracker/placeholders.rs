//! Hidden joints that a pose estimator puts at a fixed point, whatever confidence it gives them.
//!
//! The usual points, 0 and -1, are dropped as frames are read. These rules find any other.

use itertools::izip;

use super::topology::Topology;
use crate::skeleton::Point;
use crate::skeleton::point::bounds;

/// A step of this many times the body's size, from one frame to the next, is a jump.
const JUMP: f32 = 0.5;
/// No joint is so many times the body's size from its parent, however the body is foreshortened.
const STRAY: f32 = 8.0;

/// Removes the placeholders that one frame gives away, by being piled up.
pub(super) fn remove(joints: &mut [Option<Point>], topology: &Topology) {
    for (place, &hinge) in topology.hinges.iter().enumerate() {
        let Some(at) = joints[hinge] else { continue };
        let others = topology.hinges[place + 1..].iter().filter(|&&other| joints[other] == Some(at)).count();
        // Two joints can meet, as wrists do, but not far from the rest of the body.
        if others > 1 || (others == 1 && is_outlier(at, joints, topology)) {
            remove_at(at, joints);
        }
    }
}

/// Removes the joints that are so far off that they would spoil matching. Returns whether there were any.
pub(super) fn remove_strays(joints: &mut [Option<Point>], size: f32, topology: &Topology) -> bool {
    let stray = izip!(&*joints, &topology.nodes).find_map(|(&at, node)| {
        (size > 0.0 && topology.exceeds(at? - joints[node.parent?]?, STRAY * size)).then_some(at?)
    });
    stray.inspect(|&at| remove_at(at, joints)).is_some()
}

fn is_outlier(at: Point, joints: &[Option<Point>], topology: &Topology) -> bool {
    bounds(joints.iter().flatten().filter(|&&other| other != at)).is_some_and(|(low, high)| {
        topology.length(at - at.sup(&low).inf(&high)) > topology.length(high - low) / 2.0
    })
}

fn remove_at(at: Point, joints: &mut [Option<Point>]) {
    joints.iter_mut().filter(|joint| **joint == Some(at)).for_each(|joint| *joint = None);
}

/// Finds the placeholder of a single joint: a point to which it jumps, or which is well out of its
/// parent's reach, and where it then stays to the last digit while its parent moves.
#[derive(Clone, Debug, Default)]
pub(super) struct Placeholder {
    /// For each joint, the suspect point at which it is.
    suspects: Vec<Option<Point>>,
    known: Option<Point>,
}

impl Placeholder {
    /// Removes it from a person's `joints`, which follow `last`. Returns whether any were there.
    pub fn remove(
        &mut self,
        joints: &mut [Option<Point>],
        last: &[Option<Point>],
        size: f32,
        topology: &Topology,
    ) -> bool {
        self.suspects.resize(joints.len(), None);
        for (joint, suspect, node) in izip!(0.., &mut self.suspects, &topology.nodes) {
            let (Some(at), Some(parent)) = (joints[joint], node.parent) else { continue };
            let beyond = |from: Option<Point>, limit: f32| {
                from.is_some_and(|from| topology.exceeds(at - from, limit * size))
            };
            if *suspect != Some(at) {
                *suspect =
                    (beyond(last[joint], JUMP) || beyond(joints[parent], 1.5 * node.reach)).then_some(at);
            } else if joints[parent].zip(last[parent]).is_some_and(|(now, before)| now != before) {
                self.known = Some(at);
            }
        }
        let found = self.known.filter(|&known| joints.contains(&Some(known)));
        found.inspect(|&known| remove_at(known, joints)).is_some()
    }
}
