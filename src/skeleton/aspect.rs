//! The shape of a picture whose coordinates run from 0 to 1 along both axes, judged by the people in it.

use super::{Body, Camera, Layout, Point};

/// A trunk's height over its shoulders' width, as MediaPipe places the joints.
const TRUNK: f32 = 1.52;
/// The widest picture that is guessed; the tallest is its inverse.
const WIDEST: f32 = 16.0 / 9.0;

/// A running estimate of width over height.
#[derive(Clone, Debug)]
pub(super) struct Aspect {
    /// The shoulders, and then the hips.
    joints: [usize; 4],
    heights: f64,
    widths: f64,
}

impl Aspect {
    /// An estimate for a layout of such coordinates, unless the user has described the camera.
    pub fn of(layout: &Layout, camera: &Camera) -> Option<Self> {
        let [a, b, c, d] =
            ["left_shoulder", "right_shoulder", "left_hip", "right_hip"].map(|name| layout.index(name));
        let unknown = layout.guesses_depth() && camera.aspect.is_none() && camera.rotate == 0.0;
        unknown.then_some(Self { joints: [a?, b?, c?, d?], heights: 0.0, widths: 0.0 })
    }

    /// Learns from a body that is upright and faces the camera. Hips that are only guessed will do.
    pub fn observe(&mut self, body: &Body) {
        let position = |joint: usize| Some(body.joints.get(joint)?.as_ref()?.position);
        let [Some(left), Some(right), Some(left_hip), Some(right_hip)] = self.joints.map(position) else {
            return;
        };
        let in_picture =
            |shoulder: Point| (0.0..=1.0).contains(&shoulder.x) && (0.0..=1.0).contains(&shoulder.y);
        let (across, down) = ((left - right).abs(), (left_hip + right_hip - left - right) / 2.0);
        let square_on = across.y.max(across.z) < across.x && down.x.abs() < 0.3 * down.y && down.y < 2.0;
        if in_picture(left) && in_picture(right) && square_on {
            self.heights += f64::from(down.y);
            self.widths += f64::from(across.x);
        }
    }

    /// 1 until such a body has been seen, and for coordinates in pixels or metres.
    pub fn ratio(&self) -> f32 {
        if self.widths > 0.0 {
            ((self.heights / self.widths) as f32 / TRUNK).clamp(1.0 / WIDEST, WIDEST)
        } else {
            1.0
        }
    }
}
