//! Slips of the hand, bystanders and second commands, none of which may cost a file or a lesson.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use gramline::formats::read_frames;
use gramline::signaller::{Action, Signal, Signaller};
use gramline::skeleton::{Frame, PersonId};
use tempfile::tempdir;

use super::teach::{lesson, teach, wave, write_input};
use super::{QUICK, command};
use crate::support::{Run, easy_stage, free_endpoint, simulated_dataset};

const HOVER: Action = Action::Signal(Signal::Hover);
const WAVE_OFF: Action = Action::Signal(Signal::WaveOff);

fn model_bytes(folder: &Path, name: &str) -> Vec<u8> {
    fs::read(folder.join(name)).unwrap()
}

/// The frames' own person as `ana`, and to their right `ben`, who follows this script.
fn with_bystander(mut frames: Vec<Frame>, script: &[(Action, f64)]) -> Vec<Frame> {
    for (frame, mut other) in frames.iter_mut().zip(Signaller::new(4, easy_stage()).perform(script).frames) {
        frame.people.iter_mut().for_each(|body| body.id = Some(PersonId::Text("ana".into())));
        for body in &mut other.people {
            body.id = Some(PersonId::Text("ben".into()));
            body.joints.iter_mut().flatten().for_each(|joint| joint.position.x += 700.0);
        }
        frame.people.splice(..0, other.people);
    }
    frames
}

#[test]
fn no_command_writes_over_a_file_of_another_kind() {
    let folder = simulated_dataset(2);
    let run = |words: &str| command(folder.path(), words);
    run(&format!("train . -o my.model {QUICK}")).succeeds();
    run(&format!("eval . {QUICK} --report report.html")).succeeds();
    run("run --input 1.csv --output events.jsonl").succeeds();
    write_input(folder.path(), &wave(1).frames);
    fs::write(folder.path().join("index.html"), "<!doctype html><title>Mine</title>").unwrap();

    let writers = [
        ("my.model", format!("train . {QUICK} -o")),
        ("my.model", "teach wave --input 1.csv --dataset . --model".into()),
        ("report.html", format!("eval . {QUICK} --report")),
        ("events.jsonl", "run --input 1.csv --output".into()),
        ("input.jsonl", format!("record --input {} --overwrite -o", free_endpoint())),
    ];
    for file in ["my.model", "report.html", "events.jsonl", "input.jsonl", "index.html", "labels.csv"] {
        let before = model_bytes(folder.path(), file);
        for (_, words) in writers.iter().filter(|(own, _)| *own != file) {
            run(&format!("{words} {file}")).fails(2, "not");
            assert!(model_bytes(folder.path(), file) == before, "{words} {file}");
        }
    }
    run(&format!("eval . {QUICK} --report report.html")).succeeds();
    run("run --input 1.csv --output events.jsonl").succeeds();
}

#[test]
fn a_data_set_remembers_its_camera_and_settings() {
    let folder = tempdir().unwrap();
    let (at, left) = (folder.path(), lesson(Action::Signal(Signal::MoveToLeft), 3.0, 1).frames);
    teach(at, &left, &format!("right --takes 1 --mirror --aspect 1.778 {QUICK}")).succeeds();
    command(at, "train gestures -o gestures.model --rate 10").succeeds();
    teach(at, &wave(1).frames, "both --takes 1").succeeds();
    let remembered = fs::read_to_string(at.join("gestures/dataset.toml")).unwrap();
    assert!(remembered.contains("aspect = 1.778\n"), "{remembered}");

    teach(at, &left, "left --mirror=false").fails(2, "made with mirror = true");
    fs::remove_file(at.join("gestures/dataset.toml")).unwrap();
    command(at, &format!("train gestures -o said.model --mirror --aspect 1.778 --rate 10 {QUICK}"))
        .succeeds();
    assert!(model_bytes(at, "gestures.model") == model_bytes(at, "said.model"));
    assert!(!at.join("gestures/dataset.toml").exists());
}

