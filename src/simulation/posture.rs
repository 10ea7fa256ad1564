//! A body's joint angles, in degrees.

use nalgebra::{Vector2, Vector4};

use super::rng::Rng;
use crate::skeleton::Point;

/// The index of the left limb.
pub(super) const LEFT: usize = 0;
/// The index of the right limb.
pub(super) const RIGHT: usize = 1;

/// A limb's upper part, as its swing outwards and forwards (the exponential map, which is smooth where
/// it hangs), then the lift and the plane of its lower part (which are smooth where it points up).
///
/// Lift is 0 hanging, 90 level and 180 straight up; past 180 the part leans back in. The plane in
/// which it lifts is 0 out to its own side, 90 forwards and 180 across the body.
pub(super) type Angles = Vector4<f32>;

/// A limb from its two parts, each as `(lift, plane)`.
pub(super) fn limb(upper: (f32, f32), lower: (f32, f32)) -> Angles {
    let (ahead, out) = upper.1.to_radians().sin_cos();
    Angles::new(upper.0 * out, upper.0 * ahead, lower.0, lower.1)
}

/// A limb that bends in the forward plane.
pub(super) fn forwards(upper: f32, lower: f32) -> Angles {
    limb((upper, 85.0), (lower, 90.0))
}

/// The `(lift, plane)` of a part that hangs slanted outwards and forwards by these angles.
pub(super) fn slanted(out: f32, ahead: f32) -> (f32, f32) {
    (out.hypot(ahead), plane(out, ahead))
}

/// The plane of a part that points outwards and forwards by so much. It wraps round behind the body.
pub(super) fn plane(out: f32, ahead: f32) -> f32 {
    90.0 - out.atan2(ahead).to_degrees()
}

/// The lift of a limb's upper part.
pub(super) fn lift(limb: Angles) -> f32 {
    limb.xy().norm()
}

/// The unit vector of a part: outwards, up and forwards.
pub(super) fn direction(lift: f32, plane: f32) -> Point {
    let ((rise, drop), (ahead, out)) = (lift.to_radians().sin_cos(), plane.to_radians().sin_cos());
    Point::new(rise * out, -drop, rise * ahead)
}

/// The unit vectors of a limb's upper and lower part.
pub(super) fn directions(limb: Angles) -> [Point; 2] {
    let lift = lift(limb).max(1e-6);
    let (rise, drop) = lift.to_radians().sin_cos();
    [Point::new(rise * limb.x / lift, -drop, rise * limb.y / lift), direction(limb.z, limb.w)]
}

/// The limb, with each angle off by up to `most`.
pub(super) fn roughly(limb: Angles, most: f32, rng: &mut Rng) -> Angles {
    limb.map(|angle| angle + rng.about(most))
}

/// 1 for the left side and -1 for the right: the sign of a turn or a bend towards it.
pub(super) fn towards(side: usize) -> f32 {
    if side == LEFT { 1.0 } else { -1.0 }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Posture {
    /// Relative to the chest.
    pub arms: [Angles; 2],
    /// Relative to the hips.
    pub legs: [Angles; 2],
    /// The trunk bent forwards.
    pub lean: f32,
    /// The trunk bent to the left.
    pub bend: f32,
    /// The shoulders turned to the left.
    pub twist: f32,
    /// The head turned to the left.
    pub look: f32,
    /// The whole body turned to the left, from facing the camera.
    pub turn: f32,
    /// The whole body tipped forwards, and to the left.
    pub topple: Vector2<f32>,
    /// The whole body turned to the left about its own length.
    pub roll: f32,
    /// Metres above the floor: in a jump, or on a mattress.
    pub height: f32,
    /// See [`is_lying`](Self::is_lying).
    pub down: bool,
    /// Metres a second, forwards.
    pub speed: f32,
}

impl Posture {
    /// One way of standing at ease.
    pub fn at_ease(rng: &mut Rng) -> Self {
        let arm = limb(
            (rng.range(3.0, 15.0), rng.range(-20.0, 40.0)),
            (rng.range(4.0, 22.0), rng.range(45.0, 95.0)),
        );
        let apart = rng.range(-1.0, 7.0);
        let leg = limb((apart, 20.0), (apart, -10.0));
        Self {
            arms: [roughly(arm, 3.0, rng), roughly(arm, 3.0, rng)],
            legs: [roughly(leg, 2.0, rng), roughly(leg, 2.0, rng)],
            lean: rng.about(5.0),
            bend: rng.about(2.5),
            look: rng.about(15.0),
            ..Self::default()
        }
    }

    pub fn with_arm(mut self, side: usize, arm: Angles) -> Self {
        self.arms[side] = arm;
        self
    }

    pub fn with_arms(self, arms: [Angles; 2]) -> Self {
        Self { arms, ..self }
    }

    /// Both arms much the same.
    pub fn with_both(self, arm: Angles, rng: &mut Rng) -> Self {
        self.with_arms([roughly(arm, 8.0, rng), roughly(arm, 8.0, rng)])
    }

    pub fn with_leg(mut self, side: usize, leg: Angles) -> Self {
        self.legs[side] = leg;
        self
    }

    /// Both legs much the same.
    pub fn with_legs(self, leg: Angles, rng: &mut Rng) -> Self {
        Self { legs: [roughly(leg, 6.0, rng), roughly(leg, 6.0, rng)], ..self }
    }

    pub fn leaning(self, lean: f32) -> Self {
        Self { lean, ..self }
    }

    /// Turned further to the left.
    pub fn turned(self, by: f32) -> Self {
        Self { turn: self.turn + by, ..self }
    }

    /// Much the same, with the limbs off by up to `most` and the trunk by half of that.
    pub fn shifted(self, most: f32, rng: &mut Rng) -> Self {
        Self {
            arms: self.arms.map(|arm| roughly(arm, most, rng)),
            legs: self.legs.map(|leg| roughly(leg, most / 2.0, rng)),
            lean: self.lean + rng.about(most / 2.0),
            bend: self.bend + rng.about(most / 2.0),
            twist: self.twist + rng.about(most),
            look: rng.about(50.0),
            ..self
        }
    }

    /// Whether the body lies on a bed or the floor, flat or in a heap.
    pub fn is_lying(&self) -> bool {
        self.down
    }

    /// The posture at `share` of the way to `other`.
    pub fn towards(&self, other: &Self, share: f32) -> Self {
        let mix = |from: f32, to: f32| from + (to - from) * share;
        Self {
            arms: [LEFT, RIGHT].map(|side| self.arms[side].lerp(&other.arms[side], share)),
            legs: [LEFT, RIGHT].map(|side| self.legs[side].lerp(&other.legs[side], share)),
            lean: mix(self.lean, other.lean),
            bend: mix(self.bend, other.bend),
            twist: mix(self.twist, other.twist),
            look: mix(self.look, other.look),
            turn: mix(self.turn, other.turn),
            topple: self.topple.lerp(&other.topple, share),
            roll: mix(self.roll, other.roll),
            height: mix(self.height, other.height),
            down: if share < 0.3 { self.down } else { other.down },
            speed: mix(self.speed, other.speed),
        }
    }
}
