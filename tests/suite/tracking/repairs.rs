//! The faults of pose estimators are repaired, and what people really do is left alone.

use std::f32::consts::PI;

use gramline::skeleton::{Body, Joint, performer};

use super::*;

const ONE_HOVER: [&str; 2] = ["1 start hover", "1 end hover Finished"];
const ONE_MOVE: [&str; 2] = ["1 start move_to_left", "1 end move_to_left Finished"];

fn positions(body: &Body) -> Vec<Option<Point>> {
    body.joints.iter().map(|joint| Some(joint.as_ref()?.position)).collect()
}

/// The frames as the tracker repairs them.
fn repaired(frames: &[Frame]) -> Vec<Frame> {
    // Every layout has the joint that this model is given.
    let layout = &frames.iter().find(|frame| !frame.people.is_empty()).unwrap().layout;
    let model = crate::support::edited(&model(), |learned| {
        learned["rig"]["joints"].as_array_mut().unwrap().fill(layout.joints()[0].clone().into())
    });
    let mut recognizer =
        Recognizer::new(model.into(), Camera { min_confidence: Some(0.0), ..Camera::default() });
    let repair = |frame: &Frame| match recognizer.push(frame, Pace::Skip, &mut Vec::new()) {
        Ok(()) => recognizer.repaired(frame),
        Err(_) => frame.clone(),
    };
    frames.iter().map(repair).collect()
}

/// The times at which the first body of two films differs.
fn differences(first: &[Frame], second: &[Frame]) -> Vec<f64> {
    let joints = |frame: &Frame| frame.people.first().map(positions);
    first.iter().zip(second).filter(|(a, b)| joints(a) != joints(b)).map(|(frame, _)| frame.t).collect()
}

/// The times of the frames that the tracker changes.
pub fn altered(frames: &[Frame]) -> Vec<f64> {
    if frames.iter().all(|frame| frame.people.is_empty()) {
        Vec::new()
    } else {
        differences(frames, &repaired(frames))
    }
}

/// Changes the list of people in the frames from `start` until `end`.
fn edited(mut frames: Vec<Frame>, start: f64, end: f64, edit: impl Fn(&mut Vec<Body>)) -> Vec<Frame> {
    frames
        .iter_mut()
        .filter(|frame| (start..end).contains(&frame.t))
        .for_each(|frame| edit(&mut frame.people));
    frames
}

#[test]
fn swapped_sides_are_put_back_in_the_whole_body_or_in_limbs() {
    let limbs: [&[&str]; 4] =
        [&[""], &["shoulder", "elbow", "wrist"], &["elbow", "wrist"], &["hip", "knee", "ankle"]];
    let clean = once(MOVE_TO_LEFT, stage());
    for parts in limbs {
        let damaged = swapped(clean.clone(), parts, |count| count % 12 >= 9);
        assert_eq!(differences(&repaired(&damaged), &clean), [0.0; 0], "{parts:?}");
    }
    for stage in [stage_for("azure-kinect", Dims::Three), Stage { rate: 10.0, ..stage() }] {
        let second = stage.rate as usize;
        let damaged = swapped(once(MOVE_TO_LEFT, stage), &[""], |count| count / second == 4);
        assert_eq!(watch(&damaged).story(), ONE_MOVE);
    }
}

#[test]
fn a_stream_that_begins_swapped_is_soon_right_and_training_gets_the_repair() {
    let clean = once(MOVE_TO_LEFT, stage());
    let damaged = swapped(clean.clone(), &[""], |count| count % 12 < 3);
    assert_eq!(watch(&damaged).story(), ONE_MOVE);
    let rig = stage().layout.rig(Dims::Two);
    let [clean, damaged] =
        [clean, damaged].map(|frames| performer(&frames, &rig, &Camera::default()).unwrap());
    assert_eq!(clean.poses[12..], damaged.poses[12..]);
}

#[test]
fn an_estimator_that_insists_has_the_last_word() {
    let wrong = altered(&swapped(film(&[(Action::Idle, 8.0)]), &[""], |count| count >= 120));
    assert!(wrong.len() > 30 && wrong.iter().all(|t| (4.0..6.1).contains(t)), "{wrong:?}");
}

