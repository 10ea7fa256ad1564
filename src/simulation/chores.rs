//! Chores, and looking after oneself.

use super::arms::now_and_then;
use super::hands::{Place, near, one_hand_free, reach, spot};
use super::legs::{crouched, squatting};
use super::movement::Movement;
use super::posture::{LEFT, Posture, RIGHT, forwards, limb, roughly, towards};
use super::rng::Rng;

/// Most people work with the right hand.
fn working_hand(rng: &mut Rng) -> usize {
    rng.pick(&[LEFT, RIGHT, RIGHT])
}

/// Takes a cup or a bite from a table or from the lap to the mouth, and puts it back.
pub(super) fn drink(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let (side, flare) = (working_hand(rng), rng.range(5.0, 70.0));
    let body = one_hand_free(rest, side, rng);
    let table = spot(rng.range(0.05, 0.35), rng.range(-0.45, -0.2), rng.range(0.15, 0.45));
    let down = body.leaning(rest.lean + rng.range(0.0, 18.0)).with_hand(side, table, 20.0);
    movement.to(down, rng.range(0.5, 1.1));
    while movement.has_time() {
        let sipping = body.with_arm(side, reach(near(spot(0.07, 0.06, 0.2), 0.05, rng), flare));
        let tipped = body
            .leaning(rest.lean - 8.0)
            .with_arm(side, reach(spot(0.07, rng.range(0.08, 0.25), 0.2), flare + 10.0));
        movement.hold(rng.range(0.1, 0.6)).to(sipping, rng.range(0.6, 1.3)).to(tipped, rng.range(0.4, 1.8));
        movement.to(down.shifted(6.0, rng), rng.range(0.7, 1.3)).linger(rng.range(0.3, 1.8), rng);
    }
}

/// Brushes the teeth or the hair, shaves, rubs the eyes, or does up the hair with both hands.
pub(super) fn groom(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let side = working_hand(rng);
    let body = one_hand_free(rest.leaning(rest.lean + rng.range(-3.0, 18.0)), side, rng);
    while movement.has_time() {
        let (place, size, stroke) = rng.pick(&[
            (spot(0.1, 0.06, 0.18), 0.07, 0.14),
            (spot(0.1, 0.06, 0.18), 0.1, 0.3),
            (spot(0.14, 0.26, 0.03), 0.2, 0.5),
            (spot(0.08, 0.2, -0.05), 0.1, 0.3),
            (spot(-0.08, -0.15, 0.18), 0.2, 0.35),
        ]);
        let (flare, both) = (rng.range(10.0, 80.0), rng.chance(0.3));
        let ends = [(); 2].map(|()| {
            let arm = reach(near(place, size, rng), flare);
            if both { body.with_both(arm, rng) } else { body.with_arm(side, arm) }
        });
        movement.to(ends[0], rng.range(0.5, 1.1)).alternate(ends, stroke, rng.range(1.0, 3.5), rng);
    }
}

/// Washes at a basin: turns the tap, rubs the hands, splashes the face, and dries off.
pub(super) fn wash(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let body = rest.leaning(rng.range(5.0, 45.0));
    let (basin, flare) = (spot(0.06, rng.range(-0.46, -0.26), rng.range(0.18, 0.36)), rng.range(10.0, 60.0));
    while movement.has_time() {
        let ends = [(); 2].map(|()| {
            let swayed = body.shifted(6.0, rng);
            swayed.with_hand(LEFT, near(basin, 0.07, rng), flare).with_hand(
                RIGHT,
                near(basin, 0.07, rng),
                flare,
            )
        });
        movement.to(ends[0], rng.range(0.5, 1.0)).alternate(
            ends,
            rng.range(0.15, 0.45),
            rng.range(1.0, 3.5),
            rng,
        );
        let next = match rng.pick(&[0, 0, 1, 2]) {
            0 => ends[0].with_hand(rng.side(), near(spot(0.2, -0.25, 0.45), 0.18, rng), flare),
            1 => body.with_both(Place::AtFace.arm(rng), rng),
            _ => rest.with_both(Place::AtBelly.arm(rng), rng),
        };
        let ends = [next, next.shifted(12.0, rng)];
        movement.to(next, rng.range(0.5, 1.0)).alternate(
            ends,
            rng.range(0.15, 0.4),
            rng.range(0.4, 1.6),
            rng,
        );
    }
}

/// Puts on or takes off a jacket, a pullover, or trousers and shoes.
pub(super) fn dress(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    movement.delays[rng.side()] = rng.range(0.0, 0.25);
    while movement.has_time() {
        let garment = rng.pick(&[jacket, jacket, jacket, pullover, trousers]);
        let mut steps = garment(rest, rng.side(), rng);
        if rng.chance(0.4) {
            steps.reverse();
        }
        let tempo = rng.range(0.5, 1.0);
        for step in steps {
            movement.to(step.shifted(16.0, rng).turned(rng.about(25.0)), tempo * rng.range(0.7, 1.4));
            if rng.chance(0.4) {
                movement.to(step.shifted(25.0, rng), tempo * rng.range(0.4, 0.9));
            }
        }
    }
}

