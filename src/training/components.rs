//! Fits the projection: principal components of the body and its limbs, the path, and the joints themselves.

use std::ops::Range;

use itertools::Itertools;
use nalgebra::DMatrix;

use super::body::{BodyParts, Limb};
use super::error::TrainError;
use super::quantile::median;
use super::recipe::{Part, Recipe};
use super::sampling::spread;
use super::set::{Sequence, Target, TrainingSet};
use crate::geometry::dense::{Eigen, centre_columns, outer, view};
use crate::geometry::fixed_rank::Metric;
use crate::recognizer::affine::Affine;
use crate::recognizer::features::log_gram::Columns;
use crate::recognizer::projection::{Embedding, PathFilter, ticks};
use crate::recognizer::{Method, Settings};
use crate::skeleton::{Point, Rig, is_face_detail};

/// The principal components that are kept of each part. The first `POSTURE` of the whole make the state.
const OF_WHOLE: usize = 20;
const POSTURE: usize = 16;
const OF_ARMS: usize = 10;
const OF_ARM: usize = 6;
const OF_FINGER: usize = 4;
const OF_STANCE: usize = 9;
/// How many poses they are found from, and how many of those there are for each of everyday life.
const POSES: usize = 5000;
const EVERYDAY: usize = 4;
/// No label's path usually goes further than this many of its units.
const PATH_REACH: f32 = 2.0;
const ROWS: usize = 4;
/// The weight of a change against a position in a Hankel column.
const CHANGE: f32 = 2.0;

/// Where each part lies among an [`Embedding`]'s components.
pub(super) struct Components {
    pub whole: Range<usize>,
    /// Both arms, or the whole if there are none.
    pub together: Range<usize>,
    /// Each arm from its shoulder or each finger from its knuckle, and all that is no arm.
    pub limbs: Vec<Range<usize>>,
    pub path: Option<Range<usize>>,
    /// The coordinates of the joints, for the papers' own features. Under a Hankel method they are
    /// measured from the root, which is left out.
    pub joints: Range<usize>,
    /// How shapes of those joints are compared.
    pub metric: Metric,
}

/// The Hankel columns of a part, of at most `most_height` rows. The user's settings come before `sigma`.
pub(super) fn hankel_columns(
    part: &Range<usize>,
    most_height: usize,
    lag: f64,
    sigma: f64,
    settings: &Settings,
    rate: f64,
) -> Columns {
    let rows = block_rows(settings);
    let components = part.start..part.end.min(part.start + (most_height - 1) / rows);
    Columns {
        components,
        rows,
        lag: ticks(lag, rate),
        change: CHANGE,
        sigma: settings.sigma.unwrap_or(sigma) as f32,
    }
}

/// The block rows of the default recogniser.
pub(super) fn block_rows(settings: &Settings) -> usize {
    settings.rows.unwrap_or(ROWS)
}

