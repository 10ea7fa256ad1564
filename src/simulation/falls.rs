//! Falls: stiff or crumpling, in any direction, from standing, sitting or walking.

use super::legs::Gait;
use super::movement::Movement;
use super::posture::{Posture, forwards, limb, roughly};
use super::resting::{lying, tipped};
use super::rng::Rng;

/// The most seconds that a fall takes, until the body lies still.
const LONGEST: f32 = 2.4;

/// Falls in any direction from the posture reached, and lies there.
pub(super) fn fall(movement: &mut Movement, rng: &mut Rng) {
    let bearing = rng.pick(&[0.0, 90.0, 180.0, -90.0]) + rng.about(45.0);
    fall_towards(movement, bearing, rng);
}

/// Walks for as long as there is time, and then trips forwards or slips backwards.
pub(super) fn trip(movement: &mut Movement, standing: Posture, rng: &mut Rng) {
    let mut gait = Gait::walking(standing, rng);
    movement.to(standing.turned(rng.range(-180.0, 180.0)), rng.range(0.5, 0.8));
    while movement.elapsed() < movement.seconds - LONGEST - 0.7 {
        gait.step(movement, 0.0, rng);
    }
    fall_towards(movement, rng.pick(&[0.0, 0.0, 180.0]) + rng.about(60.0), rng);
}

fn fall_towards(movement: &mut Movement, bearing: f32, rng: &mut Rng) {
    let from = movement.begin().posture();
    let ahead = bearing.to_radians().cos();
    let spin = if rng.chance(0.25) { rng.range(-150.0, 150.0) } else { rng.about(30.0) };

    // From 0, toppling like a plank, to 1, where the knees give way and the hips land before the trunk tips.
    let crumple = rng.range(0.0, 1.8).min(1.0);
    let (thighs, shins) = (crumple * (65.0 - 45.0 * ahead), crumple * -(55.0 + 25.0 * ahead));
    let leg = forwards(thighs, shins);
    let arm = limb(
        (rng.range(15.0, 80.0), rng.range(10.0, 90.0)),
        (rng.range(30.0, 120.0), rng.range(40.0, 100.0)),
    );
    let going = Posture {
        topple: tipped(rng.range(35.0, 50.0) - 22.0 * crumple, bearing),
        lean: crumple * rng.range(5.0, 45.0) * (1.0 - 0.5 * ahead),
        bend: rng.about(20.0),
        twist: rng.about(30.0),
        legs: [roughly(leg, 20.0, rng), roughly(leg, 20.0, rng)],
        arms: [roughly(arm, 35.0, rng), roughly(arm, 35.0, rng)],
        ..from.turned(0.6 * spin)
    };

    let mattress = rng.range(-0.3, 0.25).max(0.0);
    let mut down = Posture { height: mattress, ..lying(from.turned(spin), bearing, rng) };
    if rng.chance(0.4) && mattress < 0.1 {
        // The arms break the fall, and keep the shoulders off the floor.
        let propped = rng.range(10.0, 45.0);
        (down.lean, down.bend) = (down.lean - propped * ahead, -propped * bearing.to_radians().sin());
    }
    if rng.chance(0.2) {
        // They end in a heap, on their knees or their seat, with the trunk anywhere.
        let folded = if ahead > 0.0 {
            forwards(rng.range(50.0, 85.0), -88.0)
        } else {
            forwards(rng.range(90.0, 125.0), rng.range(20.0, 85.0))
        };
        let lean = if ahead > 0.0 { rng.range(45.0, 95.0) } else { rng.range(-60.0, -10.0) };
        down = Posture {
            lean,
            bend: rng.about(50.0),
            topple: down.topple * 0.1,
            height: 0.0,
            ..down.with_legs(folded, rng)
        };
    }
    let mut impact = down.shifted(20.0, rng);
    if ahead < 0.3 && rng.chance(0.4) {
        impact = impact.with_legs(forwards(rng.range(40.0, 95.0), rng.range(0.0, 60.0)), rng);
    }
    movement.through(going, rng.range(0.45, 0.95));
    movement.to(impact, rng.range(0.3, 0.5) + crumple * rng.range(0.0, 0.7)).to(down, rng.range(0.2, 0.35));
}
