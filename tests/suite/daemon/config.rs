//! The TOML file, and the flags over it.

use std::path::Path;

use gramline::daemon::{Config, Settings};
use gramline::signaller::Signal;
use gramline::skeleton::Frame;
use tempfile::TempDir;

use super::rig::{essence, json_lines, labels, performing, played, write};
use crate::support::{Run, gramline};

fn checked(path: impl AsRef<Path>) -> Config {
    Settings::load(path.as_ref()).unwrap().try_into().unwrap()
}

#[test]
fn the_shipped_files_are_valid_and_state_the_defaults() {
    let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("config");
    checked(shipped.join("cameras.toml"));
    let defaults = Config::try_from(Settings::default()).unwrap();
    assert_eq!(format!("{:?}", checked(shipped.join("gramline.toml"))), format!("{defaults:?}"));

    let text = std::fs::read_to_string(shipped.join("gramline.toml")).unwrap();
    let examples =
        text.lines().map(|line| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line));
    let folder = TempDir::new().unwrap();
    let all = checked(write(&folder, "all.toml", examples.collect::<Vec<_>>().join("\n")));
    assert!(format!("{all:?}").contains("hall-"));
}

#[test]
fn a_wrong_setting_is_a_wrong_call_that_names_it() {
    let folder = TempDir::new().unwrap();
    let empty = write(&folder, "empty.jsonl", "");
    for (toml, words) in [
        ("modle = 'x'", "modle"),
        ("[camera]\nmiror = true", "miror"),
        ("[limits]\nstream = 3", "stream"),
        ("[[input]]\nsource = '-'\ntopic = 'a'", "topic"),
        ("[[output]]\nsink = '-'\ntypes = ['begin']", "begin"),
        ("threads = 0", "threads"),
        ("layout = 'coco-19'", "coco-19"),
        ("http = 'nowhere'", "HOST:PORT"),
        ("[camera]\naspect = 0", "aspect"),
        ("[limits]\nlost_after = nan", "lost_after"),
        ("[thresholds]\nland = 95", "land"),
        ("[thresholds]\nlaand = 0.9", "laand"),
        ("[thresholds]\nland = 1.0", "can never reach"),
        ("[strictness]\nall = 9", "-3 to 5"),
        ("[strictness.labels]\nlaand = 1", "laand"),
    ] {
        let config = write(&folder, "wrong.toml", toml);
        gramline(["run", "--config", &config, "--input", &empty, "--output", "-"]).fails(2, words);
    }
    gramline(["run", "--input", &empty, "--output", &empty]).fails(2, "also an input");
    gramline(["run", "--input", &empty, "--input", &empty, "--output", "-"]).fails(2, "twice");
    gramline(["run", "--input", "udp://127.0.0.1:1", "--output", "-"]).fails(2, "udp://");
}

#[test]
fn a_file_saved_on_windows_is_read() {
    let folder = TempDir::new().unwrap();
    let path = write(&folder, "gramline.toml", "\u{feff}scores = true\r\n\r\n[limits]\r\nstreams = 3\r\n");
    let settings = Settings::load(path.as_ref()).unwrap();
    assert!(settings.scores && settings.limits.streams == 3);
}

#[test]
fn paths_start_from_the_file_and_flags_override_it() {
    let folder = TempDir::new().unwrap();
    write(&folder, "hover.jsonl", json_lines(&performing(&[Signal::Hover])));
    let toml = "scores = true\n[[input]]\nsource = 'hover.jsonl'\n[[output]]\nsink = 'events.jsonl'";
    let config = write(&folder, "gramline.toml", toml);

    let events =
        gramline(["run", "--config", &config, "--output", "-", "--scores=false"]).succeeds().json_lines();
    assert_eq!((labels(&events), events.len()), (vec!["hover"], 2));
    assert_eq!(events[0]["stream"], "hover.jsonl");
    assert!(!folder.path().join("events.jsonl").exists());

    gramline(["run", "--config", &config]).succeeds();
    assert!(
        std::fs::read_to_string(folder.path().join("events.jsonl")).unwrap().contains(r#""type":"scores""#)
    );
}

#[test]
fn a_strictness_or_a_threshold_holds_back_its_own_label_alone() {
    let frames = performing(&[Signal::Hover, Signal::Land]);
    let usual = played(&frames, &[]);
    assert_eq!(labels(&usual), ["hover", "land"]);
    for flags in [["--strictness", "hover=3"], ["--threshold", "hover=0.98"]] {
        let strict = played(&frames, &flags);
        assert_ne!(essence(&strict)[0], essence(&usual)[0]);
        assert_eq!(essence(&strict).last(), essence(&usual).last());
    }
}

#[test]
fn each_input_has_its_own_camera_and_layout() {
    let folder = TempDir::new().unwrap();
    let frames = performing(&[Signal::MoveToLeft]);
    write(&folder, "plain.jsonl", json_lines(&frames));
    write(&folder, "mirrored.jsonl", json_lines(&frames));
    let backwards = |frame: &Frame| {
        let joints =
            frame.people[0].joints.iter().rev().map(|joint| joint.map(|it| [it.position.x, it.position.y]));
        format!("{}\n", serde_json::json!({"t": frame.t, "people": [{"joints": joints.collect::<Vec<_>>()}]}))
    };
    write(&folder, "own.jsonl", frames.iter().map(backwards).collect::<String>());
    let names: Vec<_> = frames[0].layout.joints().iter().rev().collect();
    let toml = format!(
        "[[input]]\nsource = 'plain.jsonl'\n\
         [[input]]\nsource = 'mirrored.jsonl'\ncamera = {{ mirror = true }}\n\
         [[input]]\nsource = 'own.jsonl'\nlayout = 'backwards'\n\
         [layouts.backwards]\njoints = {names:?}\naxes = 'y-down'"
    );
    let config = write(&folder, "gramline.toml", toml);
    let events = gramline(["run", "--config", &config, "--output", "-"]).succeeds().json_lines();
    assert_eq!(labels(&events), ["move_to_left", "move_to_right", "move_to_left"]);
}
