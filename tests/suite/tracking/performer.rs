//! The motion that training takes from a recording.

use gramline::skeleton::{Motion, SceneError, TimeError, performer};

use super::*;

fn motion(frames: &[Frame]) -> Result<Motion, SceneError> {
    performer(frames, &stage().layout.rig(Dims::Two), &Camera::default())
}

#[test]
fn a_lone_performer_keeps_every_frame_through_gaps_and_leaps() {
    let leaping =
        |t, point| point + Point::x() * if (3.0..3.05).contains(&t) || t > 6.0 { 900.0 } else { 0.0 };
    let mut frames = moved(once(HOVER, stage()), leaping);
    frames.drain(30..75);
    let times: Vec<_> = frames.iter().map(|frame| frame.t).collect();
    assert_eq!(motion(&frames).unwrap().times, times);
    assert_eq!(motion(&frames[..1]).unwrap().times, [0.0]);
}

#[test]
fn a_bystander_is_left_out_even_while_the_performer_is_hidden() {
    let alone = hidden(once(MOVE_TO_LEFT, stage()), 3.0, 4.5);
    let watched = shuffled(together(shifted(once(Action::Idle, stage()), 2.0 * METRE), alone.clone()));
    assert_eq!(motion(&watched), motion(&alone));
}

#[test]
fn wild_times_are_left_out() {
    let mut frames = once(HOVER, stage());
    let clean = motion(&frames).unwrap();
    (frames[0].t, frames[100].t) = (-1e6, 1e6);
    let expected: Vec<_> = [&clean.times[1..100], &clean.times[101..]].concat();
    assert_eq!(motion(&frames).unwrap().times, expected);
}

#[test]
fn nobody_gives_an_empty_motion() {
    assert_eq!(motion(&hidden(film(&[(HOVER, 1.0)]), 0.0, 1.0)), Ok(Motion::default()));
}

#[test]
fn what_cannot_be_used_is_named() {
    let frames = film(&[(HOVER, 2.0)]);
    assert!(matches!(motion(&[frames.clone(), frames.clone()].concat()), Err(SceneError::Restart { .. })));
    let fast: Vec<_> = frames.iter().map(|frame| Frame { t: frame.t * 1e3, ..frame.clone() }).collect();
    assert!(matches!(motion(&fast), Err(SceneError::Time(TimeError::Unit { .. }))));
    let deep = performer(&frames, &stage().layout.rig(Dims::Three), &Camera::default());
    assert!(matches!(deep, Err(SceneError::Layout(_))));
}
