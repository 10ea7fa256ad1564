//! What users of other tools ran into, tried on the binary.

use gramline::formats::{RecordingWriter, save_model};
use gramline::recognizer::Model;
use gramline::skeleton::Joint;
use serde_json::Value;

use super::*;
use crate::support::{Outcome, Run, gramline};

/// `gramline run` on a file of these frames.
pub fn run(model: &Model, frames: &[Frame], flags: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("frames.jsonl");
    let mut writer = RecordingWriter::create(&path, false).unwrap();
    frames.iter().for_each(|frame| writer.write(frame, Some("cam")).unwrap());
    writer.finish().unwrap();
    let model_path = folder.path().join("signals.model");
    save_model(model, &model_path).unwrap();
    gramline(["run", "--output", "-", "--input"])
        .arg(path)
        .arg("--model")
        .arg(model_path)
        .args(flags)
        .outcome()
}

/// Each event in a few words, such as `1 start hover`.
fn story(frames: &[Frame], flags: &[&str]) -> Vec<String> {
    let outcome = run(&model(), frames, flags);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    let tell = |event: &Value| {
        let last = if event["type"] == "end" { "reason" } else { "label" };
        let [kind, last] = ["type", last].map(|key| event[key].as_str().unwrap_or("-"));
        format!("{} {kind} {last}", event["person"])
    };
    outcome.json_lines().iter().map(tell).collect()
}

const ONE_HOVER: [&str; 2] = ["1 start hover", "1 end finished"];
const ONE_MOVE: [&str; 2] = ["1 start move_to_left", "1 end finished"];

/// The frames without these joints from `start` until `end`.
pub fn without(mut frames: Vec<Frame>, joints: &[usize], start: f64, end: f64) -> Vec<Frame> {
    for frame in frames.iter_mut().filter(|frame| (start..end).contains(&frame.t)) {
        joints.iter().for_each(|&joint| frame.people[0].joints[joint] = None);
    }
    frames
}

#[test]
fn people_who_swap_places_in_the_list_keep_their_own_labels() {
    let late = film(&[(Action::Idle, 2.0), (MOVE_TO_LEFT, 6.5), (Action::Idle, 0.5)]);
    let pair = together(once(HOVER, stage()), shifted(hidden(late, 0.0, 0.5), METRE));
    let mut story = story(&shuffled(pair), &[]);
    story.sort_by_key(|line| line.starts_with('2'));
    assert_eq!(story[..3], ["1 start hover", "1 end finished", "2 start move_to_left"]);
    assert_eq!(story.len(), 4, "{story:?}");
}

#[test]
fn joints_that_are_zeros_for_a_moment_are_bridged() {
    let mut frames = once(HOVER, stage());
    for frame in frames.iter_mut().filter(|frame| frame.t.fract() < 0.15) {
        frame.people[0].joints[3..5].fill(Some(Joint { position: Point::zeros(), confidence: Some(0.0) }));
    }
    assert_eq!(story(&frames, &[]), ONE_HOVER);
}

#[test]
fn arms_that_stay_missing_end_the_label_and_start_none() {
    let frames = without(once(HOVER, stage()), &[3, 4, 6, 7], 4.5, 9.0);
    assert_eq!(story(&frames, &[]), ["1 start hover", "1 end lost"]);
}

#[test]
fn an_upper_body_is_enough() {
    assert_eq!(story(&without(once(HOVER, stage()), &[9, 10, 12, 13], 0.0, 9.0), &[]), ONE_HOVER);
}

#[test]
fn phantom_people_give_no_events() {
    let mut phantom = shifted(film(&[(HOVER, 9.0)]), 2.0 * METRE);
    phantom
        .iter_mut()
        .enumerate()
        .filter(|(count, _)| count % 10 > 2)
        .for_each(|(_, frame)| frame.people.clear());
    assert_eq!(story(&shuffled(together(once(MOVE_TO_LEFT, stage()), phantom)), &[]), ONE_MOVE);
}

