//! A few seconds of normalised poses, and the ways of varying them.

use nalgebra::{Matrix3, Rotation3};
use rand::RngExt;
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

use crate::skeleton::Point;
use crate::training::body::Limb;
use crate::training::set::Sequence;

/// Standard deviations: of the camera's tilt, turn and roll in radians, and of the logarithm of a motion's size.
const TURN: [f32; 3] = [0.085, 0.12, 0.05];
const SIZE: f32 = 0.12;
/// Standard deviations of each joint's constant offset, as builds and habits differ, and of its jitter.
const OFFSET: f32 = 0.02;
const JITTER: f32 = 0.01;

pub(super) type Rng = Pcg64Mcg;

/// A draw from the normal distribution with this standard deviation, cut off at 2.5 of them.
pub(super) fn normal(rng: &mut Rng, deviation: f32) -> f32 {
    deviation * rng.sample::<f32, _>(StandardNormal).clamp(-2.5, 2.5)
}

/// Any of these. Panics if there are none.
pub(super) fn pick<'a, T>(rng: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[rng.random_range(0..choices.len())]
}

/// Rises smoothly from 0 to 1 as `x` does.
pub(super) fn ease(x: f32) -> f32 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

/// Consecutive poses.
#[derive(Clone)]
pub(super) struct Excerpt {
    width: usize,
    numbers: Vec<f32>,
}

impl Excerpt {
    /// The poses at these places of a sequence. The velocity follows the pace at which the places go by.
    pub fn of(sequence: &Sequence, count: usize, place: impl Fn(f32) -> f32) -> Self {
        let width = sequence.poses.width();
        let mut numbers = Vec::with_capacity(count * width);
        for at in 0..count {
            let at = at as f32;
            numbers.extend(sequence.pose(place(at)));
            let [before, now] = [at - 1.0, at].map(|at| place(at).clamp(0.0, sequence.last()));
            numbers.iter_mut().rev().take(3).for_each(|velocity| *velocity *= now - before);
        }
        Self { width, numbers }
    }

    pub fn len(&self) -> usize {
        self.numbers.len() / self.width
    }

    pub fn poses(&self) -> std::slice::ChunksExact<'_, f32> {
        self.numbers.chunks_exact(self.width)
    }

    pub fn poses_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        self.numbers.chunks_exact_mut(self.width)
    }

    /// Moves each pose towards the other's by the share that its place is given.
    pub fn blend(&mut self, other: &Self, share: impl Fn(f32) -> f32) {
        for (at, (own, other)) in self.poses_mut().zip(other.poses()).enumerate() {
            let share = share(at as f32);
            own.iter_mut().zip(other).for_each(|(own, other)| *own += (other - *own) * share);
        }
    }

    /// Takes one arm from the other, leaving it on its own shoulder.
    pub fn borrow_arm(&mut self, other: &Self, arm: &Limb) {
        for (own, other) in self.poses_mut().zip(other.poses()) {
            let shift = point(own, arm.root) - point(other, arm.root);
            arm.joints.iter().for_each(|&joint| set_point(own, joint, point(other, joint) + shift));
        }
    }

    /// Turns an arm about its shoulder.
    pub fn turn_arm(&mut self, arm: &Limb, turn: Matrix3<f32>) {
        for pose in self.poses_mut() {
            let shoulder = point(pose, arm.root);
            for &joint in &arm.joints {
                set_point(pose, joint, shoulder + turn * (point(pose, joint) - shoulder));
            }
        }
    }

    /// The same performance, larger or smaller, before a camera that is turned a little.
    pub fn vary(&mut self, spatial: bool, rng: &mut Rng) {
        let [tilt, yaw, roll] = TURN.map(|deviation| normal(rng, deviation));
        let view = match spatial {
            true => Rotation3::new(Point::new(tilt, yaw, roll)).into_inner(),
            // In a picture, turning and tilting change the width against the height.
            false => {
                Matrix3::from_diagonal(&Point::new(tilt.exp(), 1.0, 1.0)) * Rotation3::new(Point::z() * roll)
            }
        };
        let size = normal(rng, SIZE).exp();
        let (count, width) = (self.len() as f32, self.width);
        let mut middle: Vec<f32> = self.numbers[..width].iter().map(|first| first / 2.0).collect();
        for pose in self.poses() {
            middle.iter_mut().zip(pose).for_each(|(middle, number)| *middle += number / (2.0 * count));
        }
        middle[width - 3..].fill(0.0);
        let mut offsets = vec![0.0; width];
        for (index, offset) in offsets[..width - 3].iter_mut().enumerate() {
            *offset = if spatial || index % 3 < 2 { normal(rng, OFFSET) } else { 0.0 };
        }
        for pose in self.poses_mut() {
            for joint in 0..width / 3 {
                let middle = point(&middle, joint);
                let resized = middle + (point(pose, joint) - middle) * size;
                set_point(pose, joint, view * resized + point(&offsets, joint));
            }
        }
    }

    /// Adds a sensor's white noise to the joints.
    pub fn jitter(&mut self, spatial: bool, rng: &mut Rng) {
        let reach = 12f32.sqrt() * normal(rng, JITTER);
        for pose in self.poses_mut() {
            for joint in pose.as_chunks_mut::<3>().0.iter_mut().rev().skip(1) {
                let axes = &mut joint[..if spatial { 3 } else { 2 }];
                axes.iter_mut().for_each(|number| *number += reach * (rng.random::<f32>() - 0.5));
            }
        }
    }

    /// What a slow camera gives: only every `step`th pose is seen, and those between are interpolated.
    pub fn thin(&mut self, step: usize, first: usize) {
        let width = self.width;
        for start in (first..self.len().saturating_sub(step)).step_by(step) {
            for (ahead, index) in itertools::iproduct!(1..step, 0..width) {
                let [from, to] = [start, start + step].map(|at| self.numbers[at * width + index]);
                self.numbers[(start + ahead) * width + index] =
                    from + (to - from) * ahead as f32 / step as f32;
            }
        }
    }
}

fn point(pose: &[f32], joint: usize) -> Point {
    Point::from_column_slice(&pose[3 * joint..][..3])
}

fn set_point(pose: &mut [f32], joint: usize, point: Point) {
    pose[3 * joint..][..3].copy_from_slice(point.as_slice());
}
