//! Where hands go: inverse kinematics for an arm, and the places where a hand comes to rest.

use super::physique::turn;
use super::posture::{Angles, Posture, directions, limb, plane, roughly, slanted};
use super::rng::Rng;
use crate::skeleton::Point;

/// A typical body's measures, in metres.
const HALF_SHOULDERS: f32 = 0.17;
const UPPER_ARM: f32 = 0.28;
const FOREARM: f32 = 0.25;

/// A place for a wrist, in metres from the middle of the shoulders: out to its own side, up and forwards.
pub(super) fn spot(out: f32, up: f32, ahead: f32) -> Point {
    Point::new(out, up, ahead)
}

/// The place, off by up to `most` metres each way.
pub(super) fn near(spot: Point, most: f32, rng: &mut Rng) -> Point {
    spot.map(|metres| metres + rng.about(most))
}

/// The arm that puts its wrist at a spot, or points there if that is too far. `flare` swivels the elbow outwards.
pub(super) fn reach(wrist: Point, flare: f32) -> Angles {
    let from_shoulder = wrist - Point::x() * HALF_SHOULDERS;
    let axis = from_shoulder.try_normalize(1e-4).unwrap_or(Point::z());
    let distance = from_shoulder.norm().clamp(0.1, 0.99 * (UPPER_ARM + FOREARM));
    let (outwards, tucked) = flare.to_radians().sin_cos();
    let pole = Point::new(outwards, -tucked * (axis.z + 0.2), tucked * (axis.y - 0.1));
    let pole = (pole - axis * pole.dot(&axis)).try_normalize(1e-4).unwrap_or(Point::x());
    let along = (UPPER_ARM.powi(2) - FOREARM.powi(2) + distance.powi(2)) / (2.0 * distance);
    let elbow = axis * along + pole * (UPPER_ARM.powi(2) - along.powi(2)).sqrt();
    let angles = |bone: Point| (bone.xz().norm().atan2(-bone.y).to_degrees(), plane(bone.x, bone.z));
    limb(angles(elbow), angles(axis * distance - elbow))
}

impl Posture {
    /// With a wrist at a spot in the room, whose up is not tilted by the trunk's lean.
    pub(super) fn with_hand(self, side: usize, wrist: Point, flare: f32) -> Self {
        self.with_arm(side, reach(turn(0, -self.lean) * wrist, flare))
    }

    /// With each wrist at that spot on its own side.
    pub(super) fn with_hands(self, wrist: Point, flare: f32, rng: &mut Rng) -> Self {
        (0..2).fold(self, |posture, side| posture.with_hand(side, near(wrist, 0.03, rng), flare))
    }

    /// Whether the arms could be taken for one of the two held signals.
    pub(super) fn resembles_held_signal(&self) -> bool {
        let both = |test: fn([Point; 2]) -> bool| self.arms.into_iter().map(directions).all(test);
        both(|parts| parts.iter().all(|part| part.x > 0.6 && part.y.abs() < 0.55))
            || both(|[upper, lower]| upper.x < 0.03 && upper.y < -0.7 && lower.x < -0.2 && lower.y < -0.55)
    }
}

/// Places where a hand comes to rest.
#[derive(Clone, Copy)]
pub(super) enum Place {
    OnHip,
    Folded,
    InPocket,
    /// Held by the other one, low in front, with the elbows loose.
    Clasped,
    BeforeThigh,
    BehindBack,
    AtBelly,
    AtChest,
    HoldingPhone,
    AtEar,
    AtFace,
    OnHead,
    BehindNeck,
    OtherShoulder,
    OtherElbow,
    /// On a wall, a rail or a strap.
    Propped,
    Surrendering,
    Shrugging,
}

impl Place {
    pub const FOR_BOTH: [(Self, u32); 14] = [
        (Self::OnHip, 3),
        (Self::Folded, 4),
        (Self::InPocket, 2),
        (Self::Clasped, 6),
        (Self::BeforeThigh, 3),
        (Self::BehindBack, 3),
        (Self::AtBelly, 3),
        (Self::AtChest, 1),
        (Self::HoldingPhone, 2),
        (Self::AtFace, 2),
        (Self::OnHead, 1),
        (Self::BehindNeck, 1),
        (Self::Surrendering, 1),
        (Self::Shrugging, 1),
    ];
    pub const FOR_ONE: [(Self, u32); 15] = [
        (Self::OnHip, 2),
        (Self::Folded, 1),
        (Self::InPocket, 2),
        (Self::Clasped, 1),
        (Self::BehindBack, 1),
        (Self::AtBelly, 2),
        (Self::AtChest, 1),
        (Self::HoldingPhone, 2),
        (Self::AtEar, 2),
        (Self::AtFace, 4),
        (Self::OnHead, 3),
        (Self::BehindNeck, 2),
        (Self::OtherShoulder, 1),
        (Self::OtherElbow, 2),
        (Self::Propped, 1),
    ];

