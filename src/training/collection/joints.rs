//! Which joints a model gets.

use std::sync::Arc;

use itertools::Itertools;

use crate::skeleton::{Camera, Clip, Dims, Frame, Layout, Mapping, MappingError, Rig, is_face_detail};

/// A joint that is seen in less than this share of the frames is mostly lacking.
const MOSTLY: f64 = 0.5;

/// The fewest joints that make a pose.
pub(super) const FEWEST: usize = 2;

/// The kind of frames that a recording holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sensor {
    pub layout: Arc<Layout>,
    pub dims: Dims,
}

impl Sensor {
    /// That of the first frame in which a joint is seen.
    pub(crate) fn of(frames: &[Frame]) -> Option<Self> {
        let frame = frames
            .iter()
            .find(|frame| frame.people.iter().flat_map(|body| &body.joints).any(Option::is_some))?;
        Some(Self { layout: frame.layout.clone(), dims: frame.dims })
    }

    /// Its joints without the face's detail, and with a neck and a pelvis if it can derive them.
    pub(crate) fn rig(&self) -> Rig {
        let mut rig = self.layout.rig(self.dims);
        if !rig.joints.iter().all(|joint| is_face_detail(joint)) {
            rig.joints.retain(|joint| !is_face_detail(joint));
        }
        rig.joints = rig.joints.into_iter().chain(["neck".into(), "pelvis".into()]).unique().collect();
        self.narrow(&mut rig);
        rig
    }

    /// Whether a model could be made of the joints that it and `rig` both have.
    pub(crate) fn shares_joints_with(&self, rig: &Rig) -> bool {
        let mut shared = rig.clone();
        self.narrow(&mut shared);
        shared.joints.len() >= FEWEST
    }

    /// Takes from `rig` whatever it cannot supply.
    fn narrow(&self, rig: &mut Rig) {
        rig.dims = rig.dims.min(self.dims);
        if let Err(MappingError::Joints { missing, .. }) =
            Mapping::new(&self.layout, self.dims, &Camera::default(), rig)
        {
            rig.joints.retain(|joint| !missing.contains(joint));
        }
    }
}

/// The joints of the poorest sensor that all the others can supply, in 3D only if all are.
pub(super) fn common_rig(sensors: &[&Sensor]) -> Option<Rig> {
    let mut rig = sensors.iter().map(|sensor| sensor.rig()).min_by_key(|rig| rig.joints.len())?;
    sensors.iter().for_each(|sensor| sensor.narrow(&mut rig));
    Some(rig)
}

/// For each joint, whether any group of clips mostly lacks it. Every clip of a group weighs the same.
pub(super) fn mostly_lacking(joints: usize, groups: &[Vec<Clip<'_>>]) -> Vec<bool> {
    let seen = |clip: &Clip<'_>, joint: usize| {
        clip.poses.iter().filter(|pose| pose[joint].is_some()).count() as f64 / clip.poses.len() as f64
    };
    let lacks = |group: &[Clip<'_>], joint| {
        group.iter().map(|clip| seen(clip, joint)).sum::<f64>() < MOSTLY * group.len() as f64
    };
    (0..joints).map(|joint| groups.iter().any(|group| lacks(group, joint))).collect()
}

/// Whether some frame shows at least half of the joints.
pub(super) fn is_usable(clip: Clip<'_>) -> bool {
    clip.poses.iter().any(|pose| 2 * pose.iter().flatten().count() >= pose.len())
}
