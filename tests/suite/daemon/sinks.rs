//! Files and pipes as outputs, and what happens when they fail.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use gramline::signaller::Signal;
use gramline::transport::{Publisher, Subscriber};
use serde_json::Value;
use tempfile::TempDir;

use super::rig::{PATIENT, camera, interrupted, json, json_lines, labels, performing, publish, write};
use crate::support::{PATIENCE, Run, Running, eventually, free_endpoint, gramline};

#[test]
fn a_file_is_appended_to_and_can_leave_types_out() {
    let folder = TempDir::new().unwrap();
    write(&folder, "hover.jsonl", json_lines(&performing(&[Signal::Hover])));
    let log = write(&folder, "events.jsonl", "{\"type\":\"start\",\"str");
    let toml = "scores = true\n[[input]]\nsource = 'hover.jsonl'\n\
                [[output]]\nsink = 'events.jsonl'\ntypes = ['start', 'end']\n[[output]]\nsink = '-'";
    let config = write(&folder, "gramline.toml", toml);
    for _ in 0..2 {
        assert!(gramline(["run", "--config", &config]).succeeds().json_lines().len() > 10);
    }
    let text = std::fs::read_to_string(log).unwrap();
    let events: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((labels(&events), events.len()), (vec!["hover", "hover"], 4));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut daemon =
        gramline(["run", "--input", "@tcp://127.0.0.1:0", "--output", "-"]).stdout(Stdio::piped()).start();
    BufReader::new(daemon.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(daemon.finish().success());
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn a_closed_pipe_does_not_stop_the_other_outputs() {
    let mut beside = Beside::start();
    drop(beside.daemon.stdout.take());
    (0..4).for_each(|_| assert!(beside.heartbeats.recv(PATIENCE).is_some()));
    assert!(beside.daemon.terminate().success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_stops_the_daemon_with_an_error() {
    gramline(["run", "--input", "@tcp://127.0.0.1:0", "--output", "/dev/full"]).fails(1, "No space left");
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_file_that_fills_up_ends_with_a_whole_line() {
    let folder = TempDir::new().unwrap();
    write(&folder, "hover.jsonl", json_lines(&performing(&[Signal::Hover])));
    for output in ["events.jsonl", "- > events.jsonl"] {
        let script = format!("ulimit -f 7; exec \"$0\" run --scores --input hover.jsonl --output {output}");
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_gramline")])
            .current_dir(&folder)
            .fails(1, "No space left");
        let text = std::fs::read_to_string(folder.path().join("events.jsonl")).unwrap();
        assert!(text.ends_with('\n') && text.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn a_log_that_is_renamed_or_deleted_is_opened_anew() {
    let folder = TempDir::new().unwrap();
    let (log, rotated) = (folder.path().join("events.jsonl"), folder.path().join("events.1"));
    let mut daemon = gramline(["run", "--input", "@tcp://127.0.0.1:0", "--output"]).arg(&log).start();
    let written = || eventually("a line is written", || log.metadata().ok().filter(|file| file.len() > 0));
    written();
    std::fs::remove_file(&log).unwrap();
    written();
    std::fs::rename(&log, &rotated).unwrap();
    written();
    assert!(daemon.terminate().success());
    let text = [rotated, log].map(|file| std::fs::read_to_string(file).unwrap()).concat();
    let seq = |line| serde_json::from_str::<Value>(line).unwrap()["seq"].as_u64().unwrap();
    assert!(
        text.lines().map(seq).collect::<Vec<_>>().windows(2).all(|pair| pair[1] == pair[0] + 1),
        "{text}"
    );
}

#[test]
fn a_port_alone_is_not_taken_for_a_file() {
    let folder = TempDir::new().unwrap();
    for sink in ["5556", ":5556", "@5556", "localhost:5556", "tcp:/127.0.0.1:5556", "ipc:/tmp/events"] {
        let mut run = gramline(["run", "--input", "@tcp://127.0.0.1:0", "--output", sink]);
        run.current_dir(&folder).fails(2, "tcp://");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

/// A daemon that publishes on a socket, and also writes to a pipe that is not being read.
struct Beside {
    daemon: Running,
    camera: Publisher,
    heartbeats: Subscriber,
    log: PathBuf,
    _folder: TempDir,
}

impl Beside {
    fn start() -> Self {
        let (folder, camera, endpoint) = (TempDir::new().unwrap(), camera(), free_endpoint());
        let log = folder.path().join("log");
        // Long names make long events, which soon fill any buffer.
        let prefix = "x".repeat(20_000);
        let toml = format!("[[input]]\nsource = '{}'\nprefix = '{prefix}'", camera.endpoint());
        let config = write(&folder, "gramline.toml", format!("{toml}\n{}", PATIENT));
        let mut command =
            gramline(["run", "--config", &config, "--scores", "--output", "-", "--output", &endpoint]);
        let daemon = command.stdout(Stdio::piped()).stderr(File::create(&log).unwrap()).start();
        let heartbeats = Subscriber::open(&endpoint.parse().unwrap(), &["heartbeat/"]).unwrap();
        Self { daemon, camera, heartbeats, log, _folder: folder }
    }

    /// Sends frames until the daemon says that it is held up, and checks that its heartbeats have stopped.
    fn stall(&mut self) {
        assert!(self.heartbeats.recv(PATIENCE).is_some());
        let (frames, _) = interrupted(Signal::Hover);
        publish(&self.camera, "0", &frames);
        for stream in 1..20 {
            frames.iter().for_each(|frame| self.camera.send(stream.to_string(), json(frame, None)).unwrap());
        }
        eventually("the stall is logged", || {
            while self.heartbeats.recv(Duration::from_millis(10)).is_some() {}
            std::fs::read_to_string(&self.log).unwrap().contains("has stalled").then_some(())
        });
        while self.heartbeats.recv(Duration::from_millis(100)).is_some() {}
        assert!(self.heartbeats.recv(Duration::from_millis(500)).is_none());
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn a_stalled_pipe_stops_the_heartbeats_and_misses_nothing() {
    let mut beside = Beside::start();
    beside.stall();
    let lines = BufReader::new(beside.daemon.stdout.take().unwrap()).lines();
    let whole =
        |(line, seq): (std::io::Result<String>, u64)| line.unwrap().contains(&format!("\"seq\":{seq},"));
    let reader = std::thread::spawn(move || lines.zip(1..).all(whole));
    assert!(beside.heartbeats.recv(PATIENCE).is_some());
    assert!(beside.daemon.terminate().success());
    assert!(reader.join().unwrap());
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn a_stalled_pipe_cannot_keep_the_daemon_from_stopping() {
    let mut beside = Beside::start();
    beside.stall();
    assert_eq!(beside.daemon.terminate().code(), Some(1));
    assert!(std::fs::read_to_string(&beside.log).unwrap().contains("may be missing"));
}