    pub fn arm(self, rng: &mut Rng) -> Angles {
        let mut range = |low: f32, high: f32| rng.range(low, high);
        let (wrist, flare) = match self {
            Self::Clasped | Self::BehindBack | Self::BeforeThigh => return self.low_arm(rng),
            Self::Surrendering => return roughly(limb((70.0, 25.0), (172.0, 40.0)), 20.0, rng),
            Self::OnHip => (spot(0.19, range(-0.42, -0.3), 0.0), range(55.0, 90.0)),
            Self::Folded => (spot(range(-0.12, 0.0), range(-0.3, -0.15), 0.17), range(20.0, 55.0)),
            Self::InPocket => (spot(0.17, range(-0.5, -0.38), 0.06), range(20.0, 65.0)),
            Self::AtBelly => (spot(0.07, range(-0.36, -0.22), 0.2), range(20.0, 55.0)),
            Self::AtChest => (spot(0.07, -0.1, 0.16), range(10.0, 60.0)),
            Self::HoldingPhone => (spot(0.07, range(-0.25, 0.0), 0.28), range(0.0, 35.0)),
            Self::AtEar => (spot(0.11, 0.1, 0.08), range(0.0, 60.0)),
            Self::AtFace => (spot(0.05, range(0.0, 0.18), 0.17), range(0.0, 55.0)),
            Self::OnHead => (spot(0.11, 0.3, 0.03), range(35.0, 90.0)),
            Self::BehindNeck => (spot(0.08, 0.15, -0.05), range(20.0, 85.0)),
            Self::OtherShoulder => (spot(-0.1, -0.03, 0.14), range(0.0, 30.0)),
            Self::OtherElbow => (spot(-0.1, -0.3, 0.14), range(15.0, 45.0)),
            Self::Propped => (spot(range(0.25, 0.65), range(-0.4, 0.35), range(0.0, 0.3)), range(10.0, 50.0)),
            Self::Shrugging => (spot(0.36, -0.2, 0.2), range(0.0, 25.0)),
        };
        reach(near(wrist, 0.05, rng), flare)
    }

    /// Resting hands that meet have the elbows bent, or well outside the shoulders. Those of `land` are neither.
    fn low_arm(self, rng: &mut Rng) -> Angles {
        let bent = matches!(self, Self::Clasped) && rng.chance(0.65);
        let out = if bent || matches!(self, Self::BeforeThigh) { 1.0 } else { 8.0 }
            + 14.0 * rng.range(0.0, 1.0).powi(2);
        let (upper, lower) = match self {
            Self::Clasped if bent => {
                (rng.range(-5.0, 15.0), (-out - rng.range(30.0, 55.0), rng.range(45.0, 70.0)))
            }
            Self::Clasped => (rng.range(-5.0, 15.0), (-out - rng.range(28.0, 50.0), rng.range(15.0, 50.0))),
            Self::BehindBack => {
                (rng.range(-35.0, -12.0), (-out - rng.range(28.0, 60.0), rng.range(-15.0, 5.0)))
            }
            _ => (rng.range(-8.0, 12.0), (-out - rng.range(0.0, 16.0), rng.range(10.0, 35.0))),
        };
        limb(slanted(out, upper), slanted(lower.0, lower.1))
    }
}

/// One way of resting the hands, other than letting both hang.
pub(super) fn settled(posture: Posture, rng: &mut Rng) -> Posture {
    let side = rng.side();
    let settled = if rng.chance(0.55) {
        let arm = rng.weighted(&Place::FOR_BOTH).arm(rng);
        posture.with_arms([roughly(arm, 3.0, rng), roughly(arm, 3.0, rng)])
    } else {
        one_hand_free(posture, side, rng).with_arm(side, rng.weighted(&Place::FOR_ONE).arm(rng))
    };
    if settled.resembles_held_signal() { settled.with_arm(side, posture.arms[side]) } else { settled }
}

/// With both hands resting low, which is as near to `land` as idle hands come.
pub(super) fn resting_low(posture: Posture, rng: &mut Rng) -> Posture {
    let arm = rng
        .pick(&[Place::Clasped, Place::Clasped, Place::Clasped, Place::BeforeThigh, Place::BehindBack])
        .arm(rng);
    let uneven = roughly(Angles::zeros(), 10.0, rng);
    posture.with_arms([arm + uneven, arm - uneven])
}

/// With the hand that is not `busy` hanging, or resting somewhere.
pub(super) fn one_hand_free(posture: Posture, busy: usize, rng: &mut Rng) -> Posture {
    let places = [
        Place::OnHip,
        Place::InPocket,
        Place::AtBelly,
        Place::Folded,
        Place::BeforeThigh,
        Place::HoldingPhone,
    ];
    if rng.chance(0.4) { posture.with_arm(1 - busy, rng.pick(&places).arm(rng)) } else { posture }
}
