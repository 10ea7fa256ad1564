//! A body's proportions, and where its joints are in a given posture.
//!
//! Positions are in metres, with y up from the floor. Unturned, the body faces z and has its left at +x.

use nalgebra::{Rotation3, Vector3};

use super::posture::{Angles, LEFT, Posture, RIGHT, direction, directions, lift};
use super::rng::Rng;
use crate::skeleton::{Axes, Layout, Point};

const MIDLINE: [&str; 6] = ["pelvis", "spine", "spine_shoulder", "neck", "head", "nose"];
const SIDE: [&str; 15] = [
    "eye", "ear", "mouth", "shoulder", "elbow", "wrist", "hand", "index", "pinky", "thumb", "hip", "knee",
    "ankle", "heel", "foot",
];

/// How many joints the body has. Every layout's are among them, or are derived from them.
pub(super) const JOINTS: usize = MIDLINE.len() + 2 * SIDE.len();

/// The body's joints, as a layout.
pub(super) fn layout() -> Layout {
    let sides = ["left", "right"].into_iter().flat_map(|side| {
        SIDE.map(|part| if part == "mouth" { format!("mouth_{side}") } else { format!("{side}_{part}") })
    });
    let joints = MIDLINE.map(str::to_owned).into_iter().chain(sides).collect();
    Layout::new("signaller", joints, Axes::YUpXRight).expect("the names differ")
}

/// Where a joint stands among those of its side.
pub(super) mod part {
    pub const EYE: usize = 0;
    pub const EAR: usize = 1;
    pub const SHOULDER: usize = 3;
    pub const ELBOW: usize = 4;
    pub const WRIST: usize = 5;
    pub const THUMB: usize = 9;
    pub const HIP: usize = 10;
    pub const KNEE: usize = 11;
    pub const ANKLE: usize = 12;
    pub const FOOT: usize = 14;
}

/// Where a joint of one side stands among the body's.
pub(super) const fn joint(side: usize, part: usize) -> usize {
    MIDLINE.len() + side * SIDE.len() + part
}

/// A turn about one of the axes x, y and z.
pub(super) fn turn(axis: usize, degrees: f32) -> Rotation3<f32> {
    Rotation3::from_axis_angle(&Vector3::ith_axis(axis), degrees.to_radians())
}

/// Lengths as a sensor reports them, which differ more than people do: a Kinect puts the hips far
/// higher than OpenPose.
pub(super) struct Physique {
    scale: f32,
    trunk: f32,
    shoulders: f32,
    hips: f32,
    head: f32,
    upper_arm: f32,
    forearm: f32,
    thigh: f32,
    shin: f32,
    /// How much the shoulder rides up with a lifted arm.
    shrug: f32,
}

impl Physique {
    pub fn draw(rng: &mut Rng) -> Self {
        let (arms, legs) = (rng.range(0.92, 1.08), rng.range(0.9, 1.16));
        Self {
            scale: rng.range(0.86, 1.12),
            trunk: if rng.chance(0.25) { rng.range(0.39, 0.49) } else { rng.range(0.49, 0.56) },
            shoulders: rng.range(0.28, 0.4),
            hips: rng.range(0.15, 0.25),
            head: rng.range(0.16, 0.24),
            upper_arm: arms * rng.range(0.265, 0.295),
            forearm: arms * rng.range(0.235, 0.265),
            thigh: legs * rng.range(0.38, 0.42),
            shin: legs * rng.range(0.36, 0.41),
            shrug: rng.range(0.2, 1.2),
        }
    }

    /// How far a lifted arm draws its shoulder up and in, and so looks shorter, from 0 to about 1.
    fn lifted(&self, arm: Angles) -> f32 {
        self.shrug * (lift(arm) / 150.0).min(1.0)
    }

    /// The left shoulder and elbow, from the top of the trunk.
    fn shoulder_and_elbow(&self, arm: Angles, upper: Point) -> [Point; 2] {
        let lifted = self.lifted(arm);
        let shoulder = Point::new(self.shoulders / 2.0 - 0.035 * lifted, 0.04 * lifted, 0.0);
        [shoulder, shoulder + upper * self.upper_arm * (1.0 - 0.25 * lifted)]
    }

