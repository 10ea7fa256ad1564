//! What the whole body does: standing, walking, fighting, bending, sitting and falling.

use super::arms::now_and_then;
use super::dice::Dice;
use super::posture::{LEFT, Movement, Posture, RIGHT, forwards, limb, roughly};

/// Shifts the weight a little, and looks around.
pub(super) fn idle(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    while movement.has_time() {
        let mut posture = rest;
        posture.arms = rest.arms.map(|arm| roughly(arm, 5.0, dice));
        posture.legs = rest.legs.map(|leg| roughly(leg, 3.0, dice));
        posture.bend += dice.about(3.0);
        posture.look = dice.about(50.0);
        movement.to(posture, dice.range(0.7, 1.8)).hold(dice.range(0.0, 2.0));
    }
}

/// Faces one way and another, on the spot.
pub(super) fn turn(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    while movement.has_time() {
        let posture = Posture { turn: dice.range(-180.0, 180.0), twist: dice.about(20.0), ..rest };
        movement.to(posture, dice.range(0.9, 1.8)).hold(dice.range(0.5, 2.5));
    }
}

/// Walks to and fro, with the arms swinging or holding a box.
pub(super) fn walk(movement: &mut Movement, rest: Posture, carrying: bool, dice: &mut Dice) {
    let (speed, step) = (dice.range(0.5, 1.2), dice.range(0.45, 0.7));
    let (stride, swing) = (8.0 + 14.0 * speed, dice.range(5.0, 28.0));
    let load = limb(
        (dice.range(5.0, 40.0), dice.range(30.0, 80.0)),
        (dice.range(65.0, 115.0), dice.range(80.0, 115.0)),
    );
    let mut heading = dice.range(-180.0, 180.0);
    let mut side = dice.pick(&[LEFT, RIGHT]);
    movement.to(Posture { turn: heading, ..rest }, dice.range(0.5, 0.9));
    while movement.has_time() {
        let about = -heading.signum() * dice.range(150.0, 200.0);
        let straight = dice.range(2.0, 5.0) as usize;
        for count in 0..straight + 2 {
            let turning = count >= straight;
            let mut posture = Posture { speed: if turning { 0.3 * speed } else { speed }, ..rest };
            let [passing, landed] = [
                (forwards(0.6 * stride, -1.5 * stride), forwards(0.0, -3.0), 0.0),
                (forwards(stride, 0.7 * stride), forwards(-0.7 * stride, -1.3 * stride), swing),
            ];
            for (front, back, swing) in [passing, landed] {
                heading += if turning { about / 4.0 } else { 0.0 };
                posture.turn = heading;
                (posture.legs[side], posture.legs[1 - side]) = (front, back);
                for (arm, ahead) in [(side, -swing), (1 - side, swing)] {
                    let free = limb((ahead, 90.0 - 15.0 * ahead.signum()), (1.3 * ahead + 15.0, 88.0));
                    posture.arms[arm] = roughly(if carrying { load } else { free }, 4.0, dice);
                }
                movement.to(posture, step / 2.0);
            }
            side = 1 - side;
        }
    }
}

/// A fighting stance, with the fists anywhere from the waist to the chin.
fn guard(rest: Posture, dice: &mut Dice) -> Posture {
    let arm = limb(
        (dice.range(8.0, 50.0), dice.range(45.0, 90.0)),
        (dice.range(85.0, 170.0), dice.range(95.0, 135.0)),
    );
    let knees = dice.range(0.0, 20.0);
    let legs = [limb((knees + 6.0, 55.0), (-knees / 2.0, 110.0)); 2];
    let stance = Posture { legs, turn: dice.about(55.0), lean: dice.range(0.0, 12.0), ..rest };
    if dice.chance(0.25) { stance } else { stance.with_arms([(); 2].map(|()| roughly(arm, 18.0, dice))) }
}

/// Throws straight punches, hooks, uppercuts and elbows from a guard.
pub(super) fn punch(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    let guard = guard(rest, dice);
    movement.to(guard, dice.range(0.3, 0.6));
    while movement.has_time() {
        let side = dice.pick(&[LEFT, RIGHT]);
        let straight = (guard.arms[side], limb((88.0, 95.0), (95.0, 100.0)));
        let hook = (limb((65.0, 5.0), (100.0, 60.0)), limb((88.0, 90.0), (100.0, 165.0)));
        let uppercut = (forwards(-10.0, 80.0), limb((75.0, 100.0), (165.0, 110.0)));
        let elbow = (limb((70.0, 30.0), (110.0, 170.0)), limb((95.0, 110.0), (95.0, 240.0)));
        let backfist = (limb((70.0, 100.0), (110.0, 190.0)), limb((85.0, 30.0), (95.0, 35.0)));
        let (wound, struck) = dice.pick(&[straight, straight, hook, uppercut, elbow, backfist]);
        let twist = dice.range(10.0, 45.0) * if side == LEFT { -1.0 } else { 1.0 };
        let seconds = dice.range(0.15, 0.4);
        movement.to(Posture { twist: -twist / 3.0, ..guard.with_arm(side, wound) }, seconds);
        let lean = guard.lean + dice.range(0.0, 12.0);
        movement.to(Posture { twist, lean, ..guard.with_arm(side, roughly(struck, 15.0, dice)) }, seconds);
        movement.to(guard, 1.4 * seconds).hold(dice.range(-0.3, 0.9));
    }
}

