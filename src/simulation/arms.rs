//! What arms do when they are neither signalling nor at work: waiting, talking, and other gestures.

use super::hands::{Place, near, one_hand_free, settled, spot};
use super::movement::Movement;
use super::physique::Physique;
use super::posture::{Angles, LEFT, Posture, RIGHT, forwards, limb, roughly, towards};
use super::rng::Rng;
use super::signals::{Signal, Style};

/// Scratches, folds the arms, uses a phone, touches the face.
pub(super) fn fidget(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    while movement.has_time() {
        let posture = settled(rest.turned(rng.about(35.0)), rng);
        movement.to(posture, rng.range(0.45, 1.1));
        if rng.chance(0.4) {
            let side = rng.side();
            let scratching = posture.with_arm(side, roughly(posture.arms[side], 18.0, rng));
            movement.alternate([posture, scratching], rng.range(0.1, 0.3), rng.range(0.5, 2.0), rng);
        }
        movement.linger(rng.range(0.1, 2.0), rng);
        if rng.chance(0.55) {
            movement.to(rest, rng.range(0.5, 1.0)).hold(rng.range(0.6, 1.8));
        }
    }
}

/// Keeps the hands as they are in a posture for a long while, and shifts the weight from leg to leg.
pub(super) fn wait(movement: &mut Movement, posture: Posture, rng: &mut Rng) {
    movement.to(posture, rng.range(0.4, 1.2));
    while movement.has_time() {
        let shifted = Posture {
            bend: rng.about(8.0),
            twist: rng.about(15.0),
            lean: posture.lean + rng.about(10.0),
            ..posture
        };
        movement.linger(rng.range(0.5, 3.0), rng).to(shifted.turned(rng.about(25.0)), rng.range(0.7, 1.6));
    }
}

/// An arm in any position that an arm can take.
fn anywhere(rng: &mut Rng) -> Angles {
    let lift = rng.range(0.0, 1.0).powf(1.4) * 170.0;
    let plane = rng.range(-15.0, 115.0);
    limb((lift, plane), (lift + rng.range(-10.0, 120.0), plane + rng.range(-15.0, 60.0)))
}

fn any_posture(rest: Posture, rng: &mut Rng) -> Posture {
    let posture = match rng.pick(&[0, 1, 2]) {
        0 => rest.with_both(anywhere(rng), rng),
        1 => rest.with_arm(rng.side(), anywhere(rng)),
        _ => rest.with_arms([anywhere(rng), anywhere(rng)]),
    };
    let posture = Posture { lean: rest.lean + rng.about(15.0), bend: rng.about(10.0), ..posture };
    if posture.resembles_held_signal() { posture.with_arm(LEFT, rest.arms[LEFT]) } else { posture }
}

/// Takes up one pose that is no signal, and keeps it.
pub(super) fn hold(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let turn = if rng.chance(0.3) { rng.range(-110.0, 110.0) } else { 0.0 };
    movement.to(any_posture(rest, rng).turned(turn), rng.range(0.5, 1.0));
}

/// Moves the arms smoothly and to no plan, from small gestures to wide ones.
pub(super) fn gesticulate(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let centre = rest.with_both(forwards(rng.range(5.0, 30.0), rng.range(30.0, 110.0)), rng);
    let (size, tempo) = (rng.range(0.25, 1.3).min(1.0), rng.range(0.35, 1.0));
    movement.delays[rng.side()] = rng.range(0.0, 0.3);
    while movement.has_time() {
        let posture = Posture { twist: rng.about(35.0), ..any_posture(rest, rng) };
        movement.to(centre.towards(&posture, size), tempo * rng.range(0.6, 1.6));
    }
}

/// Talks with the hands: beats, open palms and shapes before the chest, with pauses.
pub(super) fn talk(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let home = if rng.chance(0.6) { rest.with_both(Place::AtBelly.arm(rng), rng) } else { rest };
    let (size, flare) = (rng.range(0.08, 0.3), rng.range(5.0, 45.0));
    movement.delays[rng.side()] = rng.range(0.0, 0.15);
    while movement.has_time() {
        let (side, both) = (rng.side(), rng.chance(0.5));
        let centre = near(spot(0.22, -0.2, 0.28), 0.15, rng);
        for stroke in 0..rng.pick(&[1, 2, 3, 5]) {
            let (wrist, body) = (near(centre, size, rng), home.shifted(8.0, rng));
            let posture =
                if both { body.with_hands(wrist, flare, rng) } else { body.with_hand(side, wrist, flare) };
            movement.to(posture, rng.range(0.2, 0.6) + if stroke == 0 { 0.2 } else { 0.0 });
        }
        movement.hold(rng.range(0.0, 0.6)).to(home, rng.range(0.4, 0.9)).linger(rng.range(0.3, 1.6), rng);
    }
}

