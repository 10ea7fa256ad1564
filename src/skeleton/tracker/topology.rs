//! What the tracker needs to know of a layout, worked out once.

use crate::skeleton::anatomy::{is_face_detail, is_spine, is_trunk, mirror_partners, parents, side_and_part};
use crate::skeleton::{Camera, Dims, Layout, Point};

/// The weight of a limb's joint in a distance, beside 1 for the trunk's: limbs move fast.
const LIMB_WEIGHT: f32 = 0.1;
/// The longest bone, and the longest of the trunk and the legs, in units of a body's size.
const BONE: f32 = 1.1;
const LONG_BONE: f32 = 1.8;

/// The joints whose left and right an estimator tends to swap together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Group {
    Arms,
    Legs,
    Face,
}

/// One joint's part in tracking.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub weight: f32,
    pub parent: Option<usize>,
    /// The same joint on the other side, or itself.
    pub partner: usize,
    /// How far it can be from its parent, in units of the body's size.
    pub reach: f32,
    pub group: Group,
    /// 1 for an elbow or a knee, 2 for all beyond, and otherwise 0.
    pub depth: usize,
}

/// The joints of one layout, and how to measure between them.
#[derive(Clone, Debug, Default)]
pub(super) struct Topology {
    pub nodes: Vec<Node>,
    /// The shoulders and the hips, left before right.
    pub corners: [Option<usize>; 4],
    /// The joints of limbs and fingers, no three of which are ever in one place.
    pub hinges: Vec<usize>,
    pub confidence_needed: f32,
    pub measures_depth: bool,
    /// Makes the coordinates square, and drops a depth that is only a guess.
    stretch: Point,
}

impl Topology {
    pub fn new(layout: &Layout, dims: Dims, camera: &Camera) -> Self {
        let names = layout.joints();
        let (parents, partners) = (parents(names), mirror_partners(names));
        let part = |joint: usize| side_and_part(&names[joint]).1;
        let node = |(joint, name): (usize, &String)| {
            let mut lineage = std::iter::successors(Some(joint), |&joint| parents[joint]);
            let limb = lineage.find_map(|joint| match part(joint) {
                "elbow" => Some((Group::Arms, 1)),
                "wrist" => Some((Group::Arms, 2)),
                "hip" => Some((Group::Legs, 0)),
                "knee" => Some((Group::Legs, 1)),
                "ankle" => Some((Group::Legs, 2)),
                _ => None,
            });
            let (group, depth) =
                limb.unwrap_or((if is_face_detail(name) { Group::Face } else { Group::Arms }, 0));
            Node {
                weight: if is_trunk(name) { 1.0 } else { LIMB_WEIGHT },
                parent: parents[joint],
                partner: partners[joint],
                reach: if is_spine(name) || group == Group::Legs { LONG_BONE } else { BONE },
                group,
                depth,
            }
        };
        let hinge = |&joint: &usize| {
            matches!(part(joint), "shoulder" | "elbow" | "wrist" | "hip" | "knee" | "ankle")
                || matches!(part(joint).rsplit_once('_'), Some((_, "pip" | "dip" | "tip")))
                    && part(joint) != "hand_tip"
        };
        let measures_depth = layout.measures_depth(dims);
        let aspect = camera.aspect.unwrap_or(1.0);
        Self {
            nodes: names.iter().enumerate().map(node).collect(),
            corners: layout.corners(),
            hinges: (0..names.len()).filter(hinge).collect(),
            confidence_needed: camera.confidence_needed(layout),
            measures_depth,
            stretch: Point::new(aspect, 1.0, if measures_depth { aspect } else { 0.0 }),
        }
    }

    /// The length of a vector in the layout's coordinates.
    #[inline]
    pub fn length(&self, vector: Point) -> f32 {
        vector.component_mul(&self.stretch).norm()
    }

    /// Whether a vector is longer than `limit`, which takes no square root.
    #[inline]
    pub fn exceeds(&self, vector: Point, limit: f32) -> bool {
        vector.component_mul(&self.stretch).norm_squared() > limit * limit
    }

    /// Whether the layout is of a body, and not of a hand or the like.
    pub fn has_trunk(&self) -> bool {
        self.corners.iter().any(Option::is_some)
    }
}
