//! Zhang et al.'s reference body: which joints count, and how long their bones are.

use itertools::Itertools;

use crate::recognizer::Align;
use crate::recognizer::clips::bones::{BoneChain, Link};
use crate::skeleton::{Dims, Pose, bones, is_face_detail};
use crate::training::corpus::Corpus;
use crate::training::error::TrainError;
use crate::training::quantile::median;

/// A joint counts if every class has it in this share of its frames.
const PRESENCE: f64 = 0.5;
/// About so many frames give the bones' lengths.
const MEASURED: usize = 20_000;

/// Gives each bone its median length in the takes, in units of the longest chain of bones.
pub(super) fn chain(corpus: &Corpus, align: Align) -> Result<BoneChain, TrainError> {
    let poses: Vec<&Pose> = corpus.takes.iter().flat_map(|take| corpus.clip(take.span).poses).collect();
    let measured = || poses.iter().step_by(poses.len() / MEASURED + 1);
    let joints = dependable_joints(corpus)?;
    let names: Vec<String> = joints.iter().map(|&joint| corpus.rig.joints[joint].clone()).collect();
    let bones = bones(&names);

    let (mut links, mut reaches) = (Vec::<Link>::new(), Vec::new());
    for &(parent, child) in &bones {
        let (from, joint) = (joints[parent], joints[child]);
        let lengths = measured().filter_map(|pose| Some((pose[joint]? - pose[from]?).norm()));
        let length = median(lengths.filter(|length| length.is_finite())).unwrap_or(0.0);
        let after = links.iter().position(|link| link.joint == from);
        reaches.push(length + after.map_or(0.0, |link| reaches[link]));
        links.push(Link { joint, from: Some(from), after, length: Some(length) });
    }
    let root = bones.first().map(|&(parent, _)| joints[parent]);
    for &joint in &joints {
        if Some(joint) != root && links.iter().all(|link| link.joint != joint) {
            links.push(Link { joint, from: root, after: None, length: None });
        }
    }

    let size = reaches.into_iter().reduce(f32::max).or_else(|| corpus.extent());
    let scale = size.map(f32::recip).filter(|scale| scale.is_finite()).unwrap_or(1.0);
    links.iter_mut().filter_map(|link| link.length.as_mut()).for_each(|length| *length *= scale);
    let hips = if align == Align::Hips { Some(hips(corpus)?) } else { None };
    Ok(BoneChain { dims: corpus.rig.dims, links, hips, scale })
}

/// The joints that no class mostly lacks, without the details of the face unless they are all there is.
fn dependable_joints(corpus: &Corpus) -> Result<Vec<usize>, TrainError> {
    let names = &corpus.rig.joints;
    let mut seen = vec![(0_usize, vec![0_usize; names.len()]); corpus.labels.len()];
    for take in &corpus.takes {
        let (frames, counts) = &mut seen[take.label];
        for pose in corpus.clip(take.span).poses.iter().filter(|pose| pose.iter().any(Option::is_some)) {
            *frames += 1;
            counts.iter_mut().zip(pose).for_each(|(count, joint)| *count += usize::from(joint.is_some()));
        }
    }
    let present =
        |&joint: &usize| seen.iter().all(|(all, counts)| counts[joint] as f64 >= PRESENCE * *all as f64);
    let lacking = (0..names.len()).filter(|joint| !present(joint)).map(|joint| &names[joint]).join(", ");
    if !lacking.is_empty() {
        log::warn!("left out, because a label lacks them in over half of its frames: {lacking}");
    }
    let (face, body): (Vec<_>, Vec<_>) =
        (0..names.len()).filter(present).partition(|&joint| is_face_detail(&names[joint]));
    [body, face]
        .into_iter()
        .find(|joints| !joints.is_empty())
        .ok_or_else(|| TrainError::Data("no joint is present in half of the frames of every label".into()))
}

fn hips(corpus: &Corpus) -> Result<(usize, usize), TrainError> {
    let refuse = |why: &str| TrainError::Settings(format!("aligning the hips needs {why}"));
    if corpus.rig.dims == Dims::Two {
        return Err(refuse("3D joints, and these are 2D"));
    }
    let hips = corpus.rig.index("left_hip").zip(corpus.rig.index("right_hip"));
    hips.ok_or_else(|| refuse("left_hip and right_hip, which the takes lack"))
}
