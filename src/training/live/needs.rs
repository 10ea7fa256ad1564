//! The joints without which a label is never reported.

use itertools::Itertools;

use crate::recognizer::normalise::Bone;
use crate::skeleton::Point;
use crate::training::body::BodyParts;
use crate::training::corpus::Corpus;
use crate::training::set::TrainingSet;

/// A bone matters to a label if it strays from its rest by this share of what the label's liveliest does.
const MATTERS: f32 = 0.5;
/// A joint that a label's takes show less often than this is hidden by the gesture itself.
const SHOWN: f32 = 0.9;

/// For each label, the ends of the bones that it moves, and of the arms' bones that any label moves.
/// An unseen arm could turn one signal into another; unseen legs are the usual lot of a webcam.
pub(super) fn needs(corpus: &Corpus, set: &TrainingSet, body: &BodyParts) -> Vec<Vec<usize>> {
    let bones = &body.skeleton.bones;
    let moved = |label: usize| -> Vec<&Bone> {
        let mut strays = vec![0.0; bones.len()];
        for instance in set.instances.iter().filter(|instance| instance.label == label) {
            let sequence = &set.sequences[instance.sequence];
            for pose in sequence.within(instance.start, instance.end).map(|at| sequence.poses.frame(at)) {
                let joint = |joint: usize| Point::from_column_slice(&pose[3 * joint..][..3]);
                for (stray, bone) in strays.iter_mut().zip(bones) {
                    let seen = joint(bone.child) - bone.parent.map_or(Point::zeros(), joint);
                    *stray += (seen - Point::from(bone.rest) * bone.weight).xy().norm();
                }
            }
        }
        let most = strays.iter().copied().fold(0.0, f32::max);
        bones.iter().zip(strays).filter(|(_, stray)| *stray >= MATTERS * most).map(|(bone, _)| bone).collect()
    };
    let moved = (0..corpus.labels.len()).map(moved).collect_vec();
    let in_arm = |bone: &&&Bone| body.arms.iter().any(|arm| arm.joints.contains(&bone.child));

    let of_label = |label: usize| {
        let takes = corpus.takes.iter().filter(|take| take.label == label);
        let poses = takes.flat_map(|take| corpus.clip(take.span).poses).collect_vec();
        let shown = |&joint: &usize| {
            poses.iter().filter(|pose| pose[joint].is_some()).count() as f32 >= SHOWN * poses.len() as f32
        };
        let bones = moved[label].iter().chain(moved.iter().flatten().filter(in_arm));
        bones
            .flat_map(|bone| bone.parent.into_iter().chain([bone.child]))
            .sorted()
            .dedup()
            .filter(shown)
            .collect()
    };
    (0..corpus.labels.len()).map(of_label).collect()
}