/// Kicks to the front and to the side, with the arms in a guard or thrown out for balance.
pub(super) fn kick(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    let guard = guard(rest, dice);
    movement.to(guard, dice.range(0.3, 0.6));
    while movement.has_time() {
        let side = dice.pick(&[LEFT, RIGHT]);
        let (lift, plane) = (dice.range(45.0, 100.0), dice.pick(&[90.0, 80.0, 45.0, 10.0]));
        let mut struck = guard.with_leg(side, limb((lift, plane), (lift - 5.0, plane)));
        struck.lean -= dice.range(0.0, 25.0) * plane / 90.0;
        struck.bend = dice.range(10.0, 35.0) * (1.0 - plane / 90.0) * if side == LEFT { -1.0 } else { 1.0 };
        struck.turn += dice.about(50.0);
        for arm in &mut struck.arms {
            let lift = dice.range(15.0, 75.0);
            let out =
                limb((lift, dice.range(-40.0, 60.0)), (lift + dice.range(0.0, 70.0), dice.range(0.0, 100.0)));
            *arm = arm.lerp(&out, dice.range(-0.4, 1.4).clamp(0.0, 1.0));
        }
        let chambered = guard.towards(&struck, 0.6).with_leg(side, limb((lift, plane), (-20.0, plane)));
        let seconds = dice.range(0.15, 0.32);
        movement.to(chambered, 1.4 * seconds).to(struck, seconds).to(chambered, seconds);
        movement.to(guard, 1.5 * seconds).hold(dice.range(0.0, 1.0));
    }
}

/// Bent at the knees and the hips, from a stoop to a squat, with the hands near the floor.
fn crouched(rest: Posture, dice: &mut Dice) -> Posture {
    let knees = dice.range(10.0, 95.0);
    let lean = 95.0 - 0.55 * knees + dice.about(12.0);
    let posture = rest.with_both(forwards(lean + dice.range(-5.0, 20.0), lean + dice.range(5.0, 25.0)), dice);
    Posture { lean, legs: [limb((knees, 78.0), (-0.4 * knees, 90.0)); 2], ..posture }
}

pub(super) fn pick_up(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    let rest = Posture { turn: dice.range(-110.0, 110.0), ..rest };
    now_and_then(movement, rest, dice, |movement, dice| {
        movement.to(crouched(rest, dice), dice.range(0.7, 1.3)).hold(dice.range(0.1, 0.8));
        let holding = rest.with_both(forwards(dice.range(5.0, 30.0), dice.range(60.0, 110.0)), dice);
        movement.to(holding, dice.range(0.7, 1.3)).hold(dice.range(0.2, 1.2));
    });
}

/// Half-way between standing and sitting.
fn rising(from: Posture, to: Posture, dice: &mut Dice) -> Posture {
    let lean = dice.range(22.0, 48.0);
    let posture = from.towards(&to, 0.5).with_both(forwards(lean - 10.0, lean + dice.range(0.0, 35.0)), dice);
    Posture { lean, ..posture }
}

/// Sits on a chair, with the hands on the thighs.
pub(super) fn sit_down(movement: &mut Movement, standing: Posture, dice: &mut Dice) {
    let leg = limb((dice.range(72.0, 92.0), dice.range(70.0, 90.0)), (dice.range(-15.0, 20.0), 90.0));
    let arm = limb((dice.range(8.0, 25.0), 55.0), (dice.range(55.0, 85.0), dice.range(85.0, 115.0)));
    let seated = Posture {
        legs: [roughly(leg, 5.0, dice), roughly(leg, 5.0, dice)],
        lean: dice.range(-12.0, 12.0),
        turn: dice.about(80.0),
        ..standing.with_both(arm, dice)
    };
    let seconds = dice.range(0.55, 1.0);
    movement.to(rising(standing, seated, dice), seconds).to(seated, seconds);
}

/// Gets up from a chair or from the floor.
pub(super) fn stand_up(movement: &mut Movement, standing: Posture, dice: &mut Dice) {
    let from = movement.last().1;
    if from.topple.abs() > 45.0 {
        movement.to(Posture { turn: from.turn, ..crouched(standing, dice) }, dice.range(1.0, 1.6));
    } else if from.legs[LEFT].x > 45.0 {
        movement.to(rising(from, standing, dice), dice.range(0.5, 0.9));
    }
    movement.to(standing, dice.range(0.5, 1.0));
}

/// Falls forwards or backwards, facing any way, and lies there.
pub(super) fn fall(movement: &mut Movement, standing: Posture, dice: &mut Dice) {
    let (way, knees) = (dice.sign(), dice.range(10.0, 50.0));
    let mut posture =
        Posture { turn: dice.range(-120.0, 120.0), topple: way * dice.range(5.0, 15.0), ..standing };
    posture.legs = [(); 2].map(|()| roughly(forwards(knees, -knees / 2.0), 12.0, dice));
    posture.arms = [(); 2].map(|()| roughly(limb((50.0, 55.0), (85.0, 70.0)), 40.0, dice));
    movement.to(posture, dice.range(0.3, 0.5));
    posture.topple = way * dice.range(84.0, 92.0);
    posture.legs = [(); 2].map(|()| roughly(limb((10.0, 30.0), (0.0, 60.0)), 12.0, dice));
    posture.arms = [(); 2].map(|()| limb((dice.range(10.0, 60.0), 0.0), (dice.range(0.0, 170.0), 0.0)));
    movement.to(posture, dice.range(0.55, 0.9));
}