/// Holds it up, finds one sleeve, gropes behind for the other, shrugs it on, and zips it.
fn jacket(rest: Posture, side: usize, rng: &mut Rng) -> Vec<Posture> {
    let mut sleeve = || {
        let (lift, plane) = (rng.range(35.0, 150.0), rng.range(-35.0, 60.0));
        limb((lift, plane), (lift + rng.range(0.0, 40.0), plane + 15.0))
    };
    let (first, second) = (sleeve(), sleeve());
    let collar = Place::AtEar.arm(rng);
    vec![
        rest.with_hands(spot(0.18, rng.range(-0.25, 0.1), 0.33), 30.0, rng),
        rest.with_arm(side, first).with_arm(1 - side, Place::OtherShoulder.arm(rng)),
        rest.with_arm(side, collar)
            .with_arm(1 - side, rng.pick(&[Place::BehindBack, Place::BehindNeck]).arm(rng)),
        rest.with_arm(side, collar.lerp(&first, rng.range(0.0, 1.0))).with_arm(1 - side, second),
        rest.with_both(reach(spot(0.14, -0.03, 0.15), rng.range(20.0, 80.0)), rng),
        rest.leaning(12.0).with_hands(spot(0.07, -0.38, 0.14), 55.0, rng),
        rest.with_arm(side, Place::AtChest.arm(rng)).with_arm(1 - side, Place::Clasped.arm(rng)),
    ]
}

/// Pushes the arms in, lifts it over the head, and pulls it down.
fn pullover(rest: Posture, side: usize, rng: &mut Rng) -> Vec<Posture> {
    let on_head = rest.with_both(Place::OnHead.arm(rng), rng);
    vec![
        rest.with_both(Place::AtBelly.arm(rng), rng),
        rest.with_arm(side, forwards(70.0, 100.0)).with_arm(1 - side, Place::OtherElbow.arm(rng)),
        on_head.leaning(15.0),
        on_head.with_arm(side, roughly(limb((150.0, 45.0), (170.0, 45.0)), 25.0, rng)),
        rest.with_both(reach(spot(0.12, -0.12, 0.14), 70.0), rng),
        rest.with_both(Place::OnHip.arm(rng), rng),
    ]
}

/// Bends, steps in with each leg, and pulls them up.
fn trousers(rest: Posture, side: usize, rng: &mut Rng) -> Vec<Posture> {
    let bent = rest.leaning(rng.range(35.0, 70.0)).with_hands(spot(0.14, -0.48, 0.1), 40.0, rng);
    let lifted = forwards(rng.range(50.0, 90.0), -20.0);
    let done = rest.with_both(Place::OnHip.arm(rng), rng);
    vec![bent.with_leg(side, lifted), crouched(rest, rng), bent.with_leg(1 - side, lifted), bent, done]
}

/// Sweeps, mops, rakes or digs, with both hands on a handle.
pub(super) fn sweep(movement: &mut Movement, mut rest: Posture, rng: &mut Rng) {
    let (lower, stroke) = (rng.side(), rng.range(0.35, 0.9));
    let top = spot(rng.range(-0.05, 0.2), rng.range(-0.35, 0.05), rng.range(0.08, 0.25));
    let grip = spot(rng.range(-0.05, 0.2), rng.range(-0.5, -0.3), rng.range(0.15, 0.35));
    while movement.has_time() {
        rest = rest.turned(rng.about(90.0));
        let body = squatting(rest, rng.range(0.0, 30.0), rng).leaning(rng.range(8.0, 55.0));
        let (across, ahead, speed) = (rng.range(0.0, 0.28), rng.about(0.3), rng.about(0.5));
        let ends = [-1.0, 1.0].map(|way: f32| {
            Posture { twist: 90.0 * way * across * towards(lower), speed, ..body }
                .with_hand(lower, grip + spot(across, 0.0, ahead) * way, 25.0)
                .with_hand(1 - lower, top + spot(-across, 0.0, ahead) * way / 2.0, 45.0)
        });
        movement.to(ends[0], rng.range(0.6, 1.1)).alternate(ends, stroke, rng.range(1.5, 4.0), rng);
    }
}

