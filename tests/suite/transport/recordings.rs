//! `gramline record` and `gramline replay`.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use gramline::formats::{ReadOptions, read_frames};
use gramline::transport::{Publisher, Subscriber};
use serde_json::{Value, json};

use crate::support::{PATIENCE, Run, Running, Stop, eventually, free_endpoint, gramline};

fn frame(n: usize) -> String {
    let joints: Vec<_> = (0..18).map(|joint| [n as f64 + 0.5, f64::from(joint) + 1.0]).collect();
    json!({"t": n as f64 / 25.0, "layout": "coco-18", "people": [{"id": 7, "joints": joints}]}).to_string()
}

fn write_frames(path: &Path, count: usize) {
    fs::write(path, (0..count).map(|n| frame(n) + "\n").collect::<String>()).unwrap();
}

fn count_frames(path: &Path) -> Option<usize> {
    read_frames(path, &ReadOptions::default()).ok().map(|frames| frames.len())
}

/// Starts a recorder, and gives the publisher that it has subscribed to.
fn recording_to(path: &Path, mut command: Command) -> (Publisher, Running) {
    let publisher = Publisher::bind(&"tcp://127.0.0.1:0".parse().unwrap()).unwrap();
    command.args(["--input", &publisher.endpoint().to_string(), "-o"]).arg(path).stderr(Stdio::piped());
    let recorder = command.start();
    assert!(publisher.wait_until_ready(PATIENCE));
    (publisher, recorder)
}

fn log_of(mut process: Running) -> String {
    std::io::read_to_string(process.stderr.take().unwrap()).unwrap()
}

#[test]
fn a_replay_at_full_speed_is_recorded_whole_whoever_listens() {
    let folder = tempfile::tempdir().unwrap();
    let original = folder.path().join("original.jsonl");
    write_frames(&original, 3000);
    for (copy, at, flags) in [("a.jsonl", "", &[][..]), ("b.jsonl.gz", "@", &["--connect", "--msgpack"])] {
        let (copy, endpoint) = (folder.path().join(copy), free_endpoint());
        let mut replay =
            gramline(["replay", "--speed", "max", "--to", &endpoint]).args(flags).arg(&original).start();
        gramline(["record", "--frames", "3000", "--input", &format!("{at}{endpoint}"), "-o"])
            .arg(&copy)
            .succeeds();
        assert!(replay.finish().success());
        let read = |path| read_frames(path, &ReadOptions::default()).unwrap();
        assert!(read(&copy) == read(&original));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn a_replay_keeps_its_pace_and_loops_with_rising_times() {
    let file = tempfile::NamedTempFile::with_suffix(".jsonl").unwrap();
    write_frames(file.path(), 10);
    let endpoint = free_endpoint();
    let began = Instant::now();
    let mut replay = gramline(["replay", "--loop", "--speed", "2", "--stream", "cam0", "--to", &endpoint])
        .arg(file.path())
        .start();
    let mut subscriber = Subscriber::open(&endpoint.parse().unwrap(), &["cam0"]).unwrap();
    for n in 0..26 {
        let sent: Value = serde_json::from_slice(&subscriber.recv(PATIENCE).unwrap().parts[1]).unwrap();
        assert!((sent["t"].as_f64().unwrap() - f64::from(n) / 25.0).abs() < 1e-9, "{sent}");
        assert_eq!(sent["stream"], "cam0");
    }
    assert!(began.elapsed() > Duration::from_millis(450), "a second's frames take half a second");
    assert!(replay.terminate().success());
}

#[test]
fn record_keeps_every_frame_through_kill_9() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.jsonl", "a.jsonl.gz"] {
        let path = folder.path().join(name);
        let (publisher, mut recorder) = recording_to(&path, gramline(["record"]));
        (0..40).for_each(|n| publisher.send("", frame(n)).unwrap());
        eventually("all are in the file", || count_frames(&path).filter(|&count| count == 40));
        recorder.signal(Stop::Kill);
        recorder.finish();
        assert_eq!(count_frames(&path), Some(40));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn record_keeps_whole_frames_when_the_file_cannot_grow() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("full.jsonl");
    // A limit on the file's size fails a write halfway, as a full disk does.
    let mut limited = Command::new("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 8; exec \"$0\" record \"$@\"",
        env!("CARGO_BIN_EXE_gramline"),
    ]);
    let (publisher, mut recorder) = recording_to(&path, limited);
    (0..100).for_each(|n| publisher.send("", frame(n)).unwrap());
    assert_eq!(recorder.finish().code(), Some(1));
    let kept = count_frames(&path).unwrap();
    assert!(kept > 5 && fs::read_to_string(&path).unwrap().ends_with("}\n"));
    assert!(log_of(recorder).contains(&format!("stopped after {kept} frames")));
}

#[test]
fn record_filters_exactly_and_counts_bad_messages() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.jsonl");
    let (publisher, mut recorder) =
        recording_to(&path, gramline(["record", "--topic", "cam1", "--frames", "2"]));
    for (topic, payload) in
        [("cam10", frame(0)), ("cam1", frame(1)), ("cam1", "{".into()), ("cam1", frame(2))]
    {
        publisher.send(topic, payload).unwrap();
    }
    assert!(recorder.finish().success());
    assert_eq!(read_frames(&path, &ReadOptions::default()).unwrap()[0].t, 0.04);
    assert!(log_of(recorder).contains("recorded 2 frames, and skipped 1"));
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn record_replaces_a_file_only_when_asked_and_only_with_frames() {
    let folder = tempfile::tempdir().unwrap();
    let (old, new) = (folder.path().join("old.jsonl"), folder.path().join("new.jsonl"));
    write_frames(&old, 5);
    gramline(["record", "--input", &free_endpoint(), "-o"]).arg(&old).fails(1, "--overwrite");
    for path in [&old, &new] {
        let (_publisher, mut recorder) = recording_to(path, gramline(["record", "--overwrite"]));
        assert_eq!(recorder.terminate().code(), Some(1));
    }
    assert_eq!((count_frames(&old), new.exists()), (Some(5), false));

    let (publisher, mut recorder) =
        recording_to(&old, gramline(["record", "--overwrite", "--seconds", "0.1"]));
    publisher.send("", frame(0)).unwrap();
    assert!(recorder.finish().success());
    assert_eq!(count_frames(&old), Some(1));
}

#[test]
fn wrong_calls_are_named() {
    let endpoint = free_endpoint();
    gramline(["record", "--input", &endpoint, "-o", "walk.csv"]).fails(2, "JSON Lines");
    gramline(["replay", "--to", &endpoint, "--speed", "0", "walk.csv"]).fails(2, "above 0");
    gramline(["replay", "--to", &endpoint, "--loop", "-"]).fails(2, "standard input");
    gramline(["replay", "--to", &endpoint, "absent.csv"]).fails(1, "absent.csv");
}
