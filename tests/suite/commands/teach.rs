//! `teach`, driven by recordings of the simulated signaller.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use gramline::formats::{Dataset, RecordingWriter, load_model, read_frames};
use gramline::recognizer::Method;
use gramline::signaller::{Action, Performance, Signal, Signaller};
use gramline::skeleton::Frame;
use itertools::Itertools;
use tempfile::tempdir;

use super::{QUICK, command};
use crate::support::{Run, easy_stage, eventually, free_endpoint};

/// A pupil who follows the countdown: so many times, rest and then the action.
pub(super) fn lesson(action: Action, seconds: f64, takes: usize) -> Performance {
    let mut script = [(Action::Idle, 4.5), (action, seconds)].repeat(takes);
    script.push((Action::Idle, 3.0));
    Signaller::new(4, easy_stage()).perform(&script)
}

pub(super) fn wave(takes: usize) -> Performance {
    lesson(Action::Signal(Signal::WaveOff), 3.0, takes)
}

pub(super) fn write_input(folder: &Path, frames: &[Frame]) {
    let mut writer = RecordingWriter::create(&folder.join("input.jsonl"), true).unwrap();
    frames.iter().for_each(|frame| writer.write(frame, None).unwrap());
    writer.finish().unwrap();
}

pub(super) fn teach(folder: &Path, frames: &[Frame], words: &str) -> Command {
    write_input(folder, frames);
    command(folder, &format!("teach --input input.jsonl {words}"))
}

fn dataset(folder: &Path) -> Dataset {
    Dataset::open(&folder.join("gestures")).unwrap()
}

#[test]
fn takes_are_trimmed_and_keep_their_rest_as_background() {
    for action in [Action::Signal(Signal::WaveOff), Action::Signal(Signal::Hover), Action::Kick] {
        let folder = tempdir().unwrap();
        let performance = lesson(action, 3.0, 3);
        teach(folder.path(), &performance.frames, &format!("it {QUICK}")).succeeds();

        let Dataset { rows, recordings, .. } = dataset(folder.path());
        for (row, span) in rows.iter().zip_eq(performance.spans.iter().filter(|span| span.action == action)) {
            let (start, end) = (row.start.unwrap(), row.end.unwrap());
            assert!((start - span.start).abs() < 0.6 && (end - span.end).abs() < 0.6, "{row:?} for {span:?}");
            let frames = read_frames(&recordings[row.recording].path, &Default::default()).unwrap();
            assert!(frames[0].t < start - 1.0 && frames.last().unwrap().t > end + 0.4);
        }
    }
}

#[test]
fn the_first_gesture_taught_is_recognised_and_nothing_else_is() {
    let folder = tempdir().unwrap();
    let until_stop = lesson(Action::Signal(Signal::WaveOff), 5.0, 3);
    teach(folder.path(), &until_stop.frames, "wave --seconds 6").succeeds();

    let script = [
        Action::Idle,
        Action::Signal(Signal::MoveToLeft),
        Action::Idle,
        Action::Signal(Signal::WaveOff),
        Action::Idle,
    ];
    write_input(
        folder.path(),
        &Signaller::new(4, easy_stage()).perform(&script.map(|action| (action, 4.0))).frames,
    );
    let events =
        command(folder.path(), "run --model gestures.model --input input.jsonl --output -").succeeds();
    let starts = events.json_lines().into_iter().filter(|event| event["type"] == "start").collect_vec();
    assert_eq!(starts.len(), 1, "{starts:?}");
    assert!(
        starts[0]["label"] == "wave" && (12.0..16.0).contains(&starts[0]["t"].as_f64().unwrap()),
        "{starts:?}"
    );
}

#[test]
fn later_lessons_add_to_the_model_and_keep_its_method() {
    let folder = tempdir().unwrap();
    let fidgeting = Signaller::new(4, easy_stage()).perform(&[(Action::Fidget, 10.0)]).frames;
    let log = teach(folder.path(), &fidgeting, "None --seconds 5").succeeds().stderr;
    assert!(log.contains("no model to train") && !folder.path().join("gestures.model").exists(), "{log}");

    teach(folder.path(), &wave(1).frames, &format!("wave --takes 1 {QUICK}")).succeeds();
    teach(folder.path(), &wave(1).frames, "WAVE --takes 1").succeeds();
    teach(folder.path(), &lesson(Action::Signal(Signal::MoveAhead), 3.0, 1).frames, "come --takes 1")
        .succeeds();

    let model = load_model(&folder.path().join("gestures.model")).unwrap();
    assert_eq!((model.method(), model.labels().join(" ")), (Method::Lerm, "come wave".into()));
    let labels = dataset(folder.path()).rows.into_iter().filter_map(|row| row.label).join(" ");
    assert_eq!(labels, "none wave wave come");
}