#[test]
fn people_who_turn_round_cross_their_arms_or_fall_are_left_alone() {
    let space = Stage { noise: 0.0, ..stage_for("kinect-v1", Dims::Three) };
    for (rate, action, turns_a_second) in
        itertools::iproduct!([10.0, 30.0], [Action::Idle, HOVER], [0.25, 1.0])
    {
        let frames = Signaller::new(1, Stage { rate, ..space.clone() }).perform(&[(action, 5.0)]).frames;
        let axis = frames[0].people[0].joints[0].unwrap().position;
        let mut turning = moved(frames, |t, point| {
            let angle = 2.0 * PI * turns_a_second * (t as f32 - 2.0).max(0.0);
            axis + nalgebra::Rotation3::from_euler_angles(0.0, angle, 0.0) * (point - axis)
        });
        assert_eq!(altered(&turning), [0.0; 0], "in space, {rate} Hz, {action:?}, {turns_a_second}");
        turning.iter_mut().for_each(|frame| frame.dims = Dims::Two);
        assert_eq!(altered(&turning), [0.0; 0], "in a picture, {rate} Hz, {action:?}, {turns_a_second}");
    }
    let mut script = Signal::ALL.map(|signal| (Action::Signal(signal), 3.0)).to_vec();
    script.extend([(Action::Walk, 4.0), (Action::Fall, 3.0), (Action::StandUp, 3.0)]);
    for (seed, rate) in [(1, 30.0), (2, 15.0), (3, 10.0), (4, 5.0)] {
        let stage = Stage { rate, variety: 1.0, noise: 0.0, ..stage() };
        // Between slower frames a body that turns or falls can spin right round, which looks like a swap.
        let script = &script[..script.len() - if rate < 10.0 { 3 } else { 0 }];
        assert_eq!(altered(&Signaller::new(seed, stage).perform(script).frames), [0.0; 0], "{rate} Hz");
    }
}

#[test]
fn a_person_keeps_their_first_id_however_often_the_publisher_changes_it() {
    for every in [2.0, 0.5, 0.01] {
        let story =
            watch(&named(once(HOVER, stage()), |t, _| 1 + ((t - 0.3).max(0.0) / every) as u64)).story();
        assert_eq!(story, ONE_HOVER, "every {every} s");
    }
    assert_eq!(watch(&named(once(HOVER, stage()), |t, _| (t * 1e3) as u64)).story().len(), 2);
}

#[test]
fn ids_that_are_exchanged_stay_with_the_bodies() {
    for metres in [0.35, 2.0] {
        let pair = together(once(HOVER, stage()), shifted(once(Action::Idle, stage()), metres * METRE));
        let watched = watch(&named(pair, |t, place| 1 + (place as u64 + u64::from(t >= 4.0)) % 2));
        assert_eq!(watched.story(), ONE_HOVER);
        assert_eq!(watched.ids_of(1), [PersonId::Number(2)]);
    }
}

#[test]
fn a_newcomer_with_an_id_that_someone_still_goes_by_gets_another() {
    let late = hidden(shifted(once(Action::Idle, stage()), 2.0 * METRE), 0.0, 5.0);
    let watched =
        watch(&named(
            together(once(HOVER, stage()), late),
            |t, place| if t < 4.0 || place == 1 { 1 } else { 9 },
        ));
    assert_eq!(watched.story(), ONE_HOVER);
    assert_eq!(watched.ids_of(1), [PersonId::Number(2)]);
}

#[test]
fn a_person_who_is_listed_twice_is_one() {
    for (start, pixels, ids) in itertools::iproduct!([0.0, 3.0], [0.0, 2.0, 25.0], [false, true]) {
        let double = hidden(shifted(once(HOVER, stage()), pixels), -1.0, start);
        let both = together(once(HOVER, stage()), double);
        let both = if ids { named(both, |_, place| 1 + place as u64) } else { shuffled(both) };
        assert_eq!(watch(&both).story(), ONE_HOVER, "from {start} s, {pixels} px, {ids}");
    }
}

