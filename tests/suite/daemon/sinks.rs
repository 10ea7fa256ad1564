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
    let events: Vec<Value> = text.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect();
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
fn a_stalled_pipe_cannot_keep_the_daemon_from_stopping() {
    let mut beside = Beside::start();
    beside.stall();
    assert_eq!(beside.daemon.terminate().code(), Some(1));
    assert!(std::fs::read_to_string(&beside.log).unwrap().contains("may be missing"));
}