#[test]
fn a_model_of_another_data_set_is_not_replaced() {
    let folder = tempdir().unwrap();
    teach(folder.path(), &wave(1).frames, &format!("wave --takes 1 {QUICK}")).succeeds();
    let model = fs::read(folder.path().join("gestures.model")).unwrap();
    teach(folder.path(), &wave(1).frames, "jump --dataset other").fails(1, "would forget wave");
    teach(folder.path(), &wave(1).frames, "jump --model input.jsonl").fails(2, "is not a model");
    assert_eq!(fs::read(folder.path().join("gestures.model")).unwrap(), model);
}

#[test]
fn a_label_never_becomes_a_path_or_a_formula() {
    for (label, file) in
        [("../../Up", "up-1.jsonl.gz"), ("=1+1,\"x\"", "1_1_x-1.jsonl.gz"), ("手", "take-1.jsonl.gz")]
    {
        let folder = tempdir().unwrap();
        teach(folder.path(), &wave(1).frames, &format!("{label} --takes 1 {QUICK}")).succeeds();
        assert!(folder.path().join("gestures").join(file).is_file());
        assert_eq!(&*load_model(&folder.path().join("gestures.model")).unwrap().labels()[0], label);
        assert!(!super::labels_text(&folder.path().join("gestures")).contains(",\"="));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn an_interrupted_lesson_keeps_its_earlier_takes() {
    for signal in [crate::support::Stop::Interrupt, crate::support::Stop::Kill] {
        let folder = tempdir().unwrap();
        write_input(folder.path(), &wave(2).frames);
        let mut teaching = command(folder.path(), "teach wave --input -")
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .start();
        let frames = fs::read(folder.path().join("input.jsonl")).unwrap();
        teaching.stdin.as_mut().unwrap().write_all(&frames).unwrap();
        eventually("two takes are saved", || {
            Dataset::open(&folder.path().join("gestures")).ok().filter(|set| set.rows.len() == 2)
        });

        teaching.signal(signal);
        assert!(!teaching.finish().success() && !folder.path().join("gestures.model").exists());
        let log =
            command(folder.path(), &format!("train gestures -o gestures.model {QUICK}")).succeeds().stderr;
        assert!(log.contains("from 2 takes"), "{log}");
    }
}

#[test]
fn a_take_across_a_jump_of_the_clock_is_made_again() {
    let folder = tempdir().unwrap();
    let frames = [&wave(1).frames[..80], &wave(1).frames].concat();
    let log = teach(folder.path(), &frames, &format!("wave --takes 1 {QUICK}")).succeeds().stderr;
    assert!(log.contains("the frames broke off"), "{log}");
    assert_eq!(dataset(folder.path()).rows.len(), 1);
}

#[test]
fn an_action_that_ends_in_another_pose_is_kept_only_whole() {
    let folder = tempdir().unwrap();
    let script = [(Action::Idle, 3.5), (Action::SitDown, 2.0), (Action::Idle, 6.0)];
    let frames = Signaller::new(4, easy_stage()).perform(&script).frames;
    teach(folder.path(), &frames, "sit --takes 1").fails(1, "did not come back to rest");
    teach(folder.path(), &frames, &format!("sit --takes 1 --whole --seconds 3 {QUICK}")).succeeds();
    let kept = read_frames(&dataset(folder.path()).recordings[0].path, &Default::default()).unwrap();
    assert!((kept[0].t - 3.0).abs() < 0.1 && (kept.last().unwrap().t - 6.0).abs() < 0.1);
}

#[test]
fn it_says_why_it_has_no_take() {
    let folder = tempdir().unwrap();
    command(folder.path(), &format!("teach wave --wait 0.3 --input {}", free_endpoint()))
        .fails(1, "no frames came from tcp://");

    let mut frames = Signaller::new(4, easy_stage()).perform(&[(Action::Idle, 30.0)]).frames;
    teach(folder.path(), &frames, "wave").fails(1, "no gesture was seen");
    teach(folder.path(), &frames, "wave --stream cam9").fails(1, "\"cam9\" is wanted");
    frames.iter_mut().for_each(|frame| frame.people.clear());
    teach(folder.path(), &frames, "wave --wait 5").fails(1, "nobody was in them");
    assert!(!folder.path().join("gestures").exists());

    teach(folder.path(), &wave(1).frames, "wave").fails(1, "Saved: 1 take");
}
