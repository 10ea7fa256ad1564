//! The shape of a picture whose coordinates run from 0 to 1 along both axes, judged by the people in it.

use nalgebra::Matrix3;

use super::{Axes, Camera, Dims, Layout, Point};

/// A trunk's height over its shoulders' width, as pose estimators place the joints in a picture.
const TRUNK: f32 = 1.52;
/// The widest picture that is guessed; the tallest is its inverse.
const WIDEST: f32 = 16.0 / 9.0;
/// How far outside the picture a joint may be put, in shares of its size, by an estimator that invents none.
const OVERHANG: f32 = 0.25;

/// A running estimate of width over height.
#[derive(Clone, Debug)]
pub(super) struct Aspect {
    /// The shoulders, and then the hips.
    corners: [Option<usize>; 4],
    /// `None` if the picture is turned so that its axes are not the body's.
    to_pose: Option<Matrix3<f32>>,
    /// Whether joints are invented far outside the picture.
    invents: bool,
    /// Whether the coordinates run from 0 to 1. `None` until a body has shown it.
    normalised: Option<bool>,
    heights: f64,
    widths: f64,
}

impl Aspect {
    /// An estimate for a layout of pictures, unless the user has given their shape.
    pub fn of(layout: &Layout, dims: Dims, camera: &Camera) -> Option<Self> {
        let picture = layout.axes() == Axes::YDown && !layout.measures_depth(dims);
        (picture && camera.aspect.is_none()).then(|| Self {
            corners: layout.corners(),
            to_pose: (camera.rotate % 90.0 == 0.0).then(|| camera.to_pose(layout)),
            invents: layout.guesses_depth(),
            normalised: None,
            heights: 0.0,
            widths: 0.0,
        })
    }

    /// Learns from a body that is upright and faces the camera. Where `joints` lacks a hip, an estimator
    /// that invents joints may have `guessed` it, which will do.
    pub fn observe(&mut self, joints: &[Option<Point>], guessed: impl Fn(usize) -> Option<Point>) {
        if self.normalised == Some(false) && !self.invents {
            return;
        }
        let within =
            |at: &Point, margin: f32| at.xy().iter().all(|value| (-margin..=1.0 + margin).contains(value));
        let corner = |joint: usize| joints[joint].or_else(|| guessed(joint).filter(|_| self.invents));
        let corners = self.corners.map(|joint| corner(joint?));
        let in_picture = if self.invents {
            let mut landmarks = corners[..2].iter().chain(joints.first()).flatten().peekable();
            landmarks.peek().is_some() && landmarks.all(|at| within(at, 0.0))
        } else {
            joints.iter().flatten().all(|at| within(at, OVERHANG))
        };
        self.normalised = Some(in_picture || (self.invents && self.normalised == Some(true)));
        let (true, Some(to_pose), [Some(left), Some(right), Some(left_hip), Some(right_hip)]) =
            (in_picture, self.to_pose, corners)
        else {
            return;
        };
        let across = (to_pose * (left - right)).abs();
        let up = to_pose * (left + right - left_hip - right_hip) / 2.0;
        if across.y.max(across.z) < across.x && up.x.abs() < 0.3 * up.y && up.y < 2.0 {
            self.heights += f64::from(up.y);
            self.widths += f64::from(across.x);
        }
    }

    /// What x must be multiplied by, once such a body has been seen in coordinates from 0 to 1.
    pub fn ratio(&self) -> Option<f32> {
        let known = self.normalised == Some(true) && self.widths > 0.0;
        known.then(|| ((self.heights / self.widths) as f32 / TRUNK).clamp(1.0 / WIDEST, WIDEST))
    }

    /// Whether the coordinates run from 0 to 1, and no body has shown the picture's shape.
    pub fn is_unknown(&self) -> bool {
        self.normalised == Some(true) && self.widths == 0.0
    }
}
