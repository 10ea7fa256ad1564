//! The motion that training takes from a recording.

use gramline::skeleton::{Cue, Motion, People, PerformerError, SceneError, TimeError, performer};

use super::*;

fn motion(frames: &[Frame]) -> Result<Motion, PerformerError> {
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
    assert!(matches!(
        motion(&[frames.clone(), frames.clone()].concat()),
        Err(PerformerError::Scene(SceneError::Restart { .. }))
    ));
    let fast: Vec<_> = frames.iter().map(|frame| Frame { t: frame.t * 1e3, ..frame.clone() }).collect();
    assert!(matches!(motion(&fast), Err(PerformerError::Scene(SceneError::Time(TimeError::Unit { .. })))));
    let deep = performer(&frames, &stage().layout.rig(Dims::Three), &Camera::default());
    assert!(matches!(deep, Err(PerformerError::Scene(SceneError::Layout(_)))));
}

const WAVE_OFF: Action = Action::Signal(Signal::WaveOff);

/// Somebody who does one thing for nine seconds, two metres to the right.
fn bystander(action: Action) -> Vec<Frame> {
    shifted(film(&[(action, 9.0)]), 2.0 * METRE)
}

fn chosen(frames: &[Frame], cue: Cue<'_>) -> Result<Motion, PerformerError> {
    let mut people = People::find(frames, &stage().layout.rig(Dims::Two), &Camera::default())?;
    let person = people.performer(&cue)?;
    Ok(people.take_motion(&person))
}

#[test]
fn a_busier_bystander_is_never_taken_for_the_performer() {
    let alone = film(&[(Action::Idle, 4.0), (HOVER, 4.0), (Action::Idle, 1.0)]);
    for action in Action::BACKGROUND.into_iter().chain([WAVE_OFF]) {
        let frames = together(bystander(action), alone.clone());
        for cue in [Cue::new(Some(4.0), Some(8.0), None), Cue::new(None, None, None)] {
            let found = chosen(&frames, cue);
            assert!(
                found == motion(&alone) || matches!(found, Err(PerformerError::Unclear(_))),
                "{action:?}"
            );
        }
    }
}

#[test]
fn whoever_only_goes_on_as_before_the_span_is_a_bystander() {
    let alone = film(&[(Action::Idle, 4.0), (HOVER, 4.0), (Action::Idle, 1.0)]);
    let frames = together(bystander(WAVE_OFF), alone.clone());
    assert!(chosen(&frames, Cue::new(Some(4.0), Some(8.0), None)) == motion(&alone));
}

#[test]
fn someone_far_off_or_passing_is_a_bystander() {
    let alone = once(HOVER, stage());
    let far = shifted(moved(bystander(WAVE_OFF), |_, point| point * 0.3), 4.0 * METRE);
    for other in [far, hidden(bystander(WAVE_OFF), 2.0, 9.0)] {
        assert!(motion(&together(other, alone.clone())) == motion(&alone));
    }
}

#[test]
fn of_two_who_gesture_the_performer_must_be_named() {
    let alone = once(HOVER, stage());
    let frames = together(bystander(WAVE_OFF), alone.clone());
    assert_eq!(motion(&frames), Err(PerformerError::Unclear(vec!["2".into(), "1".into()])));
    assert!(chosen(&frames, Cue::new(None, None, Some("2"))) == motion(&alone));
    assert!(matches!(chosen(&frames, Cue::new(None, None, Some("9"))), Err(PerformerError::Absent { .. })));
    assert!(chosen(&alone, Cue::new(None, None, Some("ana"))) == motion(&alone));
}

#[test]
fn broken_tracks_in_company_go_on_with_the_same_people() {
    let alone = hidden(once(HOVER, stage()), 3.0, 4.5);
    let frames = shuffled(together(hidden(bystander(Action::Idle), 3.0, 4.5), alone.clone()));
    assert!(motion(&frames) == motion(&alone));
}
