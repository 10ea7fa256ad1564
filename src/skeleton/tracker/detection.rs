//! One body of one frame, and how it compares with another.

use crate::skeleton::point::bounds;
use itertools::izip;

use super::placeholders;
use super::topology::Topology;
use crate::skeleton::camera::believed;
use crate::skeleton::{Body, PersonId, Point, Pose};

/// Two detections whose joints are this close, in units of their size, are one person listed twice.
/// Two hands come far closer to each other than two trunks do.
const SAME_TRUNK: f32 = 0.3;
const SAME_HAND: f32 = 0.08;
/// Two pieces of one body have their centres within so many times its size.
const PIECES: f32 = 4.0;

/// A body, reduced to what tracking needs.
#[derive(Clone, Debug, Default)]
pub(super) struct Detection {
    /// The believable joints, in the layout's order and coordinates.
    pub joints: Pose,
    /// The weighted mean of the joints. `None` if there are none.
    pub centre: Option<Point>,
    /// About the trunk's length; zero if there is only one point.
    pub size: f32,
    /// The publisher's id, unless it gave the same to another body.
    pub given: Option<PersonId>,
}

impl Detection {
    /// Takes the joints of a body.
    pub fn read(&mut self, body: &Body, topology: &Topology) {
        self.joints.clear();
        self.joints.extend(body.joints.iter().map(|joint| believed(joint, topology.confidence_needed)));
        self.joints.resize(topology.nodes.len(), None);
        placeholders::remove(&mut self.joints, topology);
        self.measure(topology);
        if placeholders::remove_strays(&mut self.joints, self.size, topology) {
            self.measure(topology);
        }
    }

    /// Brings the centre and the size up to date with the joints.
    pub fn measure(&mut self, topology: &Topology) {
        let seen = izip!(&self.joints, &topology.nodes).filter_map(|(&at, node)| Some((at?, node.weight)));
        self.centre = weighted_mean(seen, Point::zeros());
        self.size = size(&self.joints, topology);
    }

    /// The mean step of the joints that it shares with an earlier detection.
    pub fn step_from(&self, earlier: &Self, topology: &Topology) -> Option<Point> {
        let joints = izip!(&earlier.joints, &self.joints, &topology.nodes);
        weighted_mean(
            joints.filter_map(|(&from, &to, node)| Some((to? - from?, node.weight))),
            Point::zeros(),
        )
    }

    /// The mean distance between the joints that it shares with `other`, once that has moved by `travel`.
    /// With `crossed`, left is compared with right.
    pub fn distance(&self, other: &Self, travel: Point, crossed: bool, topology: &Topology) -> Option<f32> {
        let gaps = izip!(0.., &self.joints, &topology.nodes).filter_map(|(joint, &own, node)| {
            let theirs = other.joints[if crossed { node.partner } else { joint }];
            Some((topology.length(own? - theirs? - travel), node.weight))
        });
        weighted_mean(gaps, 0.0)
    }

    /// Whether the two are one person, who is listed twice or split in two.
    pub fn is_one_with(&self, other: &Self, topology: &Topology) -> bool {
        let size = self.size.max(other.size);
        let (Some(own), Some(theirs)) = (self.centre, other.centre) else { return false };
        if topology.length(own - theirs) > PIECES * size {
            return false;
        }
        let limit = size * if topology.has_trunk() { SAME_TRUNK } else { SAME_HAND };
        let apart = |crossed| self.distance(other, Point::zeros(), crossed, topology);
        match apart(false) {
            Some(straight) => straight <= limit || apart(true).is_some_and(|crossed| crossed <= limit / 2.0),
            None => self.joins(other, size, topology),
        }
    }

    /// Whether bones run between two pieces that share no joint, and all have a possible length.
    fn joins(&self, other: &Self, size: f32, topology: &Topology) -> bool {
        let bones = |children: &Self, parents: &Self, joint: usize| {
            let child = children.joints[joint]?;
            let node = &topology.nodes[joint];
            let mut ancestors = std::iter::successors(node.parent, |&joint| topology.nodes[joint].parent);
            let nearest = ancestors.find(|&up| children.joints[up].or(parents.joints[up]).is_some())?;
            Some(topology.length(child - parents.joints[nearest]?) <= node.reach * size)
        };
        let mut fits = (0..self.joints.len())
            .filter_map(|joint| bones(self, other, joint).or_else(|| bones(other, self, joint)))
            .peekable();
        fits.peek().is_some() && fits.all(|fits| fits)
    }

    /// Takes the joints that only `other` has, and leaves it empty.
    pub fn absorb(&mut self, other: &mut Self, topology: &Topology) {
        let apart = |crossed| self.distance(other, Point::zeros(), crossed, topology);
        let crossed = apart(true).zip(apart(false)).is_some_and(|(crossed, straight)| crossed < straight);
        for (joint, own, node) in izip!(0.., &mut self.joints, &topology.nodes) {
            *own = own.or(other.joints[if crossed { node.partner } else { joint }]);
        }
        self.measure(topology);
        other.centre = None;
    }
}

fn weighted_mean<T>(terms: impl Iterator<Item = (T, f32)>, zero: T) -> Option<T>
where
    T: std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>,
{
    let (sum, total) =
        terms.fold((zero, 0.0), |(sum, total), (term, weight)| (sum + term * weight, total + weight));
    (total > 0.0).then(|| sum * total.recip())
}

/// The trunk's length, judged from whatever can be seen.
fn size(joints: &[Option<Point>], topology: &Topology) -> f32 {
    let [left_shoulder, right_shoulder, left_hip, right_hip] = topology.corners.map(|corner| joints[corner?]);
    let span = |a: Option<Point>, b: Option<Point>| Some(topology.length(a? - b?));
    let width = span(left_shoulder, right_shoulder).map_or(0.0, |width| 1.2 * width);
    if let Some(side) = span(left_shoulder, left_hip).or(span(right_shoulder, right_hip)) {
        return side.max(width);
    }
    let Some((low, high)) = bounds(joints.iter().flatten()) else { return 0.0 };
    // A layout with no trunk, such as a hand, is as large as all of it.
    let share = if topology.has_trunk() { 0.5 } else { 1.0 };
    width.max(share * topology.length(high - low))
}
