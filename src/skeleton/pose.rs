//! One person in a model's own joints and axes, whatever the sensor.

use serde::{Deserialize, Serialize};

use super::{Dims, Point};

/// The joints that a model uses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rig {
    /// Joint names, in the order of a [`Pose`].
    pub joints: Vec<String>,
    /// Whether depth is used.
    pub dims: Dims,
}

impl Rig {
    /// Where the joint of this name stands in a pose.
    pub fn index(&self, joint: &str) -> Option<usize> {
        self.joints.iter().position(|name| name == joint)
    }
}

/// One position for each joint of a [`Rig`], in the publisher's unit.
///
/// x points to the camera's right, y up and z towards the camera, so a person who faces the
/// camera has their left hand at the greater x.
pub type Pose = Vec<Option<Point>>;

/// The root mean square distance of the joints from their centre.
pub(crate) fn radius(pose: &Pose) -> f32 {
    let count = pose.iter().flatten().count().max(1) as f32;
    let centre = pose.iter().flatten().sum::<Point>() / count;
    (pose.iter().flatten().map(|joint| (joint - centre).norm_squared()).sum::<f32>() / count).sqrt()
}

/// One person through time, as recorded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Motion {
    /// Seconds, rising.
    pub times: Vec<f64>,
    /// One pose for each time.
    pub poses: Vec<Pose>,
}

impl Motion {
    /// The frames from `start` to `end` seconds, both included.
    pub fn between(&self, start: f64, end: f64) -> Clip<'_> {
        let first = self.times.partition_point(|&t| t < start);
        let last = self.times.partition_point(|&t| t <= end).max(first);
        Clip { times: &self.times[first..last], poses: &self.poses[first..last] }
    }
}

/// A stretch of a [`Motion`].
#[derive(Clone, Copy, Debug)]
pub struct Clip<'a> {
    /// Seconds, rising.
    pub times: &'a [f64],
    /// One pose for each time.
    pub poses: &'a [Pose],
}
