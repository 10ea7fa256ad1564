//! Normalises a pose: the same posture on a reference skeleton, wherever and however large it was seen.
//!
//! A normalised pose is x, y and z of each joint from the middle of the anchors, and then the velocity
//! of that middle. Its unit is an arm's length, or the same share of any other skeleton. Unlike a
//! shape, it keeps which way is up.

use serde::{Deserialize, Serialize};

use crate::geometry::fixed_rank::Trajectory;
use crate::skeleton::{Point, Pose};

/// Seconds over which the body's size and heading are averaged.
const MEMORY: f32 = 1.0;
/// Bones shorter than this say little of the body's size.
const LONG_BONE: f32 = 0.25;
/// Which of the bones' size estimates is taken. Above the median, as a picture only ever shortens a bone.
const SIZE_QUANTILE: f32 = 0.6;
/// No bone is taken to be longer than this.
const LONGEST: f32 = 3.0;
/// The length of the longest chain of bones, from the pelvis to a hand.
pub(crate) const REACH: f32 = 2.3;

/// The way from one joint to the next.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bone {
    /// `None` for a joint that hangs from the middle of the anchors.
    pub parent: Option<usize>,
    pub child: usize,
    pub length: f32,
    /// The share of its length that counts. Hands and feet are noisy, and so are shortened.
    pub weight: f32,
    /// How it is taken to lie until it has been seen.
    pub rest: [f32; 3],
}

/// The body on to which every pose is retargeted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ReferenceSkeleton {
    pub joints: usize,
    /// Parents first.
    pub bones: Vec<Bone>,
    /// The joints whose middle is the origin.
    pub anchors: Vec<usize>,
    /// Left and right joints whose difference says which way the body faces. None in a picture.
    pub across: Vec<(usize, usize)>,
    /// Whether depth is measured, so that a bone's length never changes. Other depth is left out.
    pub rigid: bool,
    /// The limit on the anchors' speed, a second.
    pub top_speed: f32,
    /// The publisher's units to one of ours, for joints that form no bone to measure.
    pub fixed_size: Option<f32>,
}

impl ReferenceSkeleton {
    /// How many numbers a normalised pose has.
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
            && (0.0..1e6).contains(&self.top_speed)
            && self.fixed_size.is_none_or(f32::is_normal)
            && numbers.all(|number| number.abs() < 100.0)
    }
}

fn mean(points: impl Iterator<Item = Point>) -> Option<Point> {
    let (sum, count) = points.fold((Point::zeros(), 0.0), |(sum, count), point| (sum + point, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// Normalises one person's poses, from the past only.
pub(crate) struct Normaliser {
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
    normalised: Vec<f32>,
}

impl Normaliser {
    pub fn new(skeleton: &ReferenceSkeleton, rate: f64) -> Self {
        Self {
            rate: rate as f32,
            sized: 0.0,
            size: 0.0,
            heading: Point::zeros(),
            bones: vec![None; skeleton.bones.len()],
            anchors: vec![None; skeleton.anchors.len()],
            sizes: Vec::with_capacity(skeleton.bones.len() + 1),
            points: vec![Point::zeros(); skeleton.joints + 1],
            normalised: vec![0.0; skeleton.width()],
        }
    }

    /// Consecutive poses, normalised. Those before the first that shows a size are left out.
    pub fn all<'a>(
        skeleton: &ReferenceSkeleton,
        rate: f64,
        poses: impl Iterator<Item = &'a Pose>,
    ) -> Trajectory {
        let (mut normaliser, mut all) = (Self::new(skeleton, rate), Trajectory::new(skeleton.width()));
        for pose in poses {
            normaliser.normalise(skeleton, pose).inspect(|pose| all.push(pose));
        }
        all
    }

    pub fn clear(&mut self) {
        self.sized = 0.0;
        self.bones.fill(None);
        self.anchors.fill(None);
    }

    /// The next pose, normalised, or `None` until a body with a size has been seen.
    ///
    /// A bone that is missing stays as it was.
    pub fn normalise(&mut self, skeleton: &ReferenceSkeleton, pose: &[Option<Point>]) -> Option<&[f32]> {
        self.follow_size(skeleton, pose);
        if self.sized == 0.0 {
            return None;
        }
        self.points.fill(Point::zeros());
        for (bone, last) in skeleton.bones.iter().zip(&mut self.bones) {
            if let Some(seen) = skeleton.bone_in(bone, pose) {
                let fixed = skeleton.rigid && bone.parent.is_some();
                let scaled = seen * if fixed { bone.length / seen.norm() } else { self.size.recip() };
                *last =
                    Some(scaled.cap_magnitude(LONGEST)).filter(|scaled| scaled.sum().is_finite()).or(*last);
            }
            let from = bone.parent.map_or(Point::zeros(), |parent| self.points[parent]);
            self.points[bone.child] = from + last.unwrap_or(bone.rest.into()) * bone.weight;
        }
        let middle = mean(skeleton.anchors.iter().map(|&joint| self.points[joint]))?;
        self.points.iter_mut().for_each(|point| *point -= middle);
        self.points[skeleton.joints] = self.velocity(skeleton, pose);

        let across: Point =
            skeleton.across.iter().map(|&(left, right)| self.points[left] - self.points[right]).sum();
        self.heading += (across - self.heading) * self.share();
        let facing = self.heading.xz().try_normalize(1e-3).unwrap_or([1.0, 0.0].into());
        for (point, out) in self.points.iter().zip(self.normalised.as_chunks_mut().0) {
            let depth = facing.x * point.z - facing.y * point.x;
            *out = [facing.dot(&point.xz()), point.y, if skeleton.rigid { depth } else { 0.0 }];
        }
        Some(&self.normalised)
    }

    /// The weight of the newest pose in a running mean.
    fn share(&self) -> f32 {
        (1.0 / self.sized).max(1.0 / (MEMORY * self.rate))
    }

    fn follow_size(&mut self, skeleton: &ReferenceSkeleton, pose: &[Option<Point>]) {
        let long = skeleton.bones.iter().filter(|bone| bone.length > LONG_BONE);
        let sizes =
            long.filter_map(|bone| Some(skeleton.measure(skeleton.bone_in(bone, pose)?) / bone.length));
        self.sizes.clear();
        self.sizes.extend(sizes.filter(|size| size.is_normal()).chain(skeleton.fixed_size));
        let Some(last) = self.sizes.len().checked_sub(1) else { return };
        self.sizes.sort_unstable_by(f32::total_cmp);
        let place = SIZE_QUANTILE * last as f32;
        let (low, high) = (self.sizes[place as usize], self.sizes[place.ceil() as usize]);
        self.sized += 1.0;
        self.size += (low + (high - low) * place.fract() - self.size) * self.share();
    }

    /// The anchors' velocity, a second.
    fn velocity(&mut self, skeleton: &ReferenceSkeleton, pose: &[Option<Point>]) -> Point {
        let steps = skeleton.anchors.iter().zip(&mut self.anchors).filter_map(|(&joint, last)| {
            let before = std::mem::replace(last, pose[joint]);
            Some(pose[joint]? - before?)
        });
        let velocity =
            mean(steps).map(|step| (step * (self.rate / self.size)).cap_magnitude(skeleton.top_speed));
        velocity.filter(|velocity| velocity.sum().is_finite()).unwrap_or_default()
    }
}
