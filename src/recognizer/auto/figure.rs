//! From a pose to a figure: the same posture on a standard body, wherever and however large it was seen.
//!
//! A figure is x, y and z of each joint, in arm's lengths from the middle of the trunk, and then the
//! trunk's travel since the last pose. Unlike a shape, it keeps which way is up.

use serde::{Deserialize, Serialize};

use crate::skeleton::Point;

/// Seconds over which the body's size and heading are averaged.
const MEMORY: f32 = 1.0;
/// Bones shorter than this say little of the body's size.
const LONG_BONE: f32 = 0.25;
/// Which of the bones' size estimates is taken. Above the median, as a picture only ever shortens a bone.
const SIZE_QUANTILE: f32 = 0.6;
/// No bone is drawn longer than this many arm's lengths, and nobody travels more of them a second than `RUN`.
const LONGEST: f32 = 3.0;
const RUN: f32 = 6.0;

/// The way from one joint to the next.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bone {
    /// `None` for a joint that hangs from the middle of the anchors.
    pub parent: Option<usize>,
    pub child: usize,
    pub length: f32,
    /// How much of its length it is drawn with. Hands and feet are noisy, and so drawn short.
    pub weight: f32,
    /// How it is drawn until it has been seen.
    pub rest: [f32; 3],
}

/// The standard body.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Build {
    pub joints: usize,
    /// Parents first.
    pub bones: Vec<Bone>,
    /// The joints whose middle is the origin.
    pub anchors: Vec<usize>,
    /// Left and right joints whose difference says which way the body faces. None in a picture.
    pub across: Vec<(usize, usize)>,
    /// Whether depth is measured, so that a bone's length never changes. Other depth is left out.
    pub rigid: bool,
}

impl Build {
    /// How many numbers a figure has.
    pub fn width(&self) -> usize {
        3 * (self.joints + 1)
    }

    /// The bone as it stands in a pose.
    pub fn bone_in(&self, bone: &Bone, pose: &[Option<Point>]) -> Option<Point> {
        let from = match bone.parent {
            Some(parent) => pose[parent]?,
            None => mean(self.anchors.iter().filter_map(|&joint| pose[joint]))?,
        };
        Some(pose[bone.child]? - from)
    }

    /// The length of a bone, leaving out depth that is only guessed.
    pub fn measure(&self, bone: Point) -> f32 {
        if self.rigid { bone.norm() } else { bone.xy().norm() }
    }

    pub fn is_sound(&self, joints: usize) -> bool {
        let ends = self.bones.iter().flat_map(|bone| [bone.parent.unwrap_or(0), bone.child]);
        let pairs = self.across.iter().flat_map(|&(left, right)| [left, right]);
        let mut numbers =
            self.bones.iter().flat_map(|bone| bone.rest.into_iter().chain([bone.length, bone.weight]));
        self.joints == joints
            && self.bones.len() <= joints
            && !self.anchors.is_empty()
            && ends.chain(pairs).chain(self.anchors.iter().copied()).all(|joint| joint < joints)
            && numbers.all(|number| number.abs() < 100.0)
    }
}

fn mean(points: impl Iterator<Item = Point>) -> Option<Point> {
    let (sum, count) = points.fold((Point::zeros(), 0.0), |(sum, count), point| (sum + point, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// Draws one person's figures, from the past only.
pub(crate) struct Drafter {
    rate: f32,
    /// How many poses have shown the body's size.
    sized: f32,
    /// The publisher's units to an arm's length.
    size: f32,
    /// From the body's right to its left.
    heading: Point,
    /// Each bone as last seen, in arm's lengths.
    bones: Vec<Option<Point>>,
    anchors: Vec<Option<Point>>,
    sizes: Vec<f32>,
    points: Vec<Point>,
    figure: Vec<f32>,
}

impl Drafter {
    pub fn new(build: &Build, rate: f64) -> Self {
        Self {
            rate: rate as f32,
            sized: 0.0,
            size: 0.0,
            heading: Point::zeros(),
            bones: vec![None; build.bones.len()],
            anchors: vec![None; build.anchors.len()],
            sizes: Vec::with_capacity(build.bones.len()),
            points: vec![Point::zeros(); build.joints + 1],
            figure: vec![0.0; build.width()],
        }
    }

    pub fn clear(&mut self) {
        self.sized = 0.0;
        self.bones.fill(None);
        self.anchors.fill(None);
    }

    /// The figure of the next pose, or `None` until a body with a size has been seen.
    ///
    /// A bone that is missing stays as it was.
    pub fn draw(&mut self, build: &Build, pose: &[Option<Point>]) -> Option<&[f32]> {
        self.follow_size(build, pose);
        if self.sized == 0.0 {
            return None;
        }
        self.points.fill(Point::zeros());
        for (bone, last) in build.bones.iter().zip(&mut self.bones) {
            if let Some(seen) = build.bone_in(bone, pose) {
                let fixed = build.rigid && bone.parent.is_some();
                let drawn = seen * if fixed { bone.length / seen.norm() } else { self.size.recip() };
                *last = Some(drawn.cap_magnitude(LONGEST)).filter(|drawn| drawn.sum().is_finite()).or(*last);
            }
            let from = bone.parent.map_or(Point::zeros(), |parent| self.points[parent]);
            self.points[bone.child] = from + last.unwrap_or(bone.rest.into()) * bone.weight;
        }
        let middle = mean(build.anchors.iter().map(|&joint| self.points[joint]))?;
        self.points.iter_mut().for_each(|point| *point -= middle);
        self.points[build.joints] = self.travel(build, pose);

        let across: Point =
            build.across.iter().map(|&(left, right)| self.points[left] - self.points[right]).sum();
        self.heading += (across - self.heading) * self.share();
        let facing = self.heading.xz().try_normalize(1e-3).unwrap_or([1.0, 0.0].into());
        for (point, out) in self.points.iter().zip(self.figure.as_chunks_mut().0) {
            let depth = facing.x * point.z - facing.y * point.x;
            *out = [facing.dot(&point.xz()), point.y, if build.rigid { depth } else { 0.0 }];
        }
        Some(&self.figure)
    }

    /// The weight of the newest pose in a running mean.
    fn share(&self) -> f32 {
        (1.0 / self.sized).max(1.0 / (MEMORY * self.rate))
    }

    fn follow_size(&mut self, build: &Build, pose: &[Option<Point>]) {
        let long = build.bones.iter().filter(|bone| bone.length > LONG_BONE);
        let sizes = long.filter_map(|bone| Some(build.measure(build.bone_in(bone, pose)?) / bone.length));
        self.sizes.clear();
        self.sizes.extend(sizes.filter(|size| size.is_normal()));
        let Some(last) = self.sizes.len().checked_sub(1) else { return };
        self.sizes.sort_unstable_by(f32::total_cmp);
        let place = SIZE_QUANTILE * last as f32;
        let (low, high) = (self.sizes[place as usize], self.sizes[place.ceil() as usize]);
        self.sized += 1.0;
        self.size += (low + (high - low) * place.fract() - self.size) * self.share();
    }

    /// The trunk's velocity, in arm's lengths a second.
    fn travel(&mut self, build: &Build, pose: &[Option<Point>]) -> Point {
        let steps = build.anchors.iter().zip(&mut self.anchors).filter_map(|(&joint, last)| {
            let before = std::mem::replace(last, pose[joint]);
            Some(pose[joint]? - before?)
        });
        let velocity = mean(steps).map(|step| (step * (self.rate / self.size)).cap_magnitude(RUN));
        velocity.filter(|velocity| velocity.sum().is_finite()).unwrap_or_default()
    }
}
