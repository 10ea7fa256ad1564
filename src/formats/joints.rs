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

/// Removes joints that were written as zeros because they were not seen.
///
/// A body may have been centred on its first joint or its trunk, so one such joint may stay.
pub(super) fn drop_zeros(joints: &mut [Option<Joint>], layout: &Layout) {
    let zero = |joint: &Option<Joint>| {
        joint.is_some_and(|joint| {
            let at = joint.position;
            at.x == 0.0 && at.y == 0.0 && at.z == 0.0 && joint.confidence.is_none_or(|sure| sure <= 0.0)
        })
    };
    let Some(first) = joints.iter().position(zero) else { return };
    let name = layout.joints()[first].as_str();
    let centre = first == 0 || matches!(name, "pelvis" | "neck") || name.starts_with("spine");
    if !centre || joints[first + 1..].iter().any(zero) {
        joints.iter_mut().filter(|joint| zero(joint)).for_each(|joint| *joint = None);
    }
}
