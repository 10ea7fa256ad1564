//! Fills the gaps of a clip, whose later frames are known too.

use itertools::Itertools;

use crate::skeleton::Pose;

/// Interpolates each joint between sightings that are at most `longest` seconds apart.
/// With no such limit, its first and last sightings are extended to the clip's ends.
pub(super) fn fill_gaps(times: &[f64], poses: &mut [Pose], longest: f64) {
    for joint in 0..poses.first().map_or(0, Vec::len) {
        let seen = poses.iter().enumerate().filter_map(|(at, pose)| Some((at, pose[joint]?))).collect_vec();
        for (frame, pose) in poses.iter_mut().enumerate().filter(|(_, pose)| pose[joint].is_none()) {
            let (before, after) = seen.split_at(seen.partition_point(|&(at, _)| at < frame));
            pose[joint] = match (before.last(), after.first()) {
                (Some(&(a, from)), Some(&(b, to))) if times[b] > times[a] => {
                    let gap = times[b] - times[a];
                    (gap <= longest).then(|| from.lerp(&to, ((times[frame] - times[a]) / gap) as f32))
                }
                (before, after) => before.or(after).filter(|_| longest.is_infinite()).map(|seen| seen.1),
            };
        }
    }
}
