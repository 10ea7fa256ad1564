//! Who is who, from frame to frame.

use gramline::recognizer::{EndReason, EventKind, Pace, Refusal};
use gramline::signaller::{Action, Signaller, Stage};
use gramline::skeleton::{Frame, MAX_PEOPLE, PersonId, Point};
use proptest::prelude::*;

use super::*;

#[test]
fn one_person_keeps_one_id_whatever_they_do() {
    let mut script = Action::BACKGROUND.map(|action| (action, 3.0)).to_vec();
    script.extend([
        (Action::SitDown, 2.0),
        (Action::StandUp, 2.0),
        (Action::Fall, 2.0),
        (Action::StandUp, 3.0),
    ]);
    for seed in 0..6 {
        let sensor = if seed % 2 == 0 { stage() } else { stage_for("kinect-v1", Dims::Three) };
        let stage = Stage { variety: 1.0, noise: 1.0, rate: [30.0, 15.0, 10.0][seed % 3], ..sensor };
        let frames = Signaller::new(seed as u64, stage).perform(&script).frames;
        assert_eq!(watch_with(recognizer(), &frames, Pace::Skip).ids_of(0), [PersonId::Number(1)], "{seed}");
    }
}

#[test]
fn people_who_cross_keep_their_ids_even_when_one_hides_the_other() {
    let walking = |speed: f32| {
        moved(film(&[(Action::Idle, 4.0)]), |t, point| point + Point::x() * METRE * speed * (t as f32 - 2.0))
    };
    for (speed, behind) in [(1.2, 0.0), (1.2, 0.3), (0.5, 0.4)] {
        let watched = watch(&together(walking(speed), hidden(walking(-speed), 2.0 - behind, 2.0 + behind)));
        assert_eq!(
            (watched.ids_of(0), watched.ids_of(1)),
            (vec![PersonId::Number(1)], vec![PersonId::Number(2)])
        );
    }
}

#[test]
fn a_short_occlusion_leaves_the_label_active() {
    let watched = watch(&hidden(once(HOVER, stage()), 5.0, 5.2));
    assert_eq!(watched.story(), ["1 start hover", "1 end hover Finished"]);
}

#[test]
fn a_longer_occlusion_ends_the_label_and_keeps_the_id() {
    let watched = watch(&hidden(film(&[(HOVER, 9.0), (Action::Idle, 2.0)]), 4.0, 4.8));
    assert_eq!(
        watched.story(),
        ["1 start hover", "1 end hover Lost", "1 start hover", "1 end hover Finished"]
    );
}

#[test]
fn someone_who_leaves_is_lost_with_their_last_label_and_comes_back_as_another() {
    let watched = watch(&hidden(once(HOVER, stage()), 5.0, 7.0));
    assert_eq!(watched.story(), ["1 start hover", "1 end hover Lost", "1 lost"]);
    let [start, end, lost] = &watched.events[..] else { unreachable!() };
    assert!(end.t < 5.6 && lost.t < 6.1, "{end:?} {lost:?}");
    assert_eq!(lost.kind, EventKind::Lost { last: Some(("hover".into(), start.t)) });
    assert_eq!(watched.ids_of(0), [1, 2].map(PersonId::Number));
}

#[test]
fn a_detector_that_moves_on_to_a_neighbour_gives_them_a_new_id() {
    for metres in [0.6, 1.0, 3.0] {
        let step = |t, point| point + Point::x() * if t < 2.0 { 0.0 } else { metres * METRE };
        let watched = watch(&moved(film(&[(Action::Idle, 4.0)]), step));
        assert_eq!(watched.ids_of(0), [1, 2].map(PersonId::Number), "{metres} m");
    }
}

#[test]
fn a_depth_sensors_lurch_is_followed_only_with_nobody_near() {
    let idle =
        || Signaller::new(1, stage_for("kinect-v1", Dims::Three)).perform(&[(Action::Idle, 4.0)]).frames;
    let lurching = || moved(idle(), |t, point| point + Point::z() * if t < 2.0 { 0.0 } else { 0.8 });
    assert_eq!(watch(&together(lurching(), shifted(idle(), 2.5))).ids_of(0).len(), 1);
    assert_eq!(watch(&together(lurching(), shifted(idle(), 0.7))).ids_of(0).len(), 2);
}

#[test]
fn a_body_that_leaps_for_a_frame_or_two_stays_who_it_is() {
    let glitch = |t, point| point + Point::x() * if (5.0..5.06).contains(&t) { 2.0 * METRE } else { 0.0 };
    let watched = watch(&moved(once(HOVER, stage()), glitch));
    assert_eq!(watched.story(), ["1 start hover", "1 end hover Finished"]);
}

