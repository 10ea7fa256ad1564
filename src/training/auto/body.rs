//! The standard body of a corpus, and its parts.

use nalgebra::DMatrix;

use crate::geometry::dense::{Eigen, centre_columns, outer, view};
use crate::recognizer::auto::figure::{Bone, Build};
use crate::recognizer::auto::linear::Linear;
use crate::skeleton::{Dims, Layout, Layouts, Point, Pose, bones, is_trunk, mirror_partners, parents};
use crate::training::quantile::median;
use crate::training::{Corpus, TrainError};

/// How many poses the body is measured on.
const POSES: usize = 3000;
/// The longest way from the pelvis to a hand, in arm's lengths.
const REACH: f32 = 2.3;
/// The share of their length with which hands and feet are drawn.
const TIPS: f32 = 0.4;
/// Travel counts as the way gone in so many seconds.
const TRAVEL: f64 = 0.25;

/// A shoulder, and the joints that hang from it.
pub(super) struct Arm {
    pub shoulder: usize,
    pub joints: Vec<usize>,
}

/// What training needs to know of a rig.
pub(super) struct Body {
    pub build: Build,
    /// Left and right, if the rig has them.
    pub arms: Vec<Arm>,
    partners: Vec<usize>,
}

/// The joints whose principal components one Hankel matrix is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Whole,
    /// One arm, from its shoulder.
    Arm(usize),
    Arms,
    /// All but the arms, and the travel.
    Stance,
}

impl Body {
    pub fn of(corpus: &Corpus, turn: bool) -> Result<Self, TrainError> {
        let names = &corpus.rig.joints;
        let each = POSES.div_ceil(corpus.takes.len().max(1));
        let poses: Vec<&Pose> = (corpus.takes.iter().map(|take| corpus.clip(take.span).poses))
            .flat_map(|poses| poses.iter().step_by(poses.len().div_ceil(each).max(1)))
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
        let mut build = Build {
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
        };
        size_bones(&mut build, &poses)?;

        let arm = |side: &str| {
            let shoulder = corpus.rig.index(&format!("{side}_shoulder"))?;
            let hangs = |&joint: &usize| {
                lineage(joint).find(|&above| is_trunk(&names[above])) == Some(shoulder) && joint != shoulder
            };
            let joints: Vec<usize> =
                (0..names.len()).filter(hangs).filter(|&joint| names[joint].starts_with(side)).collect();
            (!joints.is_empty()).then_some(Arm { shoulder, joints })
        };
        let arms = ["left", "right"].into_iter().filter_map(arm).collect();
        Ok(Self { build, arms, partners: mirror_partners(names) })
    }

    /// The figure that a mirror shows.
    pub fn mirror(&self, figure: &[f32]) -> Vec<f32> {
        let partners = self.partners.iter().copied().chain([self.build.joints]);
        partners
            .flat_map(|joint| [-figure[3 * joint], figure[3 * joint + 1], figure[3 * joint + 2]])
            .collect()
    }

    /// The coordinates of a part, as rows that multiply a figure.
    fn selection(&self, part: Part) -> DMatrix<f64> {
        let in_arm = |joint: &usize| self.arms.iter().any(|arm| arm.joints.contains(joint));
        let of_arm =
            |arm: &Arm| arm.joints.iter().map(|&joint| (joint, Some(arm.shoulder))).collect::<Vec<_>>();
        let points: Vec<(usize, Option<usize>)> = match part {
            Part::Arm(side) => of_arm(&self.arms[side]),
            Part::Arms => self.arms.iter().flat_map(of_arm).collect(),
            _ => (0..=self.build.joints)
                .filter(|joint| part == Part::Whole || !in_arm(joint))
                .map(|joint| (joint, None))
                .collect(),
        };
        let mut rows = DMatrix::zeros(3 * points.len(), self.build.width());
        for (row, (joint, origin)) in points.into_iter().enumerate() {
            for axis in 0..3 {
                rows[(3 * row + axis, 3 * joint + axis)] =
                    if joint == self.build.joints { TRAVEL } else { 1.0 };
                origin.inspect(|origin| rows[(3 * row + axis, 3 * origin + axis)] = -1.0);
            }
        }
        rows
    }

    /// The map from a figure to so many principal components of each part, one part after another.
    pub fn lens(&self, figures: &[&[f32]], parts: &[(Part, usize)]) -> Result<Linear, TrainError> {
        // Mirror images keep a direction in which only the other side was seen to move.
        let mirrored = figures.iter().step_by(3).flat_map(|figure| self.mirror(figure));
        let numbers: Vec<f64> = figures.concat().into_iter().chain(mirrored).map(f64::from).collect();
        let mut spread = DMatrix::from_vec(self.build.width(), numbers.len() / self.build.width(), numbers);
        let centre = centre_columns(&mut spread);
        let covariance = outer(view(&spread));

        let mut lens = Linear::default();
        for &(part, count) in parts {
            let selection = self.selection(part);
            let eigen = Eigen::new(&(&selection * &covariance * selection.transpose()))?;
            let axes = eigen.vectors.transpose() * selection;
            for rank in 0..count {
                match axes.nrows().checked_sub(rank + 1) {
                    Some(row) => lens.push_centred(axes.row(row).iter().copied(), centre.as_slice()),
                    None => lens.push_centred(std::iter::repeat_n(0.0, centre.len()), centre.as_slice()),
                }
            }
        }
        Ok(lens)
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
fn size_bones(build: &mut Build, poses: &[&Pose]) -> Result<(), TrainError> {
    // Each pose is first scaled by its own size, as recordings may differ in unit and distance.
    let measure = |bone: Point| build.measure(bone);
    let rough: Vec<f32> = build
        .bones
        .iter()
        .map(|bone| {
            median(poses.iter().filter_map(|pose| build.bone_in(bone, pose)).map(measure)).unwrap_or(0.0)
        })
        .collect();
    let size = |pose: &Pose| {
        let seen = build
            .bones
            .iter()
            .zip(&rough)
            .filter_map(|(bone, usual)| Some((measure(build.bone_in(bone, pose)?), usual)));
        let (sum, usual) = seen.fold((0.0, 0.0), |sums, (length, usual)| (sums.0 + length, sums.1 + usual));
        sum / usual
    };
    let sized: Vec<(&Pose, f32)> =
        poses.iter().map(|&pose| (pose, size(pose))).filter(|(_, size)| size.is_normal()).collect();
    let usual: Vec<(f32, Point)> = (build.bones.iter())
        .map(|bone| {
            let seen = || sized.iter().filter_map(|(pose, size)| Some(build.bone_in(bone, pose)? / *size));
            let middle = |of: &dyn Fn(Point) -> f32| median(seen().map(of)).unwrap_or(0.0);
            (middle(&measure), Point::from_fn(|axis, _| middle(&|bone| bone[axis])))
        })
        .collect();

    let mut reach = vec![0f32; build.joints];
    for (bone, (length, _)) in build.bones.iter().zip(&usual) {
        reach[bone.child] = bone.parent.map_or(0.0, |parent| reach[parent]) + length * bone.weight;
    }
    let arm = reach.into_iter().fold(0.0, f32::max) / REACH;
    if !arm.is_normal() {
        return Err(TrainError::Data("the joints of the takes all lie in one place".into()));
    }
    for (bone, (length, rest)) in build.bones.iter_mut().zip(usual) {
        (bone.length, bone.rest) = (length / arm, (rest / arm).into());
    }
    Ok(())
}
