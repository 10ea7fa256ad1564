//! The reference skeleton of a corpus, and its limbs.

use super::corpus::Corpus;
use super::error::TrainError;
use super::quantile::median;
use super::sampling::spread;
use crate::recognizer::normalise::{Bone, REACH, ReferenceSkeleton};
use crate::skeleton::{Dims, Layout, Layouts, Point, Pose, bones, is_trunk, mirror_partners, parents};

/// How many poses the body is measured on.
const POSES: usize = 3000;
/// The share of their length that hands and feet count with.
const TIPS: f32 = 0.4;
/// The most fingers that are limbs of their own.
const FINGERS: usize = 10;
/// A limit on speed that only a tracker's fault reaches, in units a second. A hand covers many of its own lengths.
const TOP_SPEED: f32 = 60.0;

/// A shoulder or a knuckle, and the joints that hang from it.
pub(super) struct Limb {
    pub root: usize,
    pub joints: Vec<usize>,
}

/// What training needs to know of a rig.
pub(super) struct BodyParts {
    pub skeleton: ReferenceSkeleton,
    /// Left and right, if the rig has them.
    pub arms: Vec<Limb>,
    /// Those of a hand.
    pub fingers: Vec<Limb>,
    partners: Vec<usize>,
}

impl BodyParts {
    pub fn of(corpus: &Corpus, turn: bool) -> Result<Self, TrainError> {
        let names = &corpus.rig.joints;
        let each = POSES.div_ceil(corpus.takes.len().max(1));
        let poses: Vec<&Pose> = (corpus.takes.iter().map(|take| corpus.clip(take.span).poses))
            .flat_map(|poses| spread(poses, each))
            .collect();

        let parents = parents(names);
        let roots: Vec<usize> = (0..names.len()).filter(|&joint| parents[joint].is_none()).collect();
        let pair = |part: &str| {
            corpus.rig.index(&format!("left_{part}")).zip(corpus.rig.index(&format!("right_{part}")))
        };
        let across: Vec<_> = ["shoulder", "hip"].into_iter().filter_map(pair).collect();
        let lineage = |joint: usize| std::iter::successors(Some(joint), |&joint| parents[joint]);
        let bone = |parent: Option<usize>, child: usize| {
            let tip = parent.is_some_and(|parent| {
                lineage(parent)
                    .any(|above| ["_wrist", "_ankle"].iter().any(|end| names[above].ends_with(end)))
            });
            let has_arms = names.iter().any(|name| name.ends_with("_elbow"));
            Bone {
                parent,
                child,
                length: 1.0,
                weight: if tip && has_arms { TIPS } else { 1.0 },
                rest: [0.0; 3],
            }
        };
        let loose = roots.iter().filter(|_| roots.len() > 1).map(|&root| bone(None, root));
        // A sensor that guesses depth also guesses hips that it does not see.
        let guessed = guesses_depth(names);
        let rigid = corpus.rig.dims == Dims::Three && !guessed;
        let mut skeleton = ReferenceSkeleton {
            joints: names.len(),
            bones: loose
                .chain(bones(names).into_iter().map(|(parent, child)| bone(Some(parent), child)))
                .collect(),
            anchors: match across.is_empty() {
                true => roots,
                false => across
                    .iter()
                    .take(if guessed { 1 } else { 2 })
                    .flat_map(|&(left, right)| [left, right])
                    .collect(),
            },
            across: if rigid && turn { across } else { Vec::new() },
            rigid,
            top_speed: TOP_SPEED,
            fixed_size: None,
        };
        match skeleton.bones.is_empty() {
            true => skeleton.fixed_size = Some(corpus.extent().ok_or_else(motionless)? / REACH),
            false => size_bones(&mut skeleton, &poses)?,
        }

        let arm = |side: &str| {
            let shoulder = corpus.rig.index(&format!("{side}_shoulder"))?;
            let hangs = |&joint: &usize| {
                lineage(joint).find(|&above| is_trunk(&names[above])) == Some(shoulder) && joint != shoulder
            };
            let joints: Vec<usize> =
                (0..names.len()).filter(hangs).filter(|&joint| names[joint].starts_with(side)).collect();
            (!joints.is_empty()).then_some(Limb { root: shoulder, joints })
        };
        let arms = ["left", "right"].into_iter().filter_map(arm).collect();
        let finger = |root: usize| {
            let joints = (0..names.len())
                .filter(|&joint| lineage(joint).skip(1).any(|above| above == root))
                .collect::<Vec<_>>();
            (names[root].ends_with("_mcp") && !joints.is_empty()).then_some(Limb { root, joints })
        };
        let fingers = (0..names.len()).filter_map(finger).take(FINGERS).collect();
        Ok(Self { skeleton, arms, fingers, partners: mirror_partners(names) })
    }