#[test]
fn a_second_person_who_settles_on_the_first_is_dropped() {
    let nearing = |t: f64, point| point + Point::x() * METRE * (1.0 - t as f32).max(0.0);
    let signal = || film(&[(Action::Idle, 3.0), (HOVER, 6.0), (Action::Idle, 2.0)]);
    let story = watch(&together(signal(), moved(signal(), nearing))).story();
    assert_eq!(story, ["2 lost", ONE_HOVER[0], ONE_HOVER[1]]);
}

#[test]
fn a_person_who_is_split_in_two_is_put_together() {
    // The legs, the left side, one arm, and the legs with the neck in both pieces.
    let pieces: [(&[usize], &[usize]); 4] = [
        (&[8, 9, 10, 11, 12, 13], &[]),
        (&[5, 6, 7, 11, 12, 13], &[]),
        (&[3, 4], &[]),
        (&[8, 9, 10, 11, 12, 13], &[1]),
    ];
    for ((piece, shared), start) in itertools::iproduct!(pieces, [0.0, 3.0]) {
        let split = edited(once(HOVER, stage()), start, 6.0, |people| {
            let mut other = Body { id: None, joints: vec![None; 18] };
            piece.iter().for_each(|&joint| other.joints[joint] = people[0].joints[joint].take());
            shared.iter().for_each(|&joint| other.joints[joint] = people[0].joints[joint]);
            people.push(other);
        });
        assert_eq!(watch(&shuffled(split)).story(), ONE_HOVER, "{piece:?} from {start} s");
    }
}

#[test]
fn people_who_each_come_in_a_message_of_their_own_are_followed() {
    let films = (0..6_u8).map(|place| shifted(once(HOVER, stage()), 2.0 * METRE * f32::from(place)));
    let mut frames = Vec::new();
    for (place, film) in films.enumerate() {
        frames.extend(
            named(film, |_, _| place as u64)
                .into_iter()
                .map(|it| Frame { t: it.t + 1e-4 * place as f64, ..it }),
        );
    }
    frames.sort_by(|a, b| a.t.total_cmp(&b.t));
    let watched = watch(&frames);
    assert_eq!((watched.story().len(), watched.refusals.len()), (12, 0), "{:?}", watched.story());
}

#[test]
fn hidden_joints_at_a_fixed_point_are_missing_whatever_their_confidence() {
    let points = [(0.0, 0.0), (-1.0, -1.0), (1920.0, 1080.0), (9999.0, 9999.0), (960.0, 600.0)];
    let hidden: [&[usize]; 4] = [&[8, 9, 10, 11, 12, 13], &[4], &[4, 7], &[3, 4]];
    for ((x, y), joints) in itertools::iproduct!(points, hidden) {
        let put = |joint| {
            edited(once(HOVER, stage()), 4.0, 6.0, |people| {
                joints.iter().for_each(|&at| people[0].joints[at] = joint)
            })
        };
        let placeholder = Joint { position: Point::new(x, y, 0.0), confidence: Some(0.9) };
        let left = differences(&repaired(&put(Some(placeholder))), &put(None));
        assert!(left.len() <= 1, "{joints:?} at {x}, {y}: {left:?}");
    }
}

#[test]
fn two_hands_that_touch_stay_two() {
    let hand = |t: f32, x: f32| {
        let joint = |at: u8| {
            Point::new(x + 0.02 * f32::from(at / 4), 0.6 - 0.04 * f32::from(at % 4) + 0.01 * t.sin(), 0.0)
        };
        Body {
            id: None,
            joints: (0..21).map(|at| Some(Joint { position: joint(at), confidence: None })).collect(),
        }
    };
    let layout = Layout::named("mediapipe-hand").unwrap();
    let frame = |t: f32| Frame {
        t: t.into(),
        layout: layout.clone(),
        dims: Dims::Two,
        people: vec![hand(t, 0.4), hand(t, 0.43)],
    };
    let frames: Vec<_> = (0..90_u8).map(|count| frame(f32::from(count) / 30.0)).collect();
    assert_eq!(repaired(&frames), frames);
}
