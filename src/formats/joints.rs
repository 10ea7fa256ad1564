//! From a producer's numbers to joints, and the ways in which producers say "missing".

use super::{RawFormat, limits};
use crate::skeleton::{Dims, Joint, Layout, Point};

/// One person's joints, in a layout's order.
pub(super) type Joints = Vec<Option<Joint>>;

/// A joint, unless a coordinate is NaN or absurd. A confidence of NaN stands for none.
#[inline]
pub(super) fn joint([x, y, z, confidence]: [f32; 4]) -> Option<Joint> {
    let real = |value: f32| value.abs() < limits::COORDINATE;
    (real(x) && real(y) && real(z)).then(|| Joint {
        position: Point::new(x, y, z),
        confidence: confidence.is_finite().then_some(confidence),
    })
}

impl RawFormat {
    /// How many numbers a joint has.
    pub(super) fn width(self) -> usize {
        match self {
            Self::Xy => 2,
            Self::Xyc | Self::Xyz => 3,
            Self::Xyzc => 4,
        }
    }

    pub(super) fn dims(self) -> Dims {
        match self {
            Self::Xy | Self::Xyc => Dims::Two,
            Self::Xyz | Self::Xyzc => Dims::Three,
        }
    }

    /// The joint in the first [`width`](Self::width) numbers. A flat array has no `null`, so a
    /// confidence of zero marks a missing joint, wherever it is said to be.
    #[inline]
    pub(super) fn joint(self, [a, b, c, d]: [f32; 4]) -> Option<Joint> {
        let numbers = match self {
            Self::Xy => [a, b, 0.0, f32::NAN],
            Self::Xyc => [a, b, 0.0, c],
            Self::Xyz => [a, b, c, f32::NAN],
            Self::Xyzc => [a, b, c, d],
        };
        joint(numbers).filter(|joint| joint.confidence.is_none_or(|confidence| confidence > 0.0))
    }
}

/// Removes joints that were put at 0, 0 or at -1, -1 because they were not seen, whatever their confidence.
///
/// A body may have been centred on its first joint or its trunk, so one such joint may stay.
pub(super) fn drop_placeholders(joints: &mut [Option<Joint>], layout: &Layout) {
    let parked = |joint: &Option<Joint>| {
        joint.is_some_and(|Joint { position: at, .. }| {
            at.x == at.y && (at.x == 0.0 || at.x == -1.0) && (at.z == 0.0 || at.z == at.x)
        })
    };
    let Some(first) = joints.iter().position(parked) else { return };
    let name = layout.joints()[first].as_str();
    let centre = first == 0 || matches!(name, "pelvis" | "neck") || name.starts_with("spine");
    let at_origin = joints[first].is_some_and(|joint| joint.position.x == 0.0);
    if !(centre && at_origin) || joints[first + 1..].iter().any(parked) || is_far_from_origin(joints) {
        joints.iter_mut().filter(|joint| parked(joint)).for_each(|joint| *joint = None);
    }
}

/// Whether the rest of a whole body lies further from the origin than it reaches across.
fn is_far_from_origin(joints: &[Option<Joint>]) -> bool {
    const WHOLE_BODY: usize = 12;
    let others = || joints.iter().flatten().map(|joint| joint.position).filter(|at| *at != Point::zeros());
    let bounds = others().map(|at| (at, at)).reduce(|(low, high), (at, _)| (low.inf(&at), high.sup(&at)));
    let across = bounds.map_or(0.0, |(low, high)| (high - low).amax());
    others().count() >= WHOLE_BODY && others().all(|at| at.norm() > across)
}