    /// The mirror image of a normalised pose, and of any points that follow it.
    pub fn mirror(&self, pose: &[f32]) -> Vec<f32> {
        let partners = self.partners.iter().copied().chain(self.partners.len()..pose.len() / 3);
        partners.flat_map(|joint| [-pose[3 * joint], pose[3 * joint + 1], pose[3 * joint + 2]]).collect()
    }
}

/// Whether these joints come from a sensor that only guesses depth, from a picture.
fn guesses_depth(joints: &[String]) -> bool {
    let has =
        |layout: &Layout, joint: &str| layout.index(joint).is_some() || ["neck", "pelvis"].contains(&joint);
    let layouts = Layouts::default();
    let mut sources =
        layouts.iter().filter(|layout| joints.iter().all(|joint| has(layout, joint))).peekable();
    sources.peek().is_some() && sources.all(|layout| layout.guesses_depth())
}

/// Gives each bone its usual length and direction, in arm's lengths.
fn size_bones(skeleton: &mut ReferenceSkeleton, poses: &[&Pose]) -> Result<(), TrainError> {
    // Each pose is first scaled by its own size, as recordings may differ in unit and distance.
    let measure = |bone: Point| skeleton.measure(bone);
    let rough: Vec<f32> = skeleton
        .bones
        .iter()
        .map(|bone| {
            median(poses.iter().filter_map(|pose| skeleton.bone_in(bone, pose)).map(measure)).unwrap_or(0.0)
        })
        .collect();
    let size = |pose: &Pose| {
        let seen = skeleton
            .bones
            .iter()
            .zip(&rough)
            .filter_map(|(bone, usual)| Some((measure(skeleton.bone_in(bone, pose)?), usual)));
        let (sum, usual) = seen.fold((0.0, 0.0), |sums, (length, usual)| (sums.0 + length, sums.1 + usual));
        sum / usual
    };
    let sized: Vec<(&Pose, f32)> =
        poses.iter().map(|&pose| (pose, size(pose))).filter(|(_, size)| size.is_normal()).collect();
    let usual: Vec<(f32, Point)> = (skeleton.bones.iter())
        .map(|bone| {
            let seen = || sized.iter().filter_map(|(pose, size)| Some(skeleton.bone_in(bone, pose)? / *size));
            let middle = |of: &dyn Fn(Point) -> f32| median(seen().map(of)).unwrap_or(0.0);
            (middle(&measure), Point::from_fn(|axis, _| middle(&|bone| bone[axis])))
        })
        .collect();

    let mut reach = vec![0f32; skeleton.joints];
    for (bone, (length, _)) in skeleton.bones.iter().zip(&usual) {
        reach[bone.child] = bone.parent.map_or(0.0, |parent| reach[parent]) + length * bone.weight;
    }
    let arm = reach.into_iter().fold(0.0, f32::max) / REACH;
    if !arm.is_normal() {
        return Err(motionless());
    }
    for (bone, (length, rest)) in skeleton.bones.iter_mut().zip(usual) {
        (bone.length, bone.rest) = (length / arm, (rest / arm).into());
    }
    Ok(())
}

fn motionless() -> TrainError {
    TrainError::Data("the joints of the takes all lie in one place".into())
}
