//! From the joints that a sensor has to those that a model wants.

use nalgebra::Matrix3;

use super::anatomy::{mirror_name, side_and_part, with_side};
use super::camera::believed;
use super::{Body, Camera, Dims, Layout, Point, Pose, Rig};

/// Why a model cannot run on a layout.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MappingError {
    /// The model is 3D and the frames are 2D.
    #[error("the model needs 3D joints, and these {layout} frames are 2D{}", also_lacking(.missing))]
    Depth {
        /// The layout's name.
        layout: String,
        /// The joints that it lacks as well.
        missing: Vec<String>,
    },
    /// Some joints are neither in the layout nor derivable from it.
    #[error("the model needs joints that layout {layout} lacks: {}", .missing.join(", "))]
    Joints {
        /// The layout's name.
        layout: String,
        /// The joints.
        missing: Vec<String>,
    },
}

fn also_lacking(missing: &[String]) -> String {
    if missing.is_empty() { String::new() } else { format!(" and lack {}", missing.join(", ")) }
}

/// Turns bodies of one layout into poses of one rig.
#[derive(Clone, Debug)]
pub struct Mapping {
    /// For each joint of the rig, the layout's joints of which it is a weighted sum.
    sources: Vec<Vec<(usize, f32)>>,
    transform: Matrix3<f32>,
    confidence_needed: f32,
}

impl Mapping {
    /// Matches joints by name, and derives from near equivalents those that the layout lacks or
    /// places elsewhere. A 2D rig sees 3D frames from the camera's side, without their depth.
    pub fn new(layout: &Layout, dims: Dims, camera: &Camera, rig: &Rig) -> Result<Self, MappingError> {
        let (wanted, given) = (Family::of(&rig.joints), Family::of(layout.joints()));
        let find =
            |name: &str| if camera.mirror { layout.index(&mirror_name(name)) } else { layout.index(name) };
        let (mut sources, mut missing) = (Vec::new(), Vec::new());
        for joint in &rig.joints {
            let resolve = |blend: Blend| -> Option<Vec<_>> {
                blend.iter().map(|(name, weight)| Some((find(name)?, *weight))).collect()
            };
            match blends(joint, wanted, given).into_iter().find_map(resolve) {
                Some(source) => sources.push(source),
                None => missing.push(joint.clone()),
            }
        }
        if rig.dims > dims {
            return Err(MappingError::Depth { layout: layout.name().to_owned(), missing });
        }
        if !missing.is_empty() {
            return Err(MappingError::Joints { layout: layout.name().to_owned(), missing });
        }
        let mut transform = camera.to_pose(layout);
        if rig.dims == Dims::Two {
            transform.row_mut(2).fill(0.0);
        }
        Ok(Self { sources, transform, confidence_needed: camera.confidence_needed(layout) })
    }

    /// Replaces `pose` by the body's. A joint is missing if one that it comes from is missing or doubtful.
    pub fn apply(&self, body: &Body, pose: &mut Pose) {
        self.blend(|joint| believed(body.joints.get(joint)?, self.confidence_needed), pose);
    }

    /// Replaces `pose` by that of the body whose joints, in the layout's order, `position` gives.
    pub(super) fn blend(&self, position: impl Fn(usize) -> Option<Point>, pose: &mut Pose) {
        let blend = |source: &Vec<(usize, f32)>| {
            let mut sum = Point::zeros();
            for &(joint, weight) in source {
                sum += position(joint)? * weight;
            }
            Some(self.transform * sum)
        };
        pose.clear();
        pose.extend(self.sources.iter().map(blend));
    }
}

/// Skeletons that give one name to different places on the trunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    KinectV1,
    KinectV2,
    Azure,
    /// No spine but a head, with the neck above the shoulders.
    Halpe,
    /// Neither spine nor head. Neck and pelvis, if any, lie between the shoulders and the hips.
    Coco,
}