#[test]
fn lessons_given_at_once_all_reach_the_model() {
    let folder = tempdir().unwrap();
    write_input(folder.path(), &wave(1).frames);
    let start = |label| {
        let words = format!("teach {label} --input input.jsonl --takes 1 {QUICK}");
        command(folder.path(), &words).stderr(Stdio::null()).start()
    };
    // The last two share the stem of their files.
    for mut teaching in ["a", "b", "c", "d!", "d?"].map(start) {
        assert!(teaching.finish().success());
    }
    let summary = command(folder.path(), "inspect gestures.model --json").succeeds().json_lines().remove(0);
    assert_eq!(summary["labels"], serde_json::json!(["a", "b", "c", "d!", "d?"]));
}

#[test]
fn teach_keeps_the_performer_and_not_a_busier_bystander() {
    let folder = tempdir().unwrap();
    let frames = with_bystander(lesson(HOVER, 3.0, 1).frames, &[(WAVE_OFF, 11.0)]);
    teach(folder.path(), &frames, &format!("hover --takes 1 {QUICK}")).succeeds();

    let twins = with_bystander(lesson(HOVER, 3.0, 1).frames, &[(Action::Idle, 4.5), (WAVE_OFF, 6.0)]);
    teach(folder.path(), &twins, "hover --takes 1").fails(1, "unclear who performs, of the people ana, ben");
    teach(folder.path(), &twins, "hover --takes 1 --person ana").succeeds();
    for take in ["gestures/hover-1.jsonl.gz", "gestures/hover-2.jsonl.gz"] {
        let frames = read_frames(&folder.path().join(take), &Default::default()).unwrap();
        let mut bodies = frames.iter().flat_map(|frame| &frame.people).peekable();
        assert!(bodies.peek().is_some() && bodies.all(|body| body.id == Some(PersonId::Text("ana".into()))));
    }
}

#[test]
fn labels_name_the_performer_and_an_unclear_take_is_refused() {
    let folder = tempdir().unwrap();
    let script = [(Action::Idle, 4.5), (WAVE_OFF, 3.0), (Action::Idle, 3.0)];
    write_input(folder.path(), &with_bystander(lesson(HOVER, 3.0, 1).frames, &script));
    let train = |rows: &str| {
        fs::write(folder.path().join("labels.csv"), format!("recording,label,start,end,Person\n{rows}"))
            .unwrap();
        command(folder.path(), &format!("train . -o model {QUICK}"))
    };
    train("input.jsonl,hover,4.5,7.5,\n").fails(1, "no take of \"hover\" has a clear performer");
    train("input.jsonl,hover,4.5,7.5,cy\n").fails(1, "the person cy is not in view, only ana, ben");
    train("input.jsonl,hover,4.5,7.5,ana\ninput.jsonl,wave_off,4.5,7.5,ben\n").succeeds();
    let classify = || command(folder.path(), "classify --model model .").succeeds().json_lines();
    let answers = classify();
    assert_eq!([&answers[0]["label"], &answers[1]["label"]], ["hover", "wave_off"]);
    write_input(folder.path(), &lesson(HOVER, 3.0, 1).frames);
    assert_eq!(classify()[0], answers[0]);
}

#[test]
fn a_model_holds_the_camera_and_settings_of_a_data_set_that_has_no_memory() {
    let folder = simulated_dataset(1);
    let at = folder.path();
    command(at, &format!("train . -o model --mirror --rate 10 {QUICK}")).succeeds();
    let log =
        |flags| command(at, &format!("run --model model --input 1.csv --output - {flags}")).succeeds().stderr;
    assert!(log("").contains("trained with mirror = true, but 1.csv is read with mirror = false"));
    assert!(!log("--mirror").contains("trained with"));

    let words = "wave_off --takes 1 --dataset . --model model";
    teach(at, &wave(1).frames, &format!("{words} --mirror=false")).fails(2, "made with mirror = true");
    teach(at, &wave(1).frames, words).succeeds();
    let model = gramline::formats::load_model(&at.join("model")).unwrap();
    assert_eq!((model.camera().unwrap().mirror, model.settings().rate), (true, Some(10.0)));
}
