//! An ordinary day: no signal and no fall.

use super::rng::Rng;
use super::{Action, Performance, Signaller, Stage};

/// What people do, and how often. Gestures that someone might teach, such as a wave or a punch, are left out.
const ACTIVITIES: [(Action, u32); 29] = [
    (Action::Idle, 2),
    (Action::Wait, 6),
    (Action::Fidget, 8),
    (Action::Talk, 4),
    (Action::Gesticulate, 5),
    (Action::Hold, 1),
    (Action::Point, 2),
    (Action::Drink, 3),
    (Action::Groom, 3),
    (Action::Wash, 4),
    (Action::Dress, 9),
    (Action::Sweep, 4),
    (Action::Wipe, 3),
    (Action::Scrub, 5),
    (Action::Lift, 3),
    (Action::Handle, 3),
    (Action::Fetch, 4),
    (Action::PickUp, 4),
    (Action::Crouch, 2),
    (Action::Stretch, 3),
    (Action::Exercise, 3),
    (Action::Jump, 2),
    (Action::Throw, 1),
    (Action::Push, 1),
    (Action::Pull, 1),
    (Action::Turn, 2),
    (Action::Walk, 5),
    (Action::Run, 1),
    (Action::Carry, 2),
];

/// One person's ordinary life before one camera: waiting, chores, dressing, exercise, walking, sitting and
/// lying, seen from every side, with no signal and no fall.
///
/// The seed fixes the body and the camera, so many short films are more varied than one long one.
///
/// ```
/// use gramline::signaller::{Stage, everyday};
///
/// let day = everyday(1, 60.0, Stage::default());
/// assert_eq!(day.frames.len(), 60 * 30);
/// assert!(day.spans.iter().all(|span| span.action.signal().is_none() && !span.action.is_fall()));
/// ```
pub fn everyday(seed: u64, seconds: f64, stage: Stage) -> Performance {
    let mut script = everyday_script(seconds, &mut Rng::new(seed.rotate_left(17) ^ 0x5eed, 1.0));
    // The last action is cut short. Hurrying it would make a fall of lying down.
    let mut left = seconds;
    script.retain_mut(|(action, time)| {
        if *time > left {
            (*action, *time) = (if action.changes_rest() { Action::Idle } else { *action }, left);
        }
        left -= *time;
        *time > 0.0
    });
    Signaller::new(seed, stage).perform(&script)
}

/// Ordinary life for at least so many seconds, which leaves the person standing.
pub(crate) fn everyday_script(seconds: f64, rng: &mut Rng) -> Vec<(Action, f64)> {
    let (mut script, mut total) = (Vec::new(), 0.0);
    while total < seconds {
        let planned = script.len();
        let mut add = |action, time: f32| script.push((action, f64::from(time)));
        if rng.chance(0.25) {
            add(Action::TurnAway, 1.2);
        }
        if rng.chance(0.02) {
            add(Action::LieDown, 7.0);
            add(Action::Idle, rng.range(1.0, 3.0));
            add(Action::StandUp, 4.5);
        } else if rng.chance(0.08) {
            add(Action::SitDown, 2.0);
            for _ in 0..rng.pick(&[0, 1, 2, 3]) {
                let seated = std::iter::repeat_with(|| rng.weighted(&ACTIVITIES))
                    .find(|action| action.can_be_seated());
                add(seated.unwrap_or(Action::Idle), rng.range(3.0, 6.0));
            }
            add(Action::StandUp, 2.0);
        } else {
            add(rng.weighted(&ACTIVITIES), rng.range(3.0, 7.0));
        }
        total += script[planned..].iter().map(|step| step.1).sum::<f64>();
    }
    script
}