    /// The raised arm, with its forearm leant so that two such arms have their wrists `gap` metres apart.
    pub fn with_wrists_apart(&self, mut arm: Angles, gap: f32) -> Angles {
        let [_, elbow] = self.shoulder_and_elbow(arm, directions(arm)[0]);
        let inwards = (elbow.x - gap / 2.0) / (self.forearm * arm.w.to_radians().cos());
        arm.z = 180.0 + inwards.clamp(-0.95, 0.95).asin().to_degrees();
        arm
    }

    /// The joints, with the trunk or the legs resting on the floor and the ankles about the origin.
    pub fn place(&self, posture: &Posture) -> [Point; JOINTS] {
        let chest = turn(0, posture.lean) * turn(2, -posture.bend) * turn(1, posture.twist);
        let face = chest * turn(1, posture.look);
        let top = chest * Point::new(0.0, self.trunk, 0.0);
        let up = |metres: f32| chest * Point::new(0.0, metres, 0.0);
        let head = top + up(self.head);
        let nose = head + face * Point::new(0.0, -0.02, 0.1);

        let side = |side: usize| -> [Point; SIDE.len()] {
            let out = if side == LEFT { 1.0 } else { -1.0 };
            let own = |point: Point| Point::new(out * point.x, point.y, point.z);
            let on_face = |x: f32, y: f32, z: f32| head + face * Point::new(out * x, y, z);
            let (arm, leg) = (posture.arms[side], posture.legs[side]);

            let [upper, lower] = directions(arm);
            let [shoulder, elbow] = self.shoulder_and_elbow(arm, upper).map(|joint| top + chest * own(joint));
            let (pointing, across) = (chest * own(lower), chest * own(direction(arm.z + 90.0, arm.w)));
            let wrist = elbow + pointing * self.forearm;
            let on_hand = |length: f32, width: f32| wrist + pointing * length + across * width;

            let [thigh, shin] = directions(leg).map(own);
            let hip = Point::new(out * self.hips / 2.0, 0.0, 0.0);
            let knee = hip + thigh * self.thigh;
            let ankle = knee + shin * self.shin;
            let toes = Point::new(out * 0.2, shin.z, -shin.y);
            [
                on_face(0.032, 0.015, 0.08),
                on_face(0.075, 0.0, 0.0),
                on_face(0.025, -0.055, 0.08),
                shoulder,
                elbow,
                wrist,
                on_hand(0.07, 0.0),
                on_hand(0.1, 0.02),
                on_hand(0.09, -0.025),
                on_hand(0.06, 0.04),
                hip,
                knee,
                ankle,
                ankle + shin * 0.05 - toes * 0.04,
                ankle + shin * 0.05 + toes * 0.13,
            ]
        };

        let midline = [Point::zeros(), top * 0.6, top + up(0.04), top + up(0.09), head, nose];
        let axis = Point::new(posture.topple.x, 0.0, -posture.topple.y);
        let whole = turn(1, posture.turn) * Rotation3::new(axis.map(f32::to_radians)) * turn(1, posture.roll);
        let mut joints = [Point::zeros(); JOINTS];
        for (joint, point) in joints.iter_mut().zip(midline.into_iter().chain(side(LEFT)).chain(side(RIGHT)))
        {
            *joint = whole * point * self.scale;
        }
        let mut origin = (joints[joint(LEFT, part::ANKLE)] + joints[joint(RIGHT, part::ANKLE)]) / 2.0;
        let supports = [part::SHOULDER, part::HIP, part::KNEE, part::ANKLE, part::FOOT];
        let heights =
            supports.into_iter().flat_map(|part| [LEFT, RIGHT].map(|side| joints[joint(side, part)].y));
        origin.y = heights.fold(f32::INFINITY, f32::min) - posture.height;
        joints.map(|joint| joint - origin)
    }
}