impl Family {
    fn of(joints: &[String]) -> Self {
        let marks = [
            ("spine_shoulder", Self::KinectV2),
            ("spine_chest", Self::Azure),
            ("spine_navel", Self::Azure),
            ("spine", Self::KinectV1),
            ("head", Self::Halpe),
        ];
        let found = marks.into_iter().find(|(mark, _)| joints.iter().any(|joint| joint == mark));
        found.map_or(Self::Coco, |(_, family)| family)
    }

    fn has_spine(self) -> bool {
        matches!(self, Self::KinectV1 | Self::KinectV2 | Self::Azure)
    }
}

/// Named joints and their weights, which sum to one.
type Blend = Vec<(String, f32)>;

/// The ways to get a joint of the family `wanted` from a layout of the family `given`, best first.
fn blends(joint: &str, wanted: Family, given: Family) -> Vec<Blend> {
    use Family::{Coco, KinectV1, KinectV2};
    let (side, part) = side_and_part(joint);
    let mix = |terms: &[(&str, f32)]| -> Blend {
        terms.iter().map(|&(name, weight)| (with_side(side, name), weight)).collect()
    };
    let one = |name: &str| mix(&[(name, 1.0)]);
    let between = |a: &str, b: &str| mix(&[(a, 0.5), (b, 0.5)]);
    let shoulders = || between("left_shoulder", "right_shoulder");
    let hips = || between("left_hip", "right_hip");
    // The point at this share of the way from the hips to the shoulders.
    let trunk = |up: f32| {
        let (high, low) = (up / 2.0, (1.0 - up) / 2.0);
        mix(&[("left_shoulder", high), ("right_shoulder", high), ("left_hip", low), ("right_hip", low)])
    };

    let elsewhere = match (joint, wanted, given) {
        _ if wanted == given => None,
        ("neck", Coco, _) => Some(shoulders()),
        ("neck", KinectV1, KinectV2) => Some(one("spine_shoulder")),
        ("neck", KinectV2, KinectV1) => Some(mix(&[("neck", 0.7), ("head", 0.3)])),
        // Kinect v1 alone has its pelvis well above the hips, and its spine just above that.
        ("pelvis", KinectV1, _) => Some(trunk(0.2)),
        ("pelvis", _, KinectV1) => Some(hips()),
        ("spine", KinectV1, KinectV2) => Some(trunk(0.35)),
        ("spine", KinectV2, KinectV1) => Some(trunk(0.6)),
        _ => None,
    };
    let stand_ins = match part {
        "neck" => vec![shoulders()],
        "pelvis" => vec![hips()],
        "spine" if given.has_spine() => vec![trunk(if wanted == KinectV1 { 0.35 } else { 0.6 })],
        "spine_navel" if given.has_spine() => vec![trunk(0.4)],
        "spine_chest" if given.has_spine() => vec![trunk(0.7)],
        "spine_shoulder" if given.has_spine() => vec![one("neck")],
        "clavicle" => vec![mix(&[("_shoulder", 0.6), (&mirror_name(&with_side(side, "_shoulder")), 0.4)])],
        "head" => vec![one("nose")],
        "nose" => vec![one("head")],
        "eye" | "ear" => vec![one("head")],
        "eye_inner" | "eye_outer" => vec![one("_eye"), one("head")],
        "mouth" => vec![one("nose"), one("head")],
        "hand" => vec![between("_index", "_pinky")],
        "hand_tip" => vec![one("_index"), one("_hand")],
        "index" | "pinky" | "thumb" => vec![one("_hand")],
        "foot" | "foot_index" | "big_toe" | "small_toe" => {
            ["_big_toe", "_foot_index", "_foot"].map(one).into()
        }
        "heel" if given.has_spine() => vec![one("_ankle")],
        _ => Vec::new(),
    };
    elsewhere.into_iter().chain([vec![(joint.to_owned(), 1.0)]]).chain(stand_ins).collect()
}
