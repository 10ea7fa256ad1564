//! What arms do when they are not signalling.

use super::dice::Dice;
use super::posture::{LEFT, Limb, Movement, Posture, RIGHT, forwards, limb, roughly};
use super::signals::{Signal, Style};

/// Places where a hand comes to rest.
#[derive(Clone, Copy)]
enum Place {
    OnHip,
    Folded,
    InPocket,
    BehindBack,
    AtBelly,
    HoldingPhone,
    AtEar,
    AtChin,
    OnHead,
    BehindNeck,
    OtherShoulder,
    StretchedUp,
    StretchedForwards,
    Surrendering,
    Shrugging,
}

impl Place {
    const FOR_BOTH: [Self; 13] = [
        Self::OnHip,
        Self::Folded,
        Self::InPocket,
        Self::BehindBack,
        Self::AtBelly,
        Self::HoldingPhone,
        Self::AtChin,
        Self::OnHead,
        Self::BehindNeck,
        Self::StretchedUp,
        Self::StretchedForwards,
        Self::Surrendering,
        Self::Shrugging,
    ];
    const FOR_ONE: [Self; 9] = [
        Self::OnHip,
        Self::InPocket,
        Self::AtBelly,
        Self::HoldingPhone,
        Self::AtEar,
        Self::AtChin,
        Self::OnHead,
        Self::BehindNeck,
        Self::OtherShoulder,
    ];

    fn arm(self, dice: &mut Dice) -> Limb {
        let arm = match self {
            Self::OnHip => limb((42.0, -20.0), (42.0, 150.0)),
            Self::Folded => limb((25.0, 75.0), (98.0, 165.0)),
            Self::InPocket => limb((18.0, -35.0), (25.0, 105.0)),
            Self::BehindBack => limb((22.0, -65.0), (50.0, 195.0)),
            Self::AtBelly => limb((12.0, 30.0), (85.0, 140.0)),
            Self::HoldingPhone => limb((15.0, 70.0), (115.0, 120.0)),
            Self::AtEar => limb((45.0, 65.0), (195.0, 50.0)),
            Self::AtChin => limb((30.0, 90.0), (158.0, 140.0)),
            Self::OnHead => limb((130.0, 30.0), (240.0, 20.0)),
            Self::BehindNeck => limb((120.0, 30.0), (270.0, 30.0)),
            Self::OtherShoulder => limb((45.0, 115.0), (130.0, 185.0)),
            Self::StretchedUp => limb((162.0, 40.0), (178.0, 40.0)),
            Self::StretchedForwards => limb((85.0, 90.0), (90.0, 95.0)),
            Self::Surrendering => limb((75.0, 20.0), (172.0, 40.0)),
            Self::Shrugging => limb((18.0, 20.0), (95.0, 45.0)),
        };
        roughly(arm, 14.0, dice)
    }
}

/// Scratches, folds the arms, uses a phone, stretches.
pub(super) fn fidget(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    while movement.has_time() {
        let side = dice.pick(&[LEFT, RIGHT]);
        let mut posture = Posture { look: dice.about(50.0), turn: dice.about(35.0), ..rest };
        if dice.chance(0.55) {
            posture = posture.with_both(dice.pick(&Place::FOR_BOTH).arm(dice), dice);
        } else if dice.chance(0.3) {
            posture.arms[1 - side] = dice.pick(&Place::FOR_ONE).arm(dice);
            posture.arms[side] = dice.pick(&Place::FOR_ONE).arm(dice);
        } else {
            posture.arms[side] = dice.pick(&Place::FOR_ONE).arm(dice);
        }
        movement.to(posture, dice.range(0.5, 1.1));
        if dice.chance(0.35) {
            for _ in 0..dice.range(4.0, 12.0) as usize {
                let scratching = posture.with_arm(side, roughly(posture.arms[side], 12.0, dice));
                movement.to(scratching, dice.range(0.1, 0.25));
            }
        }
        movement.hold(dice.range(0.8, 3.0));
        if dice.chance(0.5) {
            movement.to(rest, dice.range(0.5, 1.0)).hold(dice.range(0.6, 1.5));
        }
    }
}

/// An arm in any position that an arm can take.
fn anywhere(dice: &mut Dice) -> Limb {
    let lift = dice.range(0.0, 1.0).powf(1.4) * 170.0;
    let plane = dice.range(-15.0, 115.0);
    limb((lift, plane), (lift + dice.range(-10.0, 120.0), plane + dice.range(-15.0, 60.0)))
}

/// Whether these arms could be taken for one of the two held signals.
fn is_held_signal(arms: [Limb; 2]) -> bool {
    let level = |lift: f32, plane: f32| (55.0..125.0).contains(&lift) && plane < 50.0;
    let hover = |arm: &Limb| level(arm.x, arm.y) && level(arm.z, arm.w);
    let land = |arm: &Limb| arm.x < 45.0 && arm.z < 68.0 && arm.w > 105.0;
    arms.iter().all(hover) || arms.iter().all(land)
}

fn any_posture(rest: Posture, dice: &mut Dice) -> Posture {
    let posture = match dice.pick(&[0, 1, 2]) {
        0 => rest.with_both(anywhere(dice), dice),
        1 => rest.with_arm(dice.pick(&[LEFT, RIGHT]), anywhere(dice)),
        _ => rest.with_arms([anywhere(dice), anywhere(dice)]),
    };
    let posture = Posture { lean: rest.lean + dice.about(15.0), bend: dice.about(10.0), ..posture };
    if is_held_signal(posture.arms) { posture.with_arm(LEFT, rest.arms[LEFT]) } else { posture }
}