/// The embedding of a training set, and its parts. `everyday` motion gets a share of the principal axes.
pub(super) fn fit(
    rig: &Rig,
    body: &BodyParts,
    set: &TrainingSet,
    everyday: &[Sequence],
    settings: &Settings,
    recipe: Recipe,
) -> Result<(Embedding, Components), TrainError> {
    let (skeleton, rate) = (&body.skeleton, set.rate);
    let (width, path) = (PathFilter::width(skeleton), skeleton.joints + 1);
    let paths_of = |sequence: &Sequence| {
        let mut filter = PathFilter::new(skeleton, rate);
        sequence
            .poses
            .frames()
            .map(|pose| *filter.push(pose).last_chunk::<3>().unwrap_or(&[0.0; 3]))
            .collect_vec()
    };
    let paths = set.sequences.iter().chain(everyday).map(paths_of).collect_vec();
    let scale = if recipe.uses(Part::Path) { f64::from(path_unit(set, &paths)).recip() } else { 0.0 };

    let known = |sequences: &[Sequence], paths: &[Vec<[f32; 3]>], most: usize| {
        let places = sequences.iter().enumerate().flat_map(|(index, sequence)| {
            sequence.targets.iter().positions(|&target| target != Target::Unknown).map(move |at| (index, at))
        });
        let extended =
            |&(index, at): &(usize, usize)| [sequences[index].poses.frame(at), &paths[index][at]].concat();
        spread(&places.collect_vec(), most).map(extended).collect_vec()
    };
    let mut poses = known(&set.sequences, &paths, POSES);
    poses.extend(known(everyday, &paths[set.sequences.len()..], poses.len() / EVERYDAY));
    // Mirror images keep a direction in which only the other side was seen to move.
    let mirrored = poses.iter().step_by(3).flat_map(|pose| body.mirror(pose));
    let numbers: Vec<f64> = poses.concat().into_iter().chain(mirrored).map(f64::from).collect();
    let mut deviations = DMatrix::from_vec(width, numbers.len() / width, numbers);
    let centre = centre_columns(&mut deviations);
    let covariance = outer(view(&deviations));

    // The coordinates of some points, each from its own origin, as rows that multiply a pose.
    let selection = |points: &[(usize, Option<usize>)], axes: usize| {
        let mut rows = DMatrix::zeros(axes * points.len(), width);
        for ((row, &(joint, origin)), axis) in points.iter().enumerate().cartesian_product(0..axes) {
            rows[(axes * row + axis, 3 * joint + axis)] = if joint == path { scale } else { 1.0 };
            origin.inspect(|origin| rows[(axes * row + axis, 3 * origin + axis)] = -1.0);
        }
        rows
    };
    let principal = |points: &[(usize, Option<usize>)], count: usize| {
        let selection = selection(points, if skeleton.rigid { 3 } else { 2 });
        let eigen = Eigen::new(&(&selection * &covariance * selection.transpose()))?;
        let axes = eigen.vectors.transpose() * selection;
        Ok::<_, TrainError>(axes.select_rows(&(0..axes.nrows()).rev().take(count).collect_vec()))
    };
    let mut projection = Affine::default();
    let mut append = |rows: DMatrix<f64>, centre: &[f64]| {
        rows.row_iter().for_each(|row| projection.push_centred(row.iter().copied(), centre));
        projection.outputs() - rows.nrows()..projection.outputs()
    };

    let (centre, axes) = (centre.as_slice(), if skeleton.rigid { 3 } else { 2 });
    let all = (0..skeleton.joints).chain([path]).map(|joint| (joint, None)).collect_vec();
    let whole = append(principal(&all, OF_WHOLE)?, centre);
    let (mut together, mut limbs) = (0..OF_ARMS.min(whole.end), Vec::new());
    if settings.method == Method::Auto {
        let of_limb = |limb: &Limb| limb.joints.iter().map(|&joint| (joint, Some(limb.root))).collect_vec();
        let arms = body.arms.iter().map(of_limb).collect_vec();
        if !arms.is_empty() {
            together = append(principal(&arms.concat(), OF_ARMS)?, centre);
        }
        for arm in &arms {
            limbs.push(append(principal(arm, OF_ARM)?, centre));
        }
        for finger in body.fingers.iter().filter(|_| arms.is_empty()) {
            limbs.push(append(principal(&of_limb(finger), OF_FINGER)?, centre));
        }
        let in_arm = |joint: usize| arms.iter().flatten().any(|point| point.0 == joint);
        let stance = all.iter().copied().filter(|&(joint, _)| !in_arm(joint) && joint != path).collect_vec();
        limbs.push(append(principal(&stance, OF_STANCE)?, centre));
    }
    let of_path = recipe.uses(Part::Path).then(|| append(selection(&[(path, None)], axes), &[]));

    let hankel = matches!(settings.method, Method::Jbld | Method::Airm | Method::Lerm | Method::Kldm);
    let is_tip = |joint: usize| skeleton.bones.iter().any(|bone| bone.child == joint && bone.weight < 1.0);
    let main = (0..skeleton.joints)
        .filter(|&joint| !is_face_detail(&rig.joints[joint]) && (hankel || !is_tip(joint)));
    let main =
        Some(main.collect_vec()).filter(|main| main.len() > 2).unwrap_or((0..skeleton.joints).collect());
    let points = match hankel {
        true if main.len() == 1 => vec![(path, None)],
        true => main[1..].iter().map(|&joint| (joint, Some(main[0]))).collect(),
        false => main.iter().map(|&joint| (joint, None)).collect_vec(),
    };
    let joints = append(selection(&points, axes), &[]);

    let embedding =
        Embedding { rate, skeleton: skeleton.clone(), projection, posture: POSTURE.min(whole.end) };
    let metric = if skeleton.rigid { Metric::Shape3 } else { Metric::Rotation2 };
    Ok((embedding, Components { whole, together, limbs, path: of_path, joints, metric }))
}

/// The unit of the path: the body's own, or as far as the label that travels most usually goes.
/// A hand goes many times its own length, which would drown its posture.
fn path_unit(set: &TrainingSet, paths: &[Vec<[f32; 3]>]) -> f32 {
    let usual = |label: usize| {
        median(set.of_label(label).map(|instance| {
            let during = &paths[instance.sequence]
                [set.sequences[instance.sequence].within(instance.start, instance.end)];
            during.iter().map(|&path| Point::from(path).norm()).fold(0.0, f32::max)
        }))
    };
    ((0..set.durations.len()).filter_map(usual).fold(0.0, f32::max) / PATH_REACH).max(1.0)
}
