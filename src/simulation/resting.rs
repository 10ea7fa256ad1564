//! Sitting down, lying down and getting up.

use nalgebra::Vector2;

use super::hands::spot;
use super::legs::{crouched, kneeling, squatting};
use super::movement::Movement;
use super::posture::{LEFT, Posture, lift, limb, roughly};
use super::rng::Rng;

/// Half-way between standing and sitting.
fn rising(from: Posture, to: Posture, rng: &mut Rng) -> Posture {
    let hands = spot(rng.range(0.14, 0.3), -0.42, rng.range(-0.15, 0.25));
    from.towards(&to, 0.55).leaning(rng.range(15.0, 50.0)).with_hands(hands, 35.0, rng)
}

/// On anything from a high stool to a low sofa, with the hands on the thighs or on its arms.
fn seated(standing: Posture, rng: &mut Rng) -> Posture {
    let leg = limb((rng.range(68.0, 115.0), rng.range(65.0, 90.0)), (rng.range(-20.0, 35.0), 90.0));
    let arm =
        limb((rng.range(10.0, 28.0), rng.range(15.0, 55.0)), (rng.range(55.0, 88.0), rng.range(80.0, 112.0)));
    standing.with_both(arm, rng).with_legs(leg, rng).leaning(rng.range(-25.0, 18.0)).turned(rng.about(80.0))
}

/// Sits down, carefully or with a flop.
pub(super) fn sit_down(movement: &mut Movement, standing: Posture, rng: &mut Rng) {
    let (seated, seconds) = (seated(standing, rng), rng.range(0.4, 1.0));
    movement.through(rising(standing, seated, rng), seconds).to(seated, seconds);
}

/// The whole body tipped by `angle` towards a bearing, which is 0 forwards and 90 to the left.
pub(super) fn tipped(angle: f32, bearing: f32) -> Vector2<f32> {
    let (left, ahead) = bearing.to_radians().sin_cos();
    Vector2::new(ahead, left) * angle
}

/// Lying with the head towards a bearing: on the front, a side or the back, stretched out or curled up.
pub(super) fn lying(standing: Posture, bearing: f32, rng: &mut Rng) -> Posture {
    let topple = tipped(rng.range(80.0, 96.0), bearing);
    // The floor leaves no room to curl up on the front.
    let room = (1.0 - topple.x / 90.0).min(1.0);
    let curl = room * rng.range(0.0, 70.0);
    let leg = limb((curl + 5.0, 75.0), (-rng.range(0.0, 50.0), 90.0));
    let arms = [(); 2].map(|()| {
        let (lift, plane) = (rng.range(10.0, 120.0), room * rng.range(0.0, 90.0));
        limb((lift, plane), (lift + rng.range(0.0, 100.0), plane + room * rng.range(0.0, 60.0)))
    });
    let legs = [roughly(leg, 18.0, rng), roughly(leg, 18.0, rng)];
    Posture {
        topple,
        arms,
        legs,
        roll: rng.about(50.0),
        lean: room * rng.range(0.0, 20.0),
        speed: 0.0,
        down: true,
        ..standing
    }
}

/// Sitting on the floor, propped on the hands.
fn on_floor(standing: Posture, rng: &mut Rng) -> Posture {
    let leg = limb((rng.range(95.0, 130.0), rng.range(55.0, 88.0)), (rng.range(45.0, 85.0), 90.0));
    standing.with_legs(leg, rng).leaning(rng.range(-20.0, 20.0)).with_hands(
        spot(0.28, -0.48, -0.1),
        30.0,
        rng,
    )
}

fn on_all_fours(standing: Posture, rng: &mut Rng) -> Posture {
    kneeling(standing, rng).leaning(rng.range(55.0, 85.0)).with_hands(spot(0.2, -0.5, 0.08), 20.0, rng)
}

/// Lies down on a bed or on the floor, by stages.
pub(super) fn lie_down(movement: &mut Movement, standing: Posture, rng: &mut Rng) {
    let standing = standing.turned(rng.about(120.0));
    let (stages, bearing, height) = match rng.pick(&[0, 1, 2]) {
        0 => {
            let seated = Posture { turn: standing.turn, ..seated(standing, rng) };
            ([rising(standing, seated, rng), seated], 180.0, rng.range(0.3, 0.45))
        }
        1 => {
            let squat = squatting(standing, rng.range(95.0, 120.0), rng);
            ([squat.with_hands(spot(0.25, -0.5, 0.0), 30.0, rng), on_floor(standing, rng)], 180.0, 0.0)
        }
        _ => ([kneeling(standing, rng).leaning(15.0), on_all_fours(standing, rng)], 0.0, 0.0),
    };
    for stage in stages {
        movement.to(stage, rng.range(1.0, 1.7)).hold(rng.range(0.1, 0.6));
    }
    // Onto a side, the legs stay drawn up.
    let lying = match rng.chance(0.35) {
        true => Posture { legs: stages[1].legs, ..lying(standing, 90.0 * rng.sign(), rng) },
        false => lying(standing, bearing + rng.about(25.0), rng),
    };
    movement.to(Posture { height, ..lying }, rng.range(1.4, 2.4));
}

/// Gets up from a seat, a bed or the floor.
pub(super) fn stand_up(movement: &mut Movement, standing: Posture, rng: &mut Rng) {
    let from = movement.posture();
    let there = Posture { turn: from.turn, ..standing };
    if from.is_lying() {
        let propped = if from.topple.x > 0.0 { on_all_fours(there, rng) } else { on_floor(there, rng) };
        movement.to(propped, rng.range(0.8, 1.5)).hold(rng.range(0.0, 0.6));
        movement.to(crouched(there, rng), rng.range(0.7, 1.3));
    } else if lift(from.legs[LEFT]) > 45.0 {
        movement.through(rising(from, there, rng), rng.range(0.5, 0.9));
    }
    movement.to(standing, rng.range(0.6, 1.1));
}
