//! What the summary of a file run says, and when it says nothing.

use gramline::builtin::builtin_model;

use super::troubles::{run, without};
use super::*;
use crate::support::{Run, gramline, simulated_dataset};

/// The labels that start, and the log.
fn told(frames: &[Frame], flags: &[&str]) -> (Vec<String>, String) {
    let outcome = run(&builtin_model(), frames, flags);
    let starts = outcome.json_lines().into_iter().filter(|event| event["type"] == "start");
    (starts.map(|event| event["label"].as_str().unwrap().into()).collect(), outcome.stderr)
}

#[track_caller]
fn says(frames: &[Frame], flags: &[&str], words: &[&str]) {
    let (_, log) = told(frames, flags);
    assert!(words.iter().all(|words| log.contains(words)), "{words:?} are not all in {log:?}");
}

fn signal() -> Vec<Frame> {
    once(MOVE_TO_LEFT, stage())
}

fn quietly_recognised() -> (Vec<String>, String) {
    (vec!["move_to_left".into()], String::new())
}

#[test]
fn a_turned_camera_is_named_with_the_turn_that_mends_it() {
    for (degrees, seen) in [(90_u16, "on its side"), (180, "upside down"), (270, "on its side")] {
        let back = nalgebra::Rotation3::from_euler_angles(0.0, 0.0, -f32::from(degrees).to_radians());
        let frames = moved(signal(), |_, point| back * point);
        let advice = format!("Unless they are lying down, give --rotate {degrees}.");
        says(&frames, &[], &["Nobody is upright", seen, &advice]);
        says(&frames, &["--mirror"], &[&advice]);
        assert_eq!(told(&frames, &["--rotate", &degrees.to_string()]), quietly_recognised());
    }
    says(&signal(), &["--rotate", "90"], &["give --rotate 0."]);
    let askew = moved(signal(), |_, point| nalgebra::Rotation3::from_euler_angles(0.0, 0.0, 0.7) * point);
    says(&askew, &[], &["The camera is askew", "give --rotate 320."]);
    assert_eq!(told(&askew, &["--rotate", "320"]), quietly_recognised());
}

#[test]
fn exchanged_or_reversed_axes_are_named() {
    says(&moved(signal(), |_, point| point.yxz()), &[], &["on its side", "y, x"]);
    says(&moved(signal(), |_, point| Point::new(point.x, -point.y, 0.0)), &[], &["y points the other way"]);
    let space = once(MOVE_TO_LEFT, stage_for("kinect-v2", Dims::Three));
    says(&moved(space, |_, point| point.xzy()), &[], &["line of sight"]);
}

#[test]
fn a_camera_that_is_knocked_over_is_noticed_and_a_person_who_falls_is_not_one() {
    let knocked = |t, point: Point| if t < 3.0 { point } else { Point::new(point.y, -point.x, 0.0) };
    says(&moved(signal(), knocked), &[], &["Nobody is upright"]);
    for (seed, stage) in (1..).zip([stage(), stage_for("kinect-v1", Dims::Three), stage()]) {
        let frames = Signaller::new(seed, stage).perform(&[(Action::Idle, 1.0), (Action::Fall, 12.0)]).frames;
        let (_, log) = told(&hidden(frames, 4.0, 7.0), &[]);
        assert!(!log.contains("upright"), "{log}");
    }
}

#[test]
fn a_model_that_learned_from_people_on_their_side_expects_them() {
    let folder = simulated_dataset(2);
    let path = folder.path().join("sideways.model");
    gramline(["train", "--rotate", "90", "-o"]).arg(&path).arg(folder.path()).succeeds();
    let outcome = run(&gramline::formats::load_model(&path).unwrap(), &signal(), &["--rotate", "90"]);
    assert!(outcome.stdout.contains("move_to_left") && outcome.stderr.is_empty(), "{outcome:?}");
}

#[test]
fn the_shape_of_a_normalised_picture_is_estimated_or_asked_for() {
    for (width, height) in [(1920.0, 1080.0), (1400.0, 2400.0)] {
        let frames = moved(signal(), |_, point| Point::new(point.x / width, point.y / height, 0.0));
        assert_eq!(told(&frames, &[]), quietly_recognised());
        let seated = without(frames, &[8, 9, 10, 11, 12, 13], 0.0, 9.0);
        says(&seated, &[], &["--aspect"]);
        assert_eq!(told(&seated, &["--aspect", &(width / height).to_string()]), quietly_recognised());
    }
}

#[test]
fn mirroring_a_depth_sensor_is_pointed_out() {
    for layout in ["kinect-v2", "azure-kinect"] {
        says(&once(MOVE_TO_LEFT, stage_for(layout, Dims::Three)), &["--mirror"], &["--mirror reverses"]);
    }
    assert_eq!(told(&once(MOVE_TO_LEFT, stage_for("mediapipe-pose", Dims::Three)), &["--mirror"]).1, "");
}

#[test]
fn hidden_joints_are_named_also_beside_a_bystander() {
    let signaller = without(signal(), &[4, 7], 0.0, 9.0);
    let frames = together(signaller, shifted(once(Action::Idle, stage()), 3.0 * METRE));
    says(&frames, &[], &["Joints are missing", "person 1", "left_wrist"]);
    assert_eq!(told(&without(signal(), &[4, 7], 0.4, 0.9), &[]), quietly_recognised());
}

#[test]
fn frames_in_which_nobody_can_be_followed_say_why() {
    says(&hidden(signal(), 0.0, 9.0), &[], &["Nobody in view"]);
    let jumping =
        moved(signal(), |t, point| point + Point::x() * METRE * 3.0 * ((t * 30.0).round() % 7.0) as f32);
    says(&jumping, &[], &["No body can be followed"]);
    let mut doubtful = signal();
    let joints = doubtful.iter_mut().flat_map(|frame| &mut frame.people[0].joints).flatten();
    joints.for_each(|joint| joint.confidence = Some(0.05));
    says(&doubtful, &[], &["--min-confidence"]);
}

#[test]
fn wrong_times_are_told_apart() {
    let retimed = |time: &dyn Fn(f64, usize) -> f64| -> Vec<_> {
        signal()
            .into_iter()
            .enumerate()
            .map(|(count, frame)| Frame { t: time(frame.t, count), ..frame })
            .collect()
    };
    says(&retimed(&|t, _| t.floor()), &[], &["The times cannot be used", "rounded"]);
    says(&retimed(&|_, count| 1.5 * count as f64), &[], &["The frame rate is too low"]);
    says(&retimed(&|t, count| t + 2.0 * (count % 2) as f64), &[], &["two cameras"]);
    says(&vec![signal()[0].clone(); 100], &[], &["repeats its last message"]);
}

#[test]
fn a_label_that_needs_a_faster_camera_is_named() {
    let frames = Signaller::new(1, Stage { rate: 3.0, ..stage() }).perform(&[(HOVER, 20.0)]).frames;
    says(&frames, &[], &["move_upward cannot be recognised under 4 frames a second"]);
}

#[test]
fn a_slow_camera_is_recognised_or_said_to_be_slow() {
    for rate in [1.1, 1.5, 2.0] {
        let frames = Signaller::new(1, Stage { rate, ..stage() }).perform(&[(HOVER, 20.0)]).frames;
        let (labels, log) = told(&frames, &[]);
        assert!(
            labels == ["hover"] || labels.is_empty() && log.contains("frame rate"),
            "{rate}: {labels:?} {log}"
        );
    }
}
