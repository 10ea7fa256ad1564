//! Tells that a body has come to rest, sooner than a moving average of its motion can.

use super::projection::ticks;

/// A body is at rest once its posture has stayed within this angle, in radians, for so many seconds.
/// That is longer than nearly everyone pauses between two beats of a signal.
const REST: (f32, f64) = (0.05, 0.53);

/// Follows postures as directions, so that a drifting estimate of the body's size is no motion.
pub(crate) struct Stillness {
    /// The posture that the body has stayed near, as a unit vector, and for how many poses.
    anchor: Vec<f32>,
    poses: usize,
    needed: usize,
}

impl Stillness {
    pub fn new(joints: usize, rate: f64) -> Self {
        Self { anchor: vec![0.0; 3 * joints], poses: 0, needed: ticks(REST.1, rate) }
    }

    /// Takes the next normalised pose.
    pub fn push(&mut self, pose: &[f32]) {
        let posture = &pose[..self.anchor.len()];
        let norm = posture.iter().map(|number| number * number).sum::<f32>().sqrt();
        let along: f32 = posture.iter().zip(&self.anchor).map(|(number, anchor)| number * anchor).sum();
        if along > norm * (1.0 - REST.0 * REST.0 / 2.0) {
            self.poses += 1;
        } else {
            self.anchor.iter_mut().zip(posture).for_each(|(anchor, number)| *anchor = number / norm);
            self.poses = 0;
        }
    }

    pub fn clear(&mut self) {
        self.anchor.fill(0.0);
        self.poses = 0;
    }

    pub fn is_at_rest(&self) -> bool {
        self.poses >= self.needed
    }
}