/// Points at one thing and another.
pub(super) fn point(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let side = rng.side();
    let rest = one_hand_free(rest, side, rng);
    now_and_then(movement, rest, rng, |movement, rng| {
        for _ in 0..rng.pick(&[1, 1, 2]) {
            let (lift, plane) = (rng.range(45.0, 130.0), rng.range(-10.0, 125.0));
            let arm = limb((lift - rng.range(0.0, 25.0), plane), (lift + rng.range(0.0, 15.0), plane + 8.0));
            let twist = (70.0 - plane) / 4.0 * towards(side);
            movement.to(Posture { twist, ..rest.with_arm(side, arm) }, rng.range(0.45, 0.9));
            movement.linger(rng.range(0.5, 2.0), rng);
        }
    });
}

/// Gives a two-armed signal with one arm, or `have_command` with the wrong one.
pub(super) fn half_signal(movement: &mut Movement, rest: Posture, body: &Physique, rng: &mut Rng) {
    let signal = rng.pick(&Signal::ALL);
    let mut style = Style::draw(signal, rest, body, rng);
    // The right arm alone, swinging high or in front, would be `have_command`.
    let (from, to) = match signal {
        Signal::HaveCommand | Signal::MoveToRight => (RIGHT, LEFT),
        Signal::Hover | Signal::Land | Signal::MoveDownward => (LEFT, rng.pick(&[LEFT, RIGHT, RIGHT])),
        _ => (LEFT, LEFT),
    };
    for end in [&mut style.low, &mut style.high] {
        *end = end.with_arms(rest.arms).with_arm(to, end.arms[from]);
    }
    style.perform(movement, rng);
}

/// Waves hello with one hand.
pub(super) fn greet(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let (side, upper) = (rng.side(), (rng.range(35.0, 140.0), rng.range(10.0, 60.0)));
    let (width, stroke) = (rng.range(12.0, 35.0), rng.range(0.18, 0.45));
    let at = |lift: f32| rest.with_arm(side, limb(upper, (lift, 15.0)));
    movement.to(at(175.0 - width), rng.range(0.4, 0.8));
    while movement.has_time() {
        movement.to(at(175.0 + width), stroke).peak().to(at(175.0 - width), stroke);
    }
}

pub(super) fn clap(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let (upper, lift) = (rng.range(12.0, 65.0), rng.range(90.0, 135.0));
    let (wide, stroke) = (rng.range(45.0, 105.0), rng.range(0.14, 0.45));
    let open = rest.with_both(limb((upper, rng.range(40.0, 75.0)), (lift, wide)), rng);
    let shut = rest.with_both(limb((upper, 85.0), (lift, 130.0)), rng);
    movement.to(open, rng.range(0.4, 0.7));
    while movement.has_time() {
        movement.to(shut, stroke).peak().to(open, stroke);
    }
}

/// Does something once, rests, and does it again, as long as there is time.
pub(super) fn now_and_then(
    movement: &mut Movement,
    rest: Posture,
    rng: &mut Rng,
    mut once: impl FnMut(&mut Movement, &mut Rng),
) {
    while movement.has_time() {
        once(movement, rng);
        movement.to(rest, rng.range(0.4, 0.9)).hold(rng.range(0.6, 1.8));
    }
}

pub(super) fn throw(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let side = rng.pick(&[LEFT, RIGHT, RIGHT]);
    let rest = rest.turned(rng.about(100.0));
    let back = 25.0 * towards(side);
    now_and_then(movement, rest, rng, |movement, rng| {
        let cocked = rest.with_arm(side, roughly(limb((100.0, 25.0), (200.0, 75.0)), 30.0, rng));
        let released = rest.with_arm(side, roughly(forwards(80.0, 85.0), 30.0, rng));
        movement.to(Posture { twist: back, lean: -5.0, ..cocked }, rng.range(0.4, 0.9));
        movement.to(Posture { twist: -back, lean: 12.0, ..released }, rng.range(0.18, 0.4));
    });
}

/// Pushes something away with one hand or both, or pulls it in.
pub(super) fn shove(movement: &mut Movement, rest: Posture, away: bool, rng: &mut Rng) {
    let rest = rest.turned(rng.about(120.0));
    let only = rng.chance(0.55).then(|| rng.pick(&[LEFT, RIGHT, RIGHT]));
    now_and_then(movement, rest, rng, |movement, rng| {
        let lift = rng.range(60.0, 100.0);
        let near = forwards(rng.range(-25.0, 20.0), lift + rng.range(10.0, 50.0));
        let [near, far] = [near, forwards(lift - 5.0, lift + 5.0)].map(|arm| match only {
            Some(side) => rest.with_arm(side, arm),
            None => rest.with_both(arm, rng),
        });
        let far = Posture { lean: rng.range(0.0, 15.0), ..far };
        let (first, second) = if away { (near, far) } else { (far, near) };
        movement.to(first, rng.range(0.4, 0.9)).to(second, rng.range(0.3, 0.8)).hold(rng.range(0.0, 0.5));
    });
}
