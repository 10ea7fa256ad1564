//! What the user says of a camera that the frames cannot.

use nalgebra::{Matrix3, Rotation3, Vector3};
use serde::{Deserialize, Serialize};

use super::{Dims, Joint, Layout, Point};

/// A coordinate beyond this is no measurement, and its square would soon overflow.
const MAX_COORDINATE: f32 = 1e9;

/// How a camera is set up, where that differs from upright and unmirrored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    /// The picture is a mirror image: negate x, and swap left and right joints.
    pub mirror: bool,
    /// The clockwise turn, in degrees, that brings the picture upright.
    pub rotate: f32,
    /// The picture's width over its height, for coordinates that run from 0 to 1 along both.
    /// Without it, that is estimated from the proportions of the people seen.
    pub aspect: Option<f32>,
    /// The confidence below which a joint is missing, in place of the layout's own.
    pub min_confidence: Option<f32>,
}

impl Camera {
    /// Checks the ranges of settings that a user gave.
    pub fn check(&self) -> Result<(), String> {
        if !(-360.0..=360.0).contains(&self.rotate) {
            return Err(format!("rotate is {}, not -360 to 360 degrees", self.rotate));
        }
        if let Some(aspect) = self.aspect.filter(|aspect| !(0.1..=10.0).contains(aspect)) {
            return Err(format!("aspect is {aspect}, not 0.1 to 10 (width / height, such as 1.778)"));
        }
        match self.min_confidence {
            Some(least) if !(0.0..=1.0).contains(&least) => {
                Err(format!("min_confidence is {least}, not 0 to 1"))
            }
            _ => Ok(()),
        }
    }

    /// The settings in which two cameras' pictures differ, if any: its own and the other's, in words.
    pub fn difference(&self, other: &Self) -> Option<(String, String)> {
        let picture = |camera: &Self| {
            let aspect = camera.aspect.map_or("no aspect".into(), |aspect| format!("aspect = {aspect}"));
            [
                format!("mirror = {}", camera.mirror),
                format!("rotate = {}", (camera.rotate + 360.0) % 360.0),
                aspect,
            ]
        };
        let (own, others): (Vec<_>, Vec<_>) =
            picture(self).into_iter().zip(picture(other)).filter(|(own, other)| own != other).unzip();
        (!own.is_empty()).then(|| (own.join(", "), others.join(", ")))
    }

    /// Whether it mirrors joints whose depth was measured. Depth sensors do not mirror theirs.
    pub fn mirrors_depth(&self, layout: &Layout, dims: Dims) -> bool {
        self.mirror && layout.measures_depth(dims)
    }

    /// The map from a layout's coordinates to those of a [`Pose`](super::Pose).
    pub(super) fn to_pose(&self, layout: &Layout) -> Matrix3<f32> {
        // Normalised depth has the scale of x.
        let aspect = self.aspect.unwrap_or(1.0);
        let square = Matrix3::from_diagonal(&Vector3::new(aspect, 1.0, aspect));
        let upright = Rotation3::from_axis_angle(&Vector3::z_axis(), -self.rotate.to_radians());
        let flip = Matrix3::from_diagonal(&Vector3::new(if self.mirror { -1.0 } else { 1.0 }, 1.0, 1.0));
        flip * upright.matrix() * square * layout.axes().to_pose()
    }

    /// The confidence that a joint of this layout needs.
    pub(super) fn confidence_needed(&self, layout: &Layout) -> f32 {
        self.min_confidence.unwrap_or(layout.min_confidence())
    }
}

/// A joint's position, if it can be believed.
#[inline]
pub(super) fn believed(joint: &Option<Joint>, confidence_needed: f32) -> Option<Point> {
    let Joint { position, confidence } = (*joint)?;
    let sane = position.x.abs() + position.y.abs() + position.z.abs() < MAX_COORDINATE;
    (sane && confidence.is_none_or(|confidence| confidence >= confidence_needed)).then_some(position)
}