/// Wipes a table or a window, or paints a wall, in strokes or circles.
pub(super) fn wipe(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let (side, upright) = (working_hand(rng), rng.chance(0.6));
    let body = one_hand_free(rest.leaning(if upright { 4.0 } else { rng.range(15.0, 50.0) }), side, rng);
    while movement.has_time() {
        let centre = spot(rng.range(0.0, 0.4), if upright { rng.range(-0.15, 0.4) } else { -0.38 }, 0.33);
        let (wide, long) = (rng.range(0.02, 0.25), rng.range(0.02, 0.2));
        let second = if upright { spot(0.0, long, 0.0) } else { spot(0.0, 0.0, long) };
        let corners = [spot(wide, 0.0, 0.0), second, spot(-wide, 0.0, 0.0), -second];
        let (body, quarter) = (body.shifted(12.0, rng), rng.range(0.12, 0.35));
        movement.to(body.with_hand(side, centre, 30.0), rng.range(0.5, 0.9));
        for corner in corners.iter().cycle().take(rng.pick(&[8, 12, 16])) {
            let swayed = Posture { twist: body.twist + 40.0 * corner.x * towards(side), ..body };
            movement.through(swayed.with_hand(side, near(centre + corner, 0.04, rng), 30.0), quarter);
        }
    }
}

/// Cleans a window or a wall in long strokes, between overhead and the waist, with the whole body.
pub(super) fn scrub(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let side = working_hand(rng);
    let body = one_hand_free(rest.turned(rng.about(40.0)), side, rng);
    while movement.has_time() {
        let ends = [(0.15, 0.55), (-0.35, 0.35)].map(|(low, high)| {
            let wrist = spot(rng.range(-0.15, 0.55), rng.range(low, high), rng.range(0.1, 0.45));
            let stooped = squatting(body, rng.range(0.0, 20.0 - 35.0 * wrist.y), rng)
                .leaning(rng.range(0.0, 15.0) - 25.0 * wrist.y);
            let twist = rng.about(20.0) + 60.0 * (wrist.x - 0.2) * towards(side);
            Posture { twist, bend: rng.about(15.0), ..stooped }.with_hand(side, wrist, rng.range(10.0, 70.0))
        });
        movement.to(ends[0], rng.range(0.4, 1.0)).alternate(
            ends,
            rng.range(0.3, 0.9),
            rng.range(0.5, 3.0),
            rng,
        );
    }
}

/// Stoops for something, heaves it up with both hands, as far as a high shelf, and lets the arms drop.
pub(super) fn lift(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    now_and_then(movement, rest, rng, |movement, rng| {
        let (apart, flare) = (rng.range(0.08, 0.3), rng.range(5.0, 50.0));
        let low = squatting(rest, rng.range(0.0, 60.0), rng).leaning(rng.range(5.0, 55.0));
        movement.to(
            low.with_hands(spot(apart, rng.range(-0.5, -0.35), rng.range(0.0, 0.3)), flare, rng),
            rng.range(0.4, 1.1),
        );
        let high = spot(apart, rng.range(-0.2, 0.55), rng.range(0.15, 0.4));
        let upright = Posture { height: rng.range(0.0, 0.1), ..rest.leaning(rng.about(10.0)) };
        movement
            .to(upright.with_hands(high, flare, rng), rng.range(0.45, 1.2))
            .linger(rng.range(0.05, 1.0), rng);
    });
}

/// Works at a table: types, chops, stirs, folds, and moves things about.
pub(super) fn handle(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let body = rest.leaning(rest.lean + rng.range(0.0, 25.0));
    let (table, flare) = (spot(0.14, rng.range(-0.4, -0.15), 0.3), rng.range(10.0, 55.0));
    movement.to(body.with_hands(table, flare, rng), rng.range(0.5, 1.0));
    while movement.has_time() {
        let (from, side) = (movement.posture(), rng.side());
        if rng.chance(0.4) {
            let ends = [from, from.with_hand(side, near(table, 0.15, rng), flare)];
            movement.alternate(ends, rng.range(0.12, 0.4), rng.range(0.8, 2.5), rng);
        } else {
            let moved = body.shifted(14.0, rng).with_hand(1 - side, near(table, 0.12, rng), flare);
            movement.to(moved.with_hand(side, near(table, 0.35, rng), flare), rng.range(0.4, 1.0));
        }
    }
}

/// Takes something from a shelf at any height, with one hand or both, and looks at it or puts it down.
pub(super) fn fetch(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    now_and_then(movement, rest, rng, |movement, rng| {
        let (side, both, flare) = (working_hand(rng), rng.chance(0.3), rng.range(5.0, 45.0));
        let shelf =
            spot(rng.range(0.05, if both { 0.25 } else { 0.55 }), rng.range(-0.4, 0.55), rng.range(0.2, 0.5));
        let body = rest.turned(rng.about(70.0));
        let stretched = Posture { bend: rng.about(15.0), ..body.leaning(rest.lean + 12.0 - 35.0 * shelf.y) };
        for (body, wrist) in [(stretched, shelf), (body, near(spot(0.13, -0.2, 0.27), 0.12, rng))] {
            let posture =
                if both { body.with_hands(wrist, flare, rng) } else { body.with_hand(side, wrist, flare) };
            movement.to(posture, rng.range(0.6, 1.3)).linger(rng.range(0.2, 1.4), rng);
        }
    });
}
