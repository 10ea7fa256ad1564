//! `gramline pilot --recording`, on the simulated signaller.

use gramline::formats::RecordingWriter;
use gramline::pilot::demo_operator;
use gramline::signaller::{Action, Signal, Signaller, Stage};
use gramline::skeleton::Frame;
use itertools::Itertools;
use serde_json::Value;

use crate::support::{Outcome, Run, gramline, perform};

fn rehearse(frames: &[Frame], stream: Option<&str>, flags: &[&str]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("flight.jsonl");
    let mut writer = RecordingWriter::create(&path, false).unwrap();
    frames.iter().for_each(|frame| writer.write(frame, stream).unwrap());
    writer.finish().unwrap();
    gramline(["pilot", "--faces", "operator"]).args(flags).arg("--recording").arg(path).outcome()
}

/// The commands but for hovering, with each move named by its way and none repeated.
fn summary(outcome: &Outcome) -> String {
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    let name = |line: &Value| match ["right", "up"].map(|axis| line[axis].as_f64().unwrap_or(0.0)) {
        [right, _] if right != 0.0 => if right > 0.0 { "right" } else { "left" }.to_owned(),
        [_, up] if up != 0.0 => if up > 0.0 { "up" } else { "down" }.to_owned(),
        _ => line["command"].as_str().unwrap().to_owned(),
    };
    outcome.json_lines().iter().map(name).filter(|name| name != "hover").dedup().join(" ")
}

fn signalling(rate: f64, signals: &[Signal]) -> Vec<Frame> {
    perform(1, Stage { rate, variety: 0.3, noise: 0.3, ..Stage::default() }, signals).frames
}

#[test]
fn the_demo_s_operator_flies_as_its_script_says() {
    let frames: Vec<_> =
        demo_operator(1).map(|(frame, _)| frame).take_while(|frame| frame.t < 90.0).collect();
    let outcome = rehearse(&frames, None, &[]);
    assert_eq!(summary(&outcome), "take left up right release take right down land", "{}", outcome.stdout);
    assert!(outcome.json_lines().iter().map(|line| line["t"].as_f64().unwrap()).is_sorted());
}

#[test]
fn in_control_needs_no_asking_and_comes_back_at_once() {
    // One stroke of `wave_off` only stops a move. It takes two to give control up.
    let script = [Signal::WaveOff, Signal::MoveToLeft]
        .map(|signal| [(Action::Idle, 2.0), (Action::Signal(signal), 7.0)]);
    let frames = Signaller::new(1, Stage { variety: 0.3, noise: 0.3, ..Stage::default() })
        .perform(&script.concat())
        .frames;
    assert_eq!(summary(&rehearse(&frames, None, &[])), "");
    assert_eq!(summary(&rehearse(&frames, None, &["--in-control"])), "take release take left");
    assert_eq!(summary(&rehearse(&frames, None, &["--in-control", "--mirror"])), "take release take right");
}

#[test]
fn a_slow_camera_moves_nothing_even_if_its_publisher_repeats_poses() {
    let slow = signalling(6.0, &[Signal::MoveToLeft]);
    let repeat = |frame: &Frame| {
        (0..5).map(|n| Frame { t: frame.t + f64::from(n) / 30.0, ..frame.clone() }).collect_vec()
    };
    for frames in [slow.iter().flat_map(repeat).collect(), slow] {
        assert_eq!(summary(&rehearse(&frames, None, &["--in-control"])), "take");
    }
}

#[test]
fn a_pause_stops_the_move_in_time_and_loses_the_operator() {
    let mut frames = signalling(30.0, &[Signal::MoveToLeft]);
    frames.retain(|frame| frame.t < 4.3 || frame.t > 5.0);
    frames.iter_mut().filter(|frame| frame.t > 5.0).for_each(|frame| frame.t += 86_400.0);
    let outcome = rehearse(&frames, None, &["--in-control"]);
    assert_eq!(summary(&outcome), "take left lost take");
    let lines = outcome.json_lines();
    let stop = lines.iter().skip_while(|line| line["command"] != "move").nth(1).unwrap();
    assert!(stop["t"].as_f64().unwrap() < 4.8, "{stop}");
}

#[test]
fn a_recording_that_cannot_be_rehearsed_is_an_error() {
    let frames = signalling(30.0, &[]);
    assert_eq!(summary(&rehearse(&frames, Some("cam0"), &["--stream", "cam0", "--in-control"])), "take");
    let other = rehearse(&frames, Some("cam0"), &["--stream", "cam1"]);
    assert!(other.code == Some(1) && other.stderr.contains("\"cam1\""), "{other:?}");
    gramline(["pilot", "--faces", "away", "--recording", "nowhere.csv"]).fails(1, "nowhere.csv");
}
