//! A body's proportions, and where its joints are in a given posture.
//!
//! Positions are in metres, with y up from the floor. Unturned, the body faces z and has its left at +x.

use nalgebra::{Rotation3, Vector3};

use super::dice::Dice;
use super::posture::{LEFT, Posture, RIGHT};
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

/// Where a joint of one side stands among the body's.
pub(super) fn joint(side: usize, part: &str) -> usize {
    let place = SIDE.iter().position(|&name| name == part).expect("the body has this part");
    MIDLINE.len() + side * SIDE.len() + place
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
    pub fn draw(dice: &mut Dice) -> Self {
        let (arms, legs) = (dice.range(0.92, 1.08), dice.range(0.85, 1.1));
        Self {
            scale: dice.range(0.86, 1.12),
            trunk: if dice.chance(0.25) { dice.range(0.39, 0.49) } else { dice.range(0.49, 0.56) },
            shoulders: dice.range(0.3, 0.38),
            hips: dice.range(0.15, 0.25),
            head: dice.range(0.16, 0.24),
            upper_arm: arms * dice.range(0.265, 0.295),
            forearm: arms * dice.range(0.235, 0.265),
            thigh: legs * dice.range(0.38, 0.42),
            shin: legs * dice.range(0.36, 0.41),
            shrug: dice.range(0.2, 1.2),
        }
    }

    /// The joints, with the lowest on the floor and the ankles about the origin.
    pub fn place(&self, posture: &Posture) -> [Point; JOINTS] {
        let chest = turn(0, posture.lean) * turn(2, -posture.bend) * turn(1, posture.twist);
        let face = chest * turn(1, posture.look);
        let top = chest * Point::new(0.0, self.trunk, 0.0);
        let up = |metres: f32| chest * Point::new(0.0, metres, 0.0);
        let head = top + up(self.head);
        let nose = head + face * Point::new(0.0, -0.02, 0.1);

        let side = |side: usize| -> [Point; SIDE.len()] {
            let out = if side == LEFT { 1.0 } else { -1.0 };
            let along = |lift: f32, plane: f32| {
                let ((rise, drop), (ahead, aside)) =
                    (lift.to_radians().sin_cos(), plane.to_radians().sin_cos());
                Point::new(out * rise * aside, -drop, rise * ahead)
            };
            let on_face = |x: f32, y: f32, z: f32| head + face * Point::new(out * x, y, z);
            let (arm, leg) = (posture.arms[side], posture.legs[side]);

            // A lifted arm draws its shoulder up and in, and looks shorter for it.
            let lifted = self.shrug * (arm.x.abs() / 150.0).min(1.0);
            let shoulder =
                top + chest * Point::new(out * (self.shoulders / 2.0 - 0.02 * lifted), 0.04 * lifted, 0.0);
            let elbow = shoulder + chest * along(arm.x, arm.y) * self.upper_arm * (1.0 - 0.25 * lifted);
            let (pointing, across) = (chest * along(arm.z, arm.w), chest * along(arm.z + 90.0, arm.w));
            let wrist = elbow + pointing * self.forearm;
            let on_hand = |length: f32, width: f32| wrist + pointing * length + across * width;

            let hip = Point::new(out * self.hips / 2.0, 0.0, 0.0);
            let knee = hip + along(leg.x, leg.y) * self.thigh;
            let shin = along(leg.z, leg.w);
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
        let whole = turn(1, posture.turn) * turn(0, posture.topple);
        let mut joints = [Point::zeros(); JOINTS];
        for (joint, point) in joints.iter_mut().zip(midline.into_iter().chain(side(LEFT)).chain(side(RIGHT)))
        {
            *joint = whole * point * self.scale;
        }
        let mut origin = (joints[joint(LEFT, "ankle")] + joints[joint(RIGHT, "ankle")]) / 2.0;
        origin.y = joints.iter().map(|joint| joint.y).fold(f32::INFINITY, f32::min);
        joints.map(|joint| joint - origin)
    }
}
