//! `eval`, against the same folds done by hand.

use std::fs;
use std::path::Path;

use gramline::formats::{Dataset, read_frames, write_table};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{QUICK, command, edit_labels, labels_text};
use crate::support::{Run, simulated_dataset};

fn eval(folder: &Path, flags: &str) -> Value {
    command(folder, &format!("eval . --json {flags}")).succeeds().json_lines().remove(0)
}

/// Trains `model` on subject 1 and writes the rest's rows to `tested.csv`, as does the split in `splits.txt`.
fn split_by_hand(folder: &Path, flags: &str) -> Dataset {
    let text = labels_text(folder);
    let (header, rows) = text.split_once('\n').unwrap();
    for (name, first) in [("taught.csv", true), ("tested.csv", false)] {
        let rows = rows.lines().filter(|row| row.starts_with("1.csv") == first).join("\n");
        fs::write(folder.join(name), format!("{header}\n{rows}\n")).unwrap();
    }
    fs::write(folder.join("splits.txt"), "\u{feff}1,\r\n\r\n").unwrap();
    command(folder, &format!("train taught.csv -o model {flags}")).succeeds();
    Dataset::open(&folder.join("tested.csv")).unwrap()
}

fn right_by_hand(folder: &Path, tested: &Dataset) -> usize {
    let answers = command(folder, "classify --model model tested.csv").succeeds().json_lines();
    answers.iter().zip_eq(&tested.rows).filter(|(answer, row)| answer["label"] == json!(row.label)).count()
}

#[test]
fn clips_agree_with_train_and_classify() {
    for flags in [QUICK, "--method gak --sigma 0.3"] {
        let folder = simulated_dataset(3);
        // One wrong label and one take without frames, so that there are errors to agree on.
        edit_labels(folder.path(), |text| {
            text.replacen("3,wave_off", "3,move_ahead", 1) + "2.csv,2,wave_off,90,93\n"
        });
        let tested = split_by_hand(folder.path(), flags);
        let right = right_by_hand(folder.path(), &tested);
        let figures = eval(folder.path(), &format!("--splits splits.txt {flags}"));
        assert!((7..=11).contains(&right), "{right}");
        assert_eq!((&figures["right"], &figures["clips"]), (&json!(right), &json!(13)), "{flags}");
    }
}

#[test]
fn streams_agree_with_train_and_run() {
    let folder = simulated_dataset(3);
    edit_labels(folder.path(), |text| text.replacen("3,wave_off", "3,move_ahead", 1));
    let Dataset { recordings, rows: mut open, .. } = split_by_hand(folder.path(), "");
    let events =
        command(folder.path(), "run --model model --input 2.csv --input 3.csv --output -").succeeds();
    let starts = events.json_lines().into_iter().filter(|event| event["type"] == "start").collect_vec();
    for start in &starts {
        let t = start["t"].as_f64().unwrap();
        let hit = open.iter().position(|row| {
            let in_time = (row.start.unwrap()..=row.end.unwrap() + 0.5).contains(&t);
            in_time && start["stream"] == recordings[row.recording].name && start["label"] == json!(row.label)
        });
        hit.map(|row| open.remove(row));
    }
    let hits = 12 - open.len();

    let figures = eval(folder.path(), "--stream --splits splits.txt");
    assert!(hits >= 6, "{hits}");
    assert_eq!((&figures["hits"], &figures["false_events"]), (&json!(hits), &json!(starts.len() - hits)));
}

#[test]
fn a_fold_chooses_its_joints_from_its_training_rows_alone() {
    // Most of the data set has no wrists or elbows, but the one subject who trains has.
    let folder = simulated_dataset(3);
    for file in ["2.csv", "3.csv"].map(|name| folder.path().join(name)) {
        let mut frames = read_frames(&file, &Default::default()).unwrap();
        let layout = frames[0].layout.clone();
        let arms = layout
            .joints()
            .iter()
            .positions(|name| name.ends_with("wrist") || name.ends_with("elbow"))
            .collect_vec();
        for body in frames.iter_mut().flat_map(|frame| &mut frame.people) {
            arms.iter().for_each(|&joint| body.joints[joint] = None);
        }
        fs::remove_file(&file).unwrap();
        write_table(&file, &frames).unwrap();
    }
    let tested = split_by_hand(folder.path(), QUICK);
    let figures = eval(folder.path(), &format!("--splits splits.txt {QUICK}"));
    assert_eq!(figures["right"], right_by_hand(folder.path(), &tested));
}

#[test]
fn one_recording_can_be_evaluated_by_clip_and_is_scored_once() {
    let folder = simulated_dataset(1);
    command(folder.path(), "eval .").fails(1, "only one subject");
    command(folder.path(), "eval . --by clip --folds 7").fails(2, "2 to 6 folds");
    let figures = eval(folder.path(), &format!("--stream --by clip --folds 2 {QUICK}"));
    assert_eq!(figures["spans"], 6);
    assert!((figures["minutes"].as_f64().unwrap() * 60.0 - 32.0).abs() < 0.2, "{figures}");
}

#[test]
fn labels_choose_the_rows() {
    let folder = simulated_dataset(2);
    let table =
        command(folder.path(), &format!("eval . --labels wave_off,move_ahead {QUICK}")).succeeds().stdout;
    assert!(
        table.contains("2 folds of 2 subjects")
            && table.contains(" of 8)")
            && !table.contains("move_to_left"),
        "{table}"
    );
    command(folder.path(), "eval . --labels wave").fails(2, "wave_off");
}

#[test]
fn the_report_stands_alone_and_labels_stay_text() {
    let folder = simulated_dataset(2);
    edit_labels(folder.path(), |text| text.replace("wave_off", "\"<img src=x>'\"\"&\""));
    let figures = eval(folder.path(), &format!("--report page.html {QUICK}"));
    assert_eq!(figures["labels"]["<img src=x>'\"&"]["clips"], 4);

    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    for part in
        ["Confusion on clips", "Confusion on streams", "Recall against false events", "Truth against events"]
    {
        assert!(page.contains(part), "{part}");
    }
    assert!(page.contains("&lt;img src=x&gt;&#x27;&quot;&amp;"));
    for stranger in ["<img", "<script", "<link", "url(", "://", "NaN"] {
        assert!(!page.contains(stranger), "{stranger}");
    }
}