#[test]
fn a_limb_that_jumps_for_one_frame_changes_nothing() {
    let mut frames = once(HOVER, stage());
    for frame in frames.iter_mut().step_by(17) {
        frame.people[0].joints[4].iter_mut().for_each(|wrist| wrist.position.y += 2.0 * METRE);
    }
    assert_eq!(story(&frames, &[]), ONE_HOVER);
}

#[test]
fn another_frame_rate_gives_the_same_labels() {
    for rate in [10.0, 15.0, 60.0, 120.0] {
        assert_eq!(story(&once(MOVE_TO_LEFT, Stage { rate, ..stage() }), &[]), ONE_MOVE, "{rate} Hz");
    }
}

#[test]
fn one_bad_timestamp_does_not_wedge_the_pipeline() {
    let mut frames = once(HOVER, stage());
    (frames[20].t, frames[150].t) = (86_400.0, 0.0);
    assert_eq!(story(&frames, &[]), ONE_HOVER);
    assert!(run(&model(), &frames, &[]).stderr.contains("86400"));
}

#[test]
fn a_real_jump_of_the_clock_starts_over() {
    let first = film(&[(HOVER, 6.0)]);
    let story = story(&[&first[..150], &once(MOVE_TO_LEFT, stage())].concat(), &[]);
    assert_eq!(
        story,
        ["1 start hover", "1 end lost", "1 lost hover", "2 start move_to_left", "2 end finished"]
    );
}

#[test]
fn milliseconds_are_not_taken_for_seconds() {
    let mut frames = once(HOVER, stage());
    frames.iter_mut().for_each(|frame| frame.t = (frame.t * 1e3).round());
    let refused = run(&model(), &frames, &[]);
    assert!(refused.code == Some(1) && refused.stderr.contains("--time-unit ms"), "{refused:?}");
    assert_eq!(story(&frames, &["--time-unit", "ms"]), ONE_HOVER);
}

#[test]
fn a_mirrored_camera_has_a_setting() {
    let mut frames =
        moved(once(MOVE_TO_LEFT, stage()), |_, point| Point::new(1920.0 - point.x, point.y, 0.0));
    let partners = mirror_partners(stage().layout.joints());
    for body in frames.iter_mut().flat_map(|frame| &mut frame.people) {
        body.joints = partners.iter().map(|&partner| body.joints[partner]).collect();
    }
    assert_eq!(story(&frames, &[]), ["1 start move_to_right", "1 end finished"]);
    assert_eq!(story(&frames, &["--mirror"]), ONE_MOVE);
}

#[test]
fn a_camera_on_its_side_with_normalised_coordinates_has_settings() {
    let on_its_side = |_, point: Point| Point::new(point.y / 1920.0, 1.5 - point.x / 1080.0, 0.0);
    let frames = moved(once(MOVE_TO_LEFT, stage()), on_its_side);
    assert_eq!(story(&frames, &["--rotate", "90", "--aspect", "1.778"]), ONE_MOVE);
}

#[test]
fn a_model_maps_to_the_cameras_joints_by_name() {
    let pictures = ["coco-17", "body-25", "halpe-26", "mediapipe-pose"].map(|name| (name, Dims::Two));
    let spaces = ["mediapipe-pose", "kinect-v1", "kinect-v2", "azure-kinect"].map(|name| (name, Dims::Three));
    for (name, dims) in pictures.into_iter().chain(spaces) {
        assert_eq!(story(&once(MOVE_TO_LEFT, stage_for(name, dims)), &[]), ONE_MOVE, "{name}");
    }
}

#[test]
fn a_model_whose_joints_the_camera_lacks_names_them() {
    let model =
        crate::support::edited(&model(), |learned| learned["rig"]["joints"][0] = "left_big_toe".into());
    let refused = run(&model, &once(HOVER, stage()), &[]);
    assert!(refused.code == Some(1) && refused.stderr.contains("coco-18 lacks: left_big_toe"), "{refused:?}");
}
