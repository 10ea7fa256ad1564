//! Which joints a model gets.

use std::sync::Arc;

use itertools::Itertools;

use crate::skeleton::{Camera, Clip, Dims, Frame, Layout, Mapping, MappingError, Rig, is_face_detail};
use crate::training::TrainError;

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

/// How much of each joint each take shows.
#[derive(Clone, Debug)]
pub(super) struct Visibility {
    /// The joints to choose from.
    rig: Rig,
    takes: Vec<Seen>,
}

#[derive(Clone, Debug)]
struct Seen {
    entry: usize,
    /// The takes of each group must mostly show a joint.
    group: usize,
    /// For each joint, the share of the frames that have it.
    shares: Vec<f64>,
}

impl Visibility {
    /// From each take's entry, group and frames in `rig`.
    pub(super) fn measure<'a>(rig: Rig, takes: impl Iterator<Item = (usize, usize, Clip<'a>)>) -> Self {
        let see = |(entry, group, Clip { poses, .. }): (usize, usize, Clip<'_>)| {
            let share = |joint: usize| {
                poses.iter().filter(|pose| pose[joint].is_some()).count() as f64 / poses.len() as f64
            };
            Seen { entry, group, shares: (0..rig.joints.len()).map(share).collect() }
        };
        let takes = takes.filter(|(.., clip)| !clip.poses.is_empty()).map(see).collect();
        Self { rig, takes }
    }

    /// The joints that no group of the kept entries mostly lacks. Every take weighs the same.
    pub(super) fn choose(&self, keep: impl Fn(usize) -> bool) -> Result<Rig, TrainError> {
        let groups = self.takes.iter().filter(|take| keep(take.entry)).into_group_map_by(|take| take.group);
        let shows = |group: &Vec<&Seen>, joint: usize| {
            group.iter().map(|take| take.shares[joint]).sum::<f64>() >= MOSTLY * group.len() as f64
        };
        let shown =
            (0..self.rig.joints.len()).filter(|&joint| groups.values().all(|group| shows(group, joint)));
        let joints = shown.map(|joint| self.rig.joints[joint].clone()).collect_vec();
        if joints.len() < FEWEST {
            return Err(TrainError::Data(
                "fewer than two joints are seen in most frames of the takes".into(),
            ));
        }
        Ok(Rig { joints, dims: self.rig.dims })
    }
}

/// Whether some frame shows at least half of the joints.
pub(super) fn is_usable(clip: Clip<'_>) -> bool {
    clip.poses.iter().any(|pose| 2 * pose.iter().flatten().count() >= pose.len())
}