#[test]
fn a_publishers_id_that_jumps_to_another_body_starts_afresh() {
    let jump = |t, point| point + Point::x() * if t < 4.0 { 0.0 } else { 2.0 * METRE };
    let watched = watch(&named(moved(film(&[(HOVER, 9.0), (Action::Idle, 2.0)]), jump), |_, _| 7));
    let story = ["7 start hover", "7 end hover Lost", "7 lost", "7 start hover", "7 end hover Finished"];
    assert_eq!(watched.story(), story);
}

#[test]
fn an_id_given_to_everyone_is_ignored() {
    let pair = shuffled(together(once(HOVER, stage()), shifted(once(Action::Idle, stage()), 2.0 * METRE)));
    assert_eq!(watch(&named(pair.clone(), |_, _| 0)).events, watch(&pair).events);
}

#[test]
fn a_frozen_camera_is_not_fresh() {
    let mut frames = film(&[(Action::Idle, 3.0)]);
    let (frozen, since) = (frames[30].people.clone(), frames[30].t);
    frames[30..].iter_mut().for_each(|frame| frame.people.clone_from(&frozen));
    let mut recognizer = recognizer();
    for frame in &frames {
        recognizer.push(frame, Pace::Decide, &mut Vec::new()).unwrap();
        assert!(recognizer.people().iter().all(|person| person.fresh == frame.t.min(since)));
    }
    assert_eq!(recognizer.people().len(), 1);
}

#[test]
fn a_crowd_is_followed_up_to_the_limit_and_refused_beyond() {
    let crowd = |count: usize| {
        let alone = film(&[(Action::Idle, 0.4)]);
        (0..count).map(|place| shifted(alone.clone(), place as f32 * METRE)).reduce(together).unwrap()
    };
    assert!(watch(&crowd(MAX_PEOPLE)).ids.last().unwrap().iter().all(Option::is_some));
    let refusal = &watch(&crowd(MAX_PEOPLE + 1)).refusals[0];
    assert!(
        matches!(refusal, Refusal::Layout(_)) && refusal.to_string().contains("the limit is 64"),
        "{refusal}"
    );
}

#[test]
fn a_new_model_ends_labels_and_keeps_ids_and_closing_loses_everyone() {
    let (mut recognizer, mut events) = (recognizer(), Vec::new());
    for (count, frame) in film(&[(HOVER, 10.0)])[..270].iter().enumerate() {
        if count == 135 {
            recognizer.set_model(model(), &mut events);
        }
        recognizer.push(frame, Pace::Decide, &mut events).unwrap();
    }
    recognizer.close(EndReason::Lost, &mut events);
    let story =
        ["1 start hover", "1 end hover Model", "1 start hover", "1 end hover Lost", "1 lost", "null lost"];
    assert_eq!(Watched { events, ..Watched::default() }.story(), story);
}

#[test]
fn a_steady_stream_allocates_nothing() {
    let frames =
        shuffled(together(film(&[(HOVER, 10.0)]), shifted(film(&[(Action::Walk, 10.0)]), 4.0 * METRE)));
    let (mut recognizer, mut events) = (recognizer(), Vec::with_capacity(64));
    let mut play = |frames: &[Frame]| {
        frames.iter().for_each(|frame| recognizer.push(frame, Pace::Decide, &mut events).unwrap());
    };
    play(&frames[..150]);
    assert_eq!(allocation_counter::measure(|| play(&frames[150..])).count_total, 0);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_goes_wrong_each_start_has_one_end(
        faults in prop::collection::vec((0..300_usize, 1..45_usize, 0..6_u8, -3.0..3.0_f32), 0..8),
    ) {
        let mut frames = together(film(&[(HOVER, 10.0)]), shifted(film(&[(MOVE_TO_LEFT, 10.0)]), 3.0 * METRE));
        for (first, count, fault, size) in faults {
            for frame in frames.iter_mut().skip(first).take(count) {
                match fault {
                    0 => frame.t += f64::from(size).powi(5),
                    1 => drop(frame.people.pop()),
                    2 => frame.people.extend(frame.people.first().cloned()),
                    3 => frame.people.iter_mut().for_each(|body| body.id = Some(PersonId::Number(size as u64))),
                    4 => frame.people.iter_mut().for_each(|body| body.joints[3..].fill(None)),
                    _ => *frame = shifted(vec![frame.clone()], size * METRE).remove(0),
                }
            }
        }
        let events = watch(&frames).events;
        prop_assert_eq!(&events, &watch(&frames).events);
        let mut active = std::collections::BTreeMap::new();
        for event in events {
            match event.kind {
                EventKind::Start { label, .. } => prop_assert_eq!(active.insert(event.person, label), None),
                EventKind::End { label, .. } => prop_assert_eq!(active.remove(&event.person), Some(label)),
                _ => prop_assert!(!active.contains_key(&event.person)),
            }
        }
        prop_assert!(active.is_empty());
    }
}
