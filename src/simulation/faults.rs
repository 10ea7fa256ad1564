//! What pose estimators get wrong, beyond jitter.

use nalgebra::Rotation3;

use super::physique::part::{ANKLE, EAR, ELBOW, EYE, FOOT, HIP, KNEE, SHOULDER, THUMB, WRIST};
use super::physique::{JOINTS, joint};
use super::posture::{LEFT, RIGHT};
use super::rng::Rng;
use crate::skeleton::{Joint, Point};

enum Fault {
    /// One side's joints, from the first of these parts to the last, are not seen.
    Lost(usize, [usize; 2]),
    /// They are seen elsewhere.
    Astray(usize, [usize; 2], Point),
    /// An arm is reported where arms mostly are: hanging.
    Hanging(usize),
    /// Left and right are swapped.
    Flipped,
    /// The whole body is fitted wrongly: turned about its middle, and scaled.
    Garbled(Rotation3<f32>, f32),
    /// Nobody is found.
    Gone,
}

/// One estimator's faults, as they come and go.
pub(super) struct Faults {
    /// Whether it leaves out what it cannot see, as one on pictures does. A depth sensor guesses.
    leaves_out: bool,
    /// Whether it takes everyone to be facing it, as the first Kinect does.
    assumes_facing: bool,
    /// Whether each arm is often missed when it is raised, as against a background of the sleeve's colour.
    faint: [bool; 2],
    /// Faults of a limb, a second.
    limb_rate: f32,
    /// Faults a second for a body that is side-on, turned away or on the floor.
    body_rate: f32,
    /// Each with the seconds that it has left.
    active: Vec<(Fault, f32)>,
}

impl Faults {
    pub fn draw(noise: f32, leaves_out: bool, rng: &mut Rng) -> Self {
        Self {
            leaves_out,
            assumes_facing: rng.chance(0.4) && !leaves_out,
            faint: [(); 2].map(|()| noise > 1.0 && rng.chance(0.7 * (noise - 1.0))),
            limb_rate: noise * 0.6 * rng.range(0.0, 1.0).powi(3),
            body_rate: noise * rng.range(0.0, 1.0).powi(2),
            active: Vec::new(),
        }
    }

    /// Spoils what is `seen` of the true `joints`, which are in the camera's axes, `step` seconds after the last frame.
    pub fn apply(
        &mut self,
        joints: &[Point; JOINTS],
        lying: bool,
        step: f32,
        seen: &mut [Option<Joint>],
        rng: &mut Rng,
    ) {
        let across = |part| (joints[joint(LEFT, part)] - joints[joint(RIGHT, part)]).normalize();
        let (shoulders, ears) = (across(SHOULDER), across(EAR));
        for (side, away) in [(LEFT, -1.0), (RIGHT, 1.0)] {
            for (part, limit) in [(EAR, 0.6), (EYE, 0.93)] {
                if self.leaves_out && away * ears.z > limit {
                    seen[joint(side, part)] = None;
                }
            }
            // An arm is hard to see behind the body, and when it points at the camera.
            let end_on = (joints[joint(side, WRIST)] - joints[joint(side, ELBOW)]).normalize().z.abs() > 0.85;
            let risk = if end_on || lying || away * shoulders.z > 0.85 { 4.0 } else { 0.5 };
            let raised = joints[joint(side, WRIST)].y > joints[joint(side, SHOULDER)].y - 0.15;
            let faint = if raised && self.faint[side] { 6.0 } else { 0.0 };
            if rng.chance((self.limb_rate * risk + faint) * step) {
                self.begin_limb_fault(side, joints, rng);
            }
        }
        if lying && rng.chance(3.0 * self.body_rate * step) {
            let garbled = Fault::Garbled(Rotation3::new(rng.normal_vector() * 0.6), rng.range(0.65, 1.1));
            let fault = if rng.chance(0.3) { Fault::Gone } else { garbled };
            self.active.push((fault, rng.range(0.1, 1.0)));
        }
        if (lying || shoulders.x < 0.35) && rng.chance(0.6 * self.body_rate * step) {
            self.active.push((Fault::Flipped, 1.5 * rng.range(0.0, 1.0).powi(2)));
        }
        if self.assumes_facing && shoulders.x < -0.2 {
            Fault::Flipped.spoil(joints, seen);
        }
        self.active.retain_mut(|(fault, seconds)| {
            fault.spoil(joints, seen);
            *seconds -= step;
            *seconds > 0.0
        });
    }

    fn begin_limb_fault(&mut self, side: usize, joints: &[Point; JOINTS], rng: &mut Rng) {
        let parts = rng.pick(&[[WRIST, THUMB], [WRIST, THUMB], [ELBOW, THUMB], [ANKLE, FOOT], [KNEE, FOOT]]);
        let fault = match (rng.pick(&[0, 0, 1, 2]), parts[0]) {
            (0, _) if self.leaves_out => Fault::Lost(side, parts),
            (1, WRIST) => Fault::Astray(side, parts, joints[joint(side, HIP)] - joints[joint(side, WRIST)]),
            (1, ELBOW) => Fault::Hanging(side),
            _ => Fault::Astray(side, parts, rng.normal_vector() * 0.08),
        };
        self.active.push((fault, 0.4 * rng.range(0.0, 1.0).powi(2)));
    }
}

impl Fault {
    fn spoil(&self, joints: &[Point; JOINTS], seen: &mut [Option<Joint>]) {
        let limb = |side, [first, last]: [usize; 2]| joint(side, first)..joint(side, last) + 1;
        match *self {
            Self::Lost(side, parts) => seen[limb(side, parts)].fill(None),
            Self::Astray(side, parts, by) => {
                seen[limb(side, parts)].iter_mut().flatten().for_each(|joint| joint.position += by);
            }
            Self::Hanging(side) => {
                let (shoulder, hip) = (joints[joint(side, SHOULDER)], joints[joint(side, HIP)]);
                let down =
                    (hip + joints[joint(1 - side, HIP)] - shoulder - joints[joint(1 - side, SHOULDER)]) / 2.0;
                for part in ELBOW..=THUMB {
                    if let Some(seen) = &mut seen[joint(side, part)] {
                        seen.position = shoulder + down * if part == ELBOW { 0.55 } else { 1.0 };
                    }
                }
            }
            Self::Flipped => (EYE..=FOOT).for_each(|part| seen.swap(joint(LEFT, part), joint(RIGHT, part))),
            Self::Garbled(turn, scale) => {
                let middle = (joints[joint(LEFT, HIP)] + joints[joint(RIGHT, SHOULDER)]) / 2.0;
                for seen in seen.iter_mut().flatten() {
                    seen.position = middle + turn * (seen.position - middle) * scale;
                }
            }
            Self::Gone => seen.fill(None),
        }
    }
}
