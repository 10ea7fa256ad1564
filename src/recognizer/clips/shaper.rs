//! From poses to shapes: centred, of one size, with the gaps of a clip filled.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::gaps::fill_gaps;
use crate::geometry::fixed_rank::{Metric, Spline, Trajectory};
use crate::recognizer::bank::write_shape;
use crate::skeleton::{Clip, Dims, Point, Pose, Rig, is_face_detail, mirror_partners};

/// The spline puts at most this many frames into one gap.
const MOST_FILL: f64 = 30.0;
/// A longer clip is thinned evenly to this many frames, since alignment costs the product of two lengths.
pub(super) const MOST_FRAMES: usize = 2048;

/// Which joints make a shape.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Shaper {
    /// Indices into the rig.
    pub joints: Vec<usize>,
    /// For each joint of the rig, its partner on the other side.
    partners: Vec<usize>,
    dims: Dims,
}

impl Shaper {
    /// Fewer points all have the same shape.
    pub(crate) const FEWEST_JOINTS: usize = 3;

    /// Takes every joint but the eyes, ears and mouth, unless those are needed to have enough.
    pub(crate) fn new(rig: &Rig) -> Option<Self> {
        let body = rig.joints.iter().positions(|joint| !is_face_detail(joint)).collect_vec();
        let all = (0..rig.joints.len()).collect();
        let joints = [body, all].into_iter().find(|joints| joints.len() >= Self::FEWEST_JOINTS)?;
        Some(Self { joints, partners: mirror_partners(&rig.joints), dims: rig.dims })
    }

    /// In 2D it is the paper's closed form, for which a mirror image is another shape.
    pub(crate) fn metric(&self) -> Metric {
        match self.dims {
            Dims::Two => Metric::Rotation2,
            Dims::Three => Metric::Shape3,
        }
    }

    /// How many numbers a shape has.
    pub(crate) fn width(&self) -> usize {
        self.joints.len() * self.metric().point_width()
    }

    /// The clip's usable frames, which have half of the joints, with the other joints filled in.
    ///
    /// A joint is interpolated between its sightings. One that is never seen is taken to be behind
    /// its partner, as in a side view, or else at the centre.
    fn complete(&self, clip: Clip<'_>) -> (Vec<f64>, Vec<Pose>) {
        let usable = |pose: &Pose| 2 * self.seen(pose).count() >= self.joints.len();
        let frames = clip.times.iter().copied().zip(clip.poses.iter().cloned());
        let (times, mut poses): (Vec<f64>, Vec<Pose>) = frames.filter(|(_, pose)| usable(pose)).unzip();
        fill_gaps(&times, &mut poses, f64::INFINITY);
        for pose in &mut poses {
            let centre = self.seen(pose).sum::<Point>() / self.seen(pose).count() as f32;
            for &joint in &self.joints {
                pose[joint] = pose[joint].or(pose[self.partners[joint]]).or(Some(centre));
            }
        }
        (times, poses)
    }

    fn seen(&self, pose: &[Option<Point>]) -> impl Iterator<Item = Point> + Clone {
        self.joints.iter().filter_map(|&joint| pose[joint])
    }

    /// The clip's trajectory, or `None` if it has no usable frame. With a λ it is the fitted spline,
    /// taken at every frame and at those that are missing.
    pub(crate) fn trajectory(&self, clip: Clip<'_>, smooth: Option<f64>) -> Option<Trajectory> {
        let (times, poses) = self.complete(clip);
        let (mut data, mut shape) = (Trajectory::new(self.width()), vec![0.0; self.width()]);
        for pose in &poses {
            write_shape(self.seen(pose), self.metric(), &mut shape)?;
            data.push(&shape);
        }
        if data.is_empty() {
            return None;
        }
        let Some(lambda) = smooth else { return Some(data.stretched(data.len().min(MOST_FRAMES))) };
        let indices = frame_indices(&times, usual_step(clip.times));
        let (spline, last) =
            (Spline::new(self.metric(), lambda, &indices, &data), indices[indices.len() - 1]);
        let frames = (last as usize + 1).min(MOST_FRAMES);
        let step = last / (frames - 1).max(1) as f64;
        Some(Trajectory::from_frames(self.width(), (0..frames).map(|frame| spline.at(frame as f64 * step))))
    }

    pub(super) fn check(&self, rig: &Rig) -> Result<(), String> {
        let fits = self.dims == rig.dims
            && self.joints.len() >= Self::FEWEST_JOINTS
            && self.partners.len() == rig.joints.len()
            && self.joints.iter().chain(&self.partners).all(|&joint| joint < rig.joints.len());
        fits.then_some(()).ok_or_else(|| "its shapes are not made of its joints".into())
    }
}

/// The median time from one frame to the next, if there are two.
pub(crate) fn usual_step(times: &[f64]) -> Option<f64> {
    let steps = times.iter().tuple_windows().map(|(a, b)| b - a).sorted_by(f64::total_cmp).collect_vec();
    steps.get(steps.len() / 2).copied()
}

/// Numbers the frames from 0, skipping a number for each one that is missing.
fn frame_indices(times: &[f64], step: Option<f64>) -> Vec<f64> {
    let mut indices = vec![0.0];
    for (a, b) in times.iter().tuple_windows() {
        let steps = step.filter(|&step| step > 0.0).map_or(1.0, |step| ((b - a) / step).round());
        indices.push(indices[indices.len() - 1] + steps.clamp(1.0, MOST_FILL + 1.0));
    }
    indices
}
