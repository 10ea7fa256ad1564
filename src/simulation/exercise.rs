//! Stretching, exercise and fighting.

use super::arms::now_and_then;
use super::hands::{Place, reach, spot};
use super::legs::{crouched, squatting};
use super::movement::Movement;
use super::posture::{LEFT, Posture, RIGHT, forwards, limb, roughly, towards};
use super::rng::Rng;

/// Stretches the arms, the shoulders or the back, slowly and once.
pub(super) fn stretch(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    now_and_then(movement, rest, rng, |movement, rng| {
        let side = rng.side();
        let overhead =
            limb((rng.range(140.0, 175.0), rng.range(20.0, 80.0)), (rng.range(165.0, 215.0), 25.0));
        let stretched = match rng.pick(&[0, 0, 1, 2, 3, 4, 5]) {
            0 => {
                movement.through(rest.with_both(Place::AtChest.arm(rng), rng), rng.range(0.5, 0.9));
                rest.with_both(overhead, rng).leaning(rng.range(-15.0, 0.0))
            }
            1 => rest.with_both(limb((85.0, 95.0), (90.0, 105.0)), rng),
            2 => rest.with_both(limb((rng.range(30.0, 55.0), -65.0), (35.0, -70.0)), rng),
            3 => rest.with_both(Place::BehindNeck.arm(rng), rng).leaning(-10.0),
            4 => Posture { bend: -25.0 * towards(side), ..rest.with_arm(side, overhead) },
            _ => rest
                .with_arm(side, reach(spot(-0.3, 0.0, 0.25), 0.0))
                .with_arm(1 - side, Place::AtChest.arm(rng)),
        };
        movement.to(stretched, rng.range(0.7, 1.5)).linger(rng.range(0.6, 2.0), rng);
        movement
            .to(Posture { bend: rng.about(25.0), twist: rng.about(30.0), ..stretched }, rng.range(0.6, 1.3));
    });
}

/// Repeats one exercise: squats, toe touches, side bends, twists, curls, knee lifts, lunges or arm swings.
pub(super) fn exercise(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let place = rng.pick(&[Place::OnHip, Place::BehindNeck, Place::AtChest, Place::Folded]);
    let ready = rest.with_both(place.arm(rng), rng);
    let (size, stroke) = (rng.range(0.6, 1.2), rng.range(0.5, 1.2));
    let each_side = |posture: &dyn Fn(usize) -> Posture| [LEFT, RIGHT].map(posture);
    let ends = match rng.pick(&[0, 1, 2, 3, 4, 5, 6, 7]) {
        0 => [ready, squatting(ready, 85.0 * size, rng)],
        1 => [rest, crouched(rest, rng)],
        2 => each_side(&|side| Posture { bend: 30.0 * size * towards(side), ..ready }),
        3 => each_side(&|side| Posture { twist: 55.0 * size * towards(side), ..ready }),
        4 => each_side(&|side| rest.with_arm(side, forwards(15.0, 135.0 * size))),
        5 => each_side(&|side| ready.with_leg(side, forwards(80.0 * size, -10.0))),
        6 => [
            ready,
            ready.with_leg(LEFT, forwards(75.0 * size, -5.0)).with_leg(RIGHT, forwards(-15.0, -70.0 * size)),
        ],
        _ => each_side(&|side| {
            rest.with_arm(side, forwards(110.0 * size, 125.0 * size))
                .with_arm(1 - side, forwards(-35.0, -25.0))
        }),
    };
    while movement.has_time() {
        movement.to(ends[0].shifted(5.0, rng), stroke).to(ends[1].shifted(5.0, rng), stroke).peak();
    }
}

/// Jumps, on the spot or forwards, swinging the arms or reaching for something high.
pub(super) fn jump(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    now_and_then(movement, rest, rng, |movement, rng| {
        let (height, speed) = (rng.range(0.1, 0.5), rng.range(-1.5, 2.0).max(0.0));
        let wound = squatting(rest, rng.range(35.0, 80.0), rng)
            .with_both(forwards(rng.range(-45.0, 20.0), 15.0), rng);
        let lift = rng.range(10.0, 160.0);
        let raised = limb((lift, rng.range(40.0, 90.0)), (lift + rng.range(10.0, 70.0), 90.0));
        let flying =
            if rng.chance(0.6) { rest.with_both(raised, rng) } else { rest.with_arm(rng.side(), raised) };
        let landed = squatting(rest, rng.range(30.0, 85.0), rng).with_both(forwards(35.0, 70.0), rng);
        let flight = (2.0 * height / 9.8).sqrt() + 0.15;
        movement
            .to(wound, rng.range(0.4, 0.8))
            .to(Posture { height, speed, ..flying }, flight)
            .to(landed, flight + 0.1);
    });
}

