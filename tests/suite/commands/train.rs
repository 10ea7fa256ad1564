//! `train`, `classify` and `inspect`.

use std::fs;

use gramline::formats::write_table;
use gramline::signaller::Stage;
use gramline::skeleton::{Dims, Layout};
use serde_json::{Value, json};

use super::{QUICK, command, edit_labels, labels_text};
use crate::support::{Run, SIGNALS, add_subject, easy_stage, perform, simulated_dataset};

#[test]
fn the_default_model_labels_a_strangers_clips_in_order() {
    let taught = simulated_dataset(3);
    let outcome = command(taught.path(), "train . -o model").succeeds();
    assert!(outcome.stdout.is_empty() && outcome.stderr.contains("3 labels from 18 takes"), "{outcome:?}");

    // Two recordings, with their rows interleaved and their labels and subjects blank.
    let tested = tempfile::tempdir().unwrap();
    [7, 8].into_iter().for_each(|subject| add_subject(tested.path(), subject, easy_stage()));
    let text = labels_text(tested.path());
    let mut rows: Vec<Vec<&str>> = text.lines().skip(1).map(|line| line.split(',').collect()).collect();
    rows.sort_by_key(|row| row[2]);
    let blind: String = rows.iter().map(|row| format!("{},,,{},{}\n", row[0], row[3], row[4])).collect();
    edit_labels(tested.path(), |_| format!("recording,subject,label,start,end\n{blind}"));

    let answers = command(taught.path(), "classify --model model").arg(tested.path()).succeeds().json_lines();
    assert_eq!(answers.len(), rows.len());
    for (answer, row) in answers.iter().zip(rows) {
        assert_eq!((&answer["recording"], &answer["label"]), (&json!(row[0]), &json!(row[2])));
        let scores = answer["scores"].as_object().unwrap();
        assert_eq!(scores.len(), 3);
        assert!(scores.values().all(|score| score.as_f64() <= scores[row[2]].as_f64()));
    }
}

#[test]
fn a_take_without_frames_is_skipped_in_training_and_gets_null() {
    let folder = simulated_dataset(2);
    let mut empty = perform(5, easy_stage(), &[]).frames;
    empty.iter_mut().for_each(|frame| frame.people.clear());
    write_table(&folder.path().join("empty.csv"), &empty).unwrap();
    edit_labels(folder.path(), |text| text + "empty.csv,1,wave_off,,\n1.csv,1,ghost,900,903\n");

    let log = command(folder.path(), &format!("train . -o model {QUICK}")).succeeds().stderr;
    for words in ["skipping empty.csv", "the recording runs from", "\"ghost\" has no usable take", "3 labels"]
    {
        assert!(log.contains(words), "{log}");
    }
    let answers = command(folder.path(), "classify --model model .").succeeds().json_lines();
    let unanswered: Vec<bool> = answers.iter().map(|answer| answer["label"] == Value::Null).collect();
    assert_eq!(unanswered, [[false; 12].as_slice(), &[true; 2]].concat());
}

#[test]
fn a_recording_is_one_clip_and_a_mirrored_one_needs_saying() {
    let folder = simulated_dataset(2);
    command(folder.path(), "train . -o model --method dtw").succeeds();
    let performance = perform(7, easy_stage(), &SIGNALS[1..2]);
    let mut frames = performance.frames;
    frames.retain(|frame| (performance.spans[1].start..performance.spans[1].end).contains(&frame.t));
    write_table(&folder.path().join("clip.csv"), &frames).unwrap();
    fs::write(folder.path().join("mirror.toml"), "[camera]\nmirror = true\n").unwrap();

    let answer = |flags| {
        command(folder.path(), &format!("classify --model model clip.csv {flags}")).succeeds().json_lines()
    };
    let plain = answer("");
    assert_eq!((plain.len(), &plain[0]["label"]), (1, &json!("move_to_left")));
    assert_ne!(answer("--mirror"), plain);
    assert_eq!(answer("--config mirror.toml"), answer("--mirror"));
    assert_eq!(answer("--config mirror.toml --mirror=false"), plain);
}

#[test]
fn frames_that_lack_the_models_joints_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    add_subject(
        folder.path(),
        1,
        Stage { layout: Layout::named("kinect-v1").unwrap(), dims: Dims::Three, ..easy_stage() },
    );
    command(folder.path(), &format!("train . -o model {QUICK}")).succeeds();
    command(folder.path(), "classify --model model").arg(simulated_dataset(1).path()).fails(1, "needs 3D");
}

#[test]
fn inspect_shows_what_was_trained() {
    let folder = simulated_dataset(2);
    command(folder.path(), "train . -o model --method kldm --rows 2 --rate 10").succeeds();
    let text = command(folder.path(), "inspect model").succeeds().stdout;
    assert!(
        ["kldm", "10 Hz", "15 in 2D", "left_wrist", "wave_off"].iter().all(|word| text.contains(word)),
        "{text}"
    );
    let summary = command(folder.path(), "inspect model --json").succeeds().json_lines().remove(0);
    assert_eq!(summary["labels"], json!(["move_ahead", "move_to_left", "wave_off"]));
    assert_eq!(summary["settings"]["rows"], "2");
}

#[test]
fn a_failed_training_leaves_the_files_as_they_were() {
    let folder = simulated_dataset(1);
    let labels = labels_text(folder.path());
    fs::write(folder.path().join("model"), "GRAMLINE, the old model").unwrap();

    command(folder.path(), "train . -o model --method jbld --rows 0").fails(2, "rows");
    command(folder.path(), "train . -o labels.csv").fails(2, "part of the data set");
    fs::write(folder.path().join("unlabelled.csv"), "t,neck_x,neck_y").unwrap();
    command(folder.path(), "train . -o unlabelled.csv").fails(2, "not a model");
    command(folder.path(), "train . -o nowhere/model").fails(1, "no folder nowhere");
    assert_eq!(labels_text(folder.path()), labels);
    edit_labels(folder.path(), |text| text + "absent.csv,1,wave,,\n");
    command(folder.path(), "train . -o model").fails(1, "absent.csv");
    edit_labels(folder.path(), |_| "recording,subject,label,start,end\n1.csv,1,none,,\n".into());
    command(folder.path(), "train . -o model").fails(1, "no usable take");
    assert_eq!(fs::read_to_string(folder.path().join("model")).unwrap(), "GRAMLINE, the old model");
}

#[test]
fn without_a_model_the_built_in_one_answers() {
    let folder = simulated_dataset(1);
    assert_eq!(command(folder.path(), "classify .").succeeds().json_lines()[2]["label"], "wave_off");
    assert!(command(folder.path(), "inspect").succeeds().stdout.contains("have_command"));
}
