//! A body's joint angles, and a movement as postures passed through in time. Angles are in degrees.

use std::f32::consts::PI;

use nalgebra::Vector4;

use super::dice::Dice;

/// The index of the left limb.
pub(super) const LEFT: usize = 0;
/// The index of the right limb.
pub(super) const RIGHT: usize = 1;

/// The lift and the plane of a limb's upper part, then of its lower part.
///
/// Lift is 0 hanging, 90 level and 180 straight up; past 180 the part leans back in. The plane in
/// which it lifts is 0 out to its own side, 90 forwards and 180 across the body.
pub(super) type Limb = Vector4<f32>;

/// A limb from its two parts, each as `(lift, plane)`.
pub(super) fn limb(upper: (f32, f32), lower: (f32, f32)) -> Limb {
    Limb::new(upper.0, upper.1, lower.0, lower.1)
}

/// A limb that bends in the forward plane.
pub(super) fn forwards(upper: f32, lower: f32) -> Limb {
    limb((upper, 85.0), (lower, 90.0))
}

/// The limb, with each angle off by up to `most`.
pub(super) fn roughly(limb: Limb, most: f32, dice: &mut Dice) -> Limb {
    limb.map(|angle| angle + dice.about(most))
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Posture {
    /// Relative to the chest.
    pub arms: [Limb; 2],
    /// Relative to the hips.
    pub legs: [Limb; 2],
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
    /// The whole body tipped forwards.
    pub topple: f32,
    /// Metres a second, forwards.
    pub speed: f32,
}

impl Posture {
    /// One way of standing at ease.
    pub fn at_ease(dice: &mut Dice) -> Self {
        let arm = limb(
            (dice.range(3.0, 15.0), dice.range(-20.0, 40.0)),
            (dice.range(4.0, 22.0), dice.range(45.0, 95.0)),
        );
        let apart = dice.range(-1.0, 7.0);
        let leg = limb((apart, 20.0), (apart, -10.0));
        Self {
            arms: [roughly(arm, 4.0, dice), roughly(arm, 4.0, dice)],
            legs: [roughly(leg, 2.0, dice), roughly(leg, 2.0, dice)],
            lean: dice.about(5.0),
            bend: dice.about(2.5),
            look: dice.about(15.0),
            ..Self::default()
        }
    }

    pub fn with_arm(mut self, side: usize, arm: Limb) -> Self {
        self.arms[side] = arm;
        self
    }

    pub fn with_arms(self, arms: [Limb; 2]) -> Self {
        Self { arms, ..self }
    }

    /// Both arms much the same.
    pub fn with_both(self, arm: Limb, dice: &mut Dice) -> Self {
        self.with_arms([roughly(arm, 8.0, dice), roughly(arm, 8.0, dice)])
    }

    pub fn with_leg(mut self, side: usize, leg: Limb) -> Self {
        self.legs[side] = leg;
        self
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
            topple: mix(self.topple, other.topple),
            speed: mix(self.speed, other.speed),
        }
    }
}

/// Postures at rising times, with an eased move from each to the next.
#[derive(Clone, Debug)]
pub(super) struct Movement {
    keys: Vec<(f32, Posture)>,
    /// The seconds that it is to last.
    pub seconds: f32,
    /// The seconds by which the forearms trail the upper arms.
    pub whip: f32,
    /// The seconds by which each arm trails the trunk.
    pub delays: [f32; 2],
}

impl Movement {
    pub fn new(from: Posture, seconds: f32) -> Self {
        Self { keys: vec![(0.0, from)], seconds, whip: 0.0, delays: [0.0; 2] }
    }

    /// The time and the posture that it has reached.
    pub fn last(&self) -> (f32, Posture) {
        self.keys[self.keys.len() - 1]
    }

    /// When the first move ends.
    pub fn entry(&self) -> f32 {
        self.keys.get(1).map_or(0.0, |key| key.0)
    }

    pub fn has_time(&self) -> bool {
        self.last().0 < self.seconds
    }

    /// Moves on to a posture, in so many seconds.
    pub fn to(&mut self, posture: Posture, seconds: f32) -> &mut Self {
        self.keys.push((self.last().0 + seconds.max(1e-3), posture));
        self
    }

    pub fn hold(&mut self, seconds: f32) -> &mut Self {
        self.to(self.last().1, seconds)
    }

    /// Breaks off `exit` seconds before the end, to arrive at a posture then.
    pub fn finish(&mut self, posture: Posture, exit: f32) {
        let cut = self.seconds - exit;
        let reached = self.plain(cut);
        self.keys.retain(|key| key.0 < cut);
        self.keys.extend([(cut, reached), (self.seconds, posture)]);
    }

    /// The posture at `t` seconds.
    pub fn at(&self, t: f32) -> Posture {
        let mut posture = self.plain(t);
        for (side, delay) in self.delays.into_iter().enumerate() {
            let [upper, lower] = [delay, delay + self.whip].map(|lag| self.plain(t - lag).arms[side]);
            posture.arms[side] = limb((upper.x, upper.y), (lower.z, lower.w));
        }
        posture
    }

    fn plain(&self, t: f32) -> Posture {
        let next = self.keys.partition_point(|key| key.0 <= t);
        let (start, from) = &self.keys[next.saturating_sub(1)];
        match self.keys.get(next).filter(|_| next > 0) {
            Some((end, to)) => from.towards(to, (1.0 - (PI * (t - start) / (end - start)).cos()) / 2.0),
            None => *from,
        }
    }
}