/// A fighting stance, with the fists anywhere from the waist to the chin.
fn guard(rest: Posture, rng: &mut Rng) -> Posture {
    let arm =
        limb((rng.range(8.0, 50.0), rng.range(45.0, 90.0)), (rng.range(85.0, 170.0), rng.range(95.0, 135.0)));
    let knees = rng.range(0.0, 20.0);
    let legs = [limb((knees + 6.0, 55.0), (-knees / 2.0, 110.0)); 2];
    let stance = Posture { legs, turn: rest.turn + rng.about(55.0), lean: rng.range(0.0, 12.0), ..rest };
    if rng.chance(0.25) { stance } else { stance.with_arms([(); 2].map(|()| roughly(arm, 18.0, rng))) }
}

/// Throws straight punches, hooks, uppercuts and elbows from a guard.
pub(super) fn punch(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let guard = guard(rest, rng);
    movement.to(guard, rng.range(0.3, 0.6));
    while movement.has_time() {
        let side = rng.side();
        let straight = (guard.arms[side], limb((88.0, 95.0), (95.0, 100.0)));
        let hook = (limb((65.0, 5.0), (100.0, 60.0)), limb((88.0, 90.0), (100.0, 165.0)));
        let uppercut = (forwards(-10.0, 80.0), limb((75.0, 100.0), (165.0, 110.0)));
        let elbow = (limb((70.0, 30.0), (110.0, 170.0)), limb((95.0, 110.0), (95.0, 240.0)));
        let backfist = (limb((70.0, 100.0), (110.0, 190.0)), limb((85.0, 30.0), (95.0, 35.0)));
        let (wound, struck) = rng.pick(&[straight, straight, hook, uppercut, elbow, backfist]);
        let twist = rng.range(10.0, 45.0) * -towards(side);
        let seconds = rng.range(0.15, 0.4);
        movement.to(Posture { twist: -twist / 3.0, ..guard.with_arm(side, wound) }, seconds);
        let lean = guard.lean + rng.range(0.0, 12.0);
        movement.to(Posture { twist, lean, ..guard.with_arm(side, roughly(struck, 15.0, rng)) }, seconds);
        movement.to(guard, 1.4 * seconds).hold(rng.range(-0.3, 0.9));
    }
}

/// Kicks to the front and to the side, with the arms in a guard or thrown out for balance.
pub(super) fn kick(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let guard = guard(rest, rng);
    movement.to(guard, rng.range(0.3, 0.6));
    while movement.has_time() {
        let side = rng.side();
        let (lift, plane) = (rng.range(45.0, 100.0), rng.pick(&[90.0, 80.0, 45.0, 10.0]));
        let mut struck = guard.with_leg(side, limb((lift, plane), (lift - 5.0, plane)));
        struck.lean -= rng.range(0.0, 25.0) * plane / 90.0;
        struck.bend = rng.range(10.0, 35.0) * (1.0 - plane / 90.0) * -towards(side);
        struck.turn += rng.about(50.0);
        for arm in &mut struck.arms {
            let lift = rng.range(15.0, 75.0);
            let out =
                limb((lift, rng.range(-40.0, 60.0)), (lift + rng.range(0.0, 70.0), rng.range(0.0, 100.0)));
            *arm = arm.lerp(&out, rng.range(-0.4, 1.4).clamp(0.0, 1.0));
        }
        let chambered = guard.towards(&struck, 0.6).with_leg(side, limb((lift, plane), (-20.0, plane)));
        let seconds = rng.range(0.15, 0.32);
        movement.to(chambered, 1.4 * seconds).to(struck, seconds).to(chambered, seconds);
        movement.to(guard, 1.5 * seconds).hold(rng.range(0.0, 1.0));
    }
}
