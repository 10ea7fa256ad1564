//! A few seconds of figures, and the ways of varying them.

use nalgebra::{Matrix3, Rotation3};
use rand::RngExt;
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

use super::body::Arm;
use super::material::Reel;
use crate::skeleton::Point;

/// Standard deviations: of the camera's tilt, turn and roll in radians, and of the logarithm of a motion's size.
const TURN: [f32; 3] = [0.085, 0.12, 0.05];
const SIZE: f32 = 0.12;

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

/// Consecutive figures.
#[derive(Clone)]
pub(super) struct Excerpt {
    width: usize,
    numbers: Vec<f32>,
}

impl Excerpt {
    /// The figures at these places of a reel. Travel follows the pace at which the places go by.
    pub fn of(reel: &Reel, count: usize, place: impl Fn(f32) -> f32) -> Self {
        let width = reel.figures.width();
        let mut numbers = Vec::with_capacity(count * width);
        for at in 0..count {
            let at = at as f32;
            numbers.extend(reel.figure(place(at)));
            let [before, now] = [at - 1.0, at].map(|at| place(at).clamp(0.0, reel.last()));
            numbers.iter_mut().rev().take(3).for_each(|velocity| *velocity *= now - before);
        }
        Self { width, numbers }
    }

    pub fn len(&self) -> usize {
        self.numbers.len() / self.width
    }

    pub fn figures(&self) -> std::slice::ChunksExact<'_, f32> {
        self.numbers.chunks_exact(self.width)
    }

    pub fn figures_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        self.numbers.chunks_exact_mut(self.width)
    }

    /// Moves each figure towards the other's by the share that its place is given.
    pub fn blend(&mut self, other: &Self, share: impl Fn(f32) -> f32) {
        for (at, (own, other)) in self.figures_mut().zip(other.figures()).enumerate() {
            let share = share(at as f32);
            own.iter_mut().zip(other).for_each(|(own, other)| *own += (other - *own) * share);
        }
    }

    /// Takes one arm from the other, leaving it on its own shoulder.
    pub fn borrow_arm(&mut self, other: &Self, arm: &Arm) {
        for (own, other) in self.figures_mut().zip(other.figures()) {
            let shift = point(own, arm.shoulder) - point(other, arm.shoulder);
            arm.joints.iter().for_each(|&joint| set_point(own, joint, point(other, joint) + shift));
        }
    }

    /// Turns an arm about its shoulder.
    pub fn turn_arm(&mut self, arm: &Arm, turn: Matrix3<f32>) {
        for figure in self.figures_mut() {
            let shoulder = point(figure, arm.shoulder);
            for &joint in &arm.joints {
                set_point(figure, joint, shoulder + turn * (point(figure, joint) - shoulder));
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
        for figure in self.figures() {
            middle.iter_mut().zip(figure).for_each(|(middle, number)| *middle += number / (2.0 * count));
        }
        for figure in self.figures_mut() {
            for joint in 0..width / 3 {
                let middle = point(&middle, joint);
                set_point(figure, joint, view * (middle + (point(figure, joint) - middle) * size));
            }
        }
    }
}

fn point(figure: &[f32], joint: usize) -> Point {
    Point::from_column_slice(&figure[3 * joint..][..3])
}

fn set_point(figure: &mut [f32], joint: usize, point: Point) {
    figure[3 * joint..][..3].copy_from_slice(point.as_slice());
}
