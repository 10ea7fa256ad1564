//! Zhang et al.'s normalisation of a clip: the pelvis at the origin, and every bone at a reference length.

use serde::{Deserialize, Serialize};

use super::gaps::fill_gaps;
use crate::skeleton::{Clip, Dims, Point, Rig};

/// The longest gap in one joint of a clip that is bridged, in seconds.
const BRIDGE: f64 = 0.5;
/// No body reaches this far, in its own lengths. It keeps wild input finite.
const FARTHEST: f32 = 1e6;

/// How one joint is placed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Link {
    /// The joint, as an index into the rig.
    pub joint: usize,
    /// The joint that it is measured from. A rig with no bones at all is measured from the sensor.
    pub from: Option<usize>,
    /// The earlier link that places `from`, unless that is the root.
    pub after: Option<usize>,
    /// The bone's reference length. A joint of unknown anatomy keeps its distance, in proportion.
    pub length: Option<f32>,
}

/// Turns poses into vectors that do not depend on where a person stands or how they are built.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BoneChain {
    pub dims: Dims,
    /// One for each joint of the result, parents first.
    pub links: Vec<Link>,
    /// The left and right hip, if poses are turned so that they face the sensor.
    pub hips: Option<(usize, usize)>,
    /// What coordinates are multiplied by if there is no bone to go by.
    pub scale: f32,
}

impl BoneChain {
    /// The numbers in a normalised pose.
    pub fn width(&self) -> usize {
        self.links.len() * self.dims.count()
    }

    /// Writes the normalised pose, or returns `None` if a joint that it needs is missing.
    fn apply(&self, pose: &[Option<Point>], out: &mut [f32]) -> Option<()> {
        let dims = self.dims.count();
        let offset =
            |link: &Link| Some(pose[link.joint]? - link.from.map_or(Some(Point::zeros()), |j| pose[j])?);
        let (cos, sin) = match self.hips {
            Some((left, right)) => {
                (pose[left]? - pose[right]?).xz().try_normalize(0.0).map_or((1.0, 0.0), |to| (to.x, to.y))
            }
            None => (1.0, 0.0),
        };
        let mut scale = None;
        for (place, link) in self.links.iter().enumerate() {
            let seen = offset(link)?;
            let bone = match link.length {
                Some(length) => seen.try_normalize(0.0).unwrap_or_default() * length,
                None => seen * *scale.get_or_insert_with(|| self.body_scale(offset)),
            };
            let turned = [cos * bone.x + sin * bone.z, bone.y, cos * bone.z - sin * bone.x];
            for (axis, &step) in turned[..dims].iter().enumerate() {
                let step = if step.abs() < FARTHEST { step } else { 0.0 };
                out[place * dims + axis] = step + link.after.map_or(0.0, |parent| out[parent * dims + axis]);
            }
        }
        Some(())
    }

    /// The reference body's size over this one's.
    fn body_scale(&self, offset: impl Fn(&Link) -> Option<Point>) -> f32 {
        let bones = self.links.iter().filter_map(|link| Some((link.length?, offset(link)?.norm())));
        let (reference, seen) = bones.fold((0.0, 0.0), |sums, bone| (sums.0 + bone.0, sums.1 + bone.1));
        if seen > 0.0 { reference / seen } else { self.scale }
    }

    /// A clip's normalised poses, end to end. Short gaps in single joints are bridged, and frames
    /// that still lack a joint are dropped.
    pub fn clip(&self, clip: Clip<'_>) -> Vec<f32> {
        let mut series = Vec::with_capacity(clip.poses.len() * self.width());
        let mut out = vec![0.0; self.width()];
        let mut filled = clip.poses.to_vec();
        fill_gaps(clip.times, &mut filled, BRIDGE);
        for (pose, _) in filled.iter().zip(clip.poses).filter(|(_, seen)| seen.iter().any(Option::is_some)) {
            if self.apply(pose, &mut out).is_some() {
                series.extend_from_slice(&out);
            }
        }
        series
    }

    /// Checks one that was read from outside.
    pub fn check(&self, rig: &Rig) -> Result<(), String> {
        let known = |joint: usize| joint < rig.joints.len();
        let sound = |(place, link): (usize, &Link)| {
            known(link.joint)
                && link.from.is_none_or(known)
                && link.after.is_none_or(|parent| parent < place)
                && link.length.is_none_or(f32::is_finite)
        };
        let fits = self.dims == rig.dims
            && (1..=rig.joints.len()).contains(&self.links.len())
            && self.links.iter().enumerate().all(sound)
            && self.hips.is_none_or(|(left, right)| known(left) && known(right))
            && self.scale.is_finite();
        if fits { Ok(()) } else { Err("its bones do not fit its joints".into()) }
    }
}