/// Takes up one pose that is no signal, and keeps it.
pub(super) fn hold(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    let turn = if dice.chance(0.3) { dice.range(-110.0, 110.0) } else { 0.0 };
    movement.to(Posture { turn, ..any_posture(rest, dice) }, dice.range(0.5, 1.0));
}

/// Moves the arms smoothly and to no plan, from small talking gestures to wide ones.
pub(super) fn gesticulate(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    let centre = rest.with_both(forwards(dice.range(5.0, 30.0), dice.range(30.0, 110.0)), dice);
    let (size, tempo) = (dice.range(0.25, 1.3).min(1.0), dice.range(0.3, 0.9));
    movement.delays[dice.pick(&[LEFT, RIGHT])] = dice.range(0.0, 0.2);
    while movement.has_time() {
        movement.to(centre.towards(&any_posture(rest, dice), size), tempo * dice.range(0.6, 1.6));
    }
}

/// Gives a two-armed signal with one arm, or `have_command` with the wrong one.
pub(super) fn half_signal(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    let signal = dice.pick(&Signal::ALL);
    let mut style = Style::draw(signal, rest, dice);
    // The right arm alone, swinging high or in front, would be `have_command`.
    let (from, to) = match signal {
        Signal::HaveCommand | Signal::MoveToRight => (RIGHT, LEFT),
        Signal::Hover | Signal::Land | Signal::MoveDownward => (LEFT, dice.pick(&[LEFT, RIGHT, RIGHT])),
        _ => (LEFT, LEFT),
    };
    for end in [&mut style.low, &mut style.high] {
        *end = end.with_arms(rest.arms).with_arm(to, end.arms[from]);
    }
    style.perform(movement, dice);
}

/// Waves hello with one hand.
pub(super) fn greet(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    let (side, upper) = (dice.pick(&[LEFT, RIGHT]), (dice.range(35.0, 140.0), dice.range(10.0, 60.0)));
    let (width, stroke) = (dice.range(12.0, 35.0), dice.range(0.18, 0.45));
    let at = |lift: f32| rest.with_arm(side, limb(upper, (lift, 15.0)));
    movement.to(at(175.0 - width), dice.range(0.4, 0.8));
    while movement.has_time() {
        movement.to(at(175.0 + width), stroke).to(at(175.0 - width), stroke);
    }
}

pub(super) fn clap(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    let (upper, lift) = (dice.range(12.0, 65.0), dice.range(90.0, 135.0));
    let (wide, stroke) = (dice.range(45.0, 105.0), dice.range(0.14, 0.45));
    let open = rest.with_both(limb((upper, dice.range(40.0, 75.0)), (lift, wide)), dice);
    let shut = rest.with_both(limb((upper, 85.0), (lift, 130.0)), dice);
    movement.to(open, dice.range(0.4, 0.7));
    while movement.has_time() {
        movement.to(shut, stroke).to(open, stroke);
    }
}

/// Does something once, rests, and does it again, as long as there is time.
pub(super) fn now_and_then(
    movement: &mut Movement,
    rest: Posture,
    dice: &mut Dice,
    mut once: impl FnMut(&mut Movement, &mut Dice),
) {
    while movement.has_time() {
        once(movement, dice);
        movement.to(rest, dice.range(0.4, 0.9)).hold(dice.range(0.6, 1.8));
    }
}

pub(super) fn throw(movement: &mut Movement, rest: Posture, dice: &mut Dice) {
    let side = dice.pick(&[LEFT, RIGHT, RIGHT]);
    let rest = Posture { turn: dice.about(100.0), ..rest };
    let back = if side == LEFT { 25.0 } else { -25.0 };
    now_and_then(movement, rest, dice, |movement, dice| {
        let cocked = rest.with_arm(side, roughly(limb((100.0, 25.0), (200.0, 75.0)), 30.0, dice));
        let released = rest.with_arm(side, roughly(forwards(80.0, 85.0), 30.0, dice));
        movement.to(Posture { twist: back, lean: -5.0, ..cocked }, dice.range(0.4, 0.9));
        movement.to(Posture { twist: -back, lean: 12.0, ..released }, dice.range(0.18, 0.4));
    });
}

/// Pushes something away with one hand or both, or pulls it in.
pub(super) fn shove(movement: &mut Movement, rest: Posture, away: bool, dice: &mut Dice) {
    let rest = Posture { turn: dice.about(120.0), ..rest };
    let only = dice.chance(0.55).then(|| dice.pick(&[LEFT, RIGHT, RIGHT]));
    now_and_then(movement, rest, dice, |movement, dice| {
        let lift = dice.range(60.0, 100.0);
        let near = forwards(dice.range(-25.0, 20.0), lift + dice.range(10.0, 50.0));
        let [near, far] = [near, forwards(lift - 5.0, lift + 5.0)].map(|arm| match only {
            Some(side) => rest.with_arm(side, arm),
            None => rest.with_both(arm, dice),
        });
        let far = Posture { lean: dice.range(0.0, 15.0), ..far };
        let (first, second) = if away { (near, far) } else { (far, near) };
        movement.to(first, dice.range(0.4, 0.9)).to(second, dice.range(0.3, 0.8)).hold(dice.range(0.0, 0.5));
    });
}
