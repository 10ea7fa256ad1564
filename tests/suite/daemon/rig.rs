//! Simulated frames, and a daemon to send them to.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use gramline::formats::{Encoding, encode_frame};
use gramline::signaller::{Action, Signal, Signaller, Stage};
use gramline::skeleton::Frame;
use gramline::transport::Publisher;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{PATIENCE, Run, Running, eventually, gramline};

/// Nothing is shed and no stream is lost, however busy the machine.
pub const PATIENT: &str = "[limits]\nburst = 600\nlost_after = 600\n";

/// A typical signaller who rests for a second before and after each signal.
pub fn performing(signals: &[Signal]) -> Vec<Frame> {
    let turns = signals.iter().flat_map(|&signal| [(Action::Signal(signal), 6.0), (Action::Idle, 1.0)]);
    let script: Vec<_> = [(Action::Idle, 1.0)].into_iter().chain(turns).collect();
    Signaller::new(1, Stage { variety: 0.0, noise: 0.3, ..Stage::default() }).perform(&script).frames
}

/// A signal, cut in its middle: by the end of the first part its label is active.
pub fn interrupted(signal: Signal) -> (Vec<Frame>, Vec<Frame>) {
    let mut frames = performing(&[signal]);
    let rest = frames.split_off(4 * 30);
    (frames, rest)
}

pub fn json(frame: &Frame, stream: Option<&str>) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_frame(frame, stream, Encoding::Json, &mut bytes);
    bytes
}

pub fn json_lines(frames: &[Frame]) -> Vec<u8> {
    frames.iter().flat_map(|frame| json(frame, None).into_iter().chain(*b"\n")).collect()
}

/// Writes a file, and gives its path as text.
pub fn write(folder: impl AsRef<Path>, name: &str, contents: impl AsRef<[u8]>) -> String {
    let path = folder.as_ref().join(name);
    std::fs::write(&path, contents).unwrap();
    path.display().to_string()
}

/// The events of a recording.
pub fn played(frames: &[Frame], flags: &[&str]) -> Vec<Value> {
    let folder = TempDir::new().unwrap();
    let recording = write(&folder, "frames.jsonl", json_lines(frames));
    gramline(["run", "--output", "-", "--input", &recording]).args(flags).succeeds().json_lines()
}

/// What must be the same live and from a file.
pub fn essence(events: &[Value]) -> Vec<[Value; 4]> {
    let performances = events.iter().filter(|event| event["type"] == "start" || event["type"] == "end");
    performances.map(|event| ["type", "label", "t", "since"].map(|key| event[key].clone())).collect()
}

/// The labels that started.
pub fn labels(events: &[Value]) -> Vec<&str> {
    events
        .iter()
        .filter(|event| event["type"] == "start")
        .filter_map(|event| event["label"].as_str())
        .collect()
}

pub fn camera() -> Publisher {
    Publisher::bind(&"tcp://127.0.0.1:0".parse().unwrap()).unwrap()
}

/// Sends frames as fast as they are taken.
pub fn publish(camera: &Publisher, topic: &str, frames: &[Frame]) {
    for frame in frames {
        assert!(camera.wait_until_ready(PATIENCE));
        camera.send(topic.to_owned(), json(frame, None)).unwrap();
    }
}

/// A running daemon whose events come by standard output.
pub struct Watched {
    pub process: Running,
    /// Every event taken so far.
    pub seen: Vec<Value>,
    events: Receiver<Value>,
    log: PathBuf,
    _folder: TempDir,
}

impl Watched {
    pub fn start(config: &str, flags: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let log = folder.path().join("log");
        let mut command =
            gramline(["run", "--output", "-", "--config", &write(&folder, "gramline.toml", config)]);
        command.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(std::fs::File::create(&log).unwrap()).start();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, events) = channel();
        std::thread::spawn(move || {
            lines.map_while(|line| serde_json::from_str(&line).ok()).all(|it| sender.send(it).is_ok())
        });
        Self { process, seen: Vec::new(), events, log, _folder: folder }
    }

    /// A daemon that listens to one camera.
    pub fn live(config: &str, flags: &[&str]) -> (Self, Publisher) {
        let camera = camera();
        (Self::start(config, &[flags, &["--input", &camera.endpoint().to_string()]].concat()), camera)
    }

    /// The next event that is `wanted`.
    #[track_caller]
    pub fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        while let Ok(event) = self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            self.seen.push(event.clone());
            if wanted(&event) {
                return event;
            }
        }
        panic!("the event did not come; got {:?}\n{}", essence(&self.seen), self.log());
    }

    /// The next event of this type.
    #[track_caller]
    pub fn next(&mut self, kind: &str) -> Value {
        self.until(|event| event["type"] == kind)
    }

    /// A stream's entry in the first heartbeat that shows it to have got as far as this frame.
    #[track_caller]
    pub fn reached(&mut self, stream: &str, frame: Option<&Frame>) -> Value {
        let find = |event: &Value| {
            let streams = event["streams"].as_array()?;
            streams.iter().find(|entry| entry["stream"] == stream && entry["t"] == frame.unwrap().t).cloned()
        };
        find(&self.until(|event| find(event).is_some())).unwrap()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn logs(&self, words: &str) {
        eventually(words, || self.log().contains(words).then_some(()));
    }

    /// Waits for a clean exit, and gives all events.
    #[track_caller]
    pub fn finish(mut self) -> Vec<Value> {
        assert!(self.process.finish().success(), "{}", self.log());
        self.seen.into_iter().chain(self.events).collect()
    }

    /// Sends SIGTERM, and gives all events.
    #[track_caller]
    pub fn stop(mut self) -> Vec<Value> {
        self.process.signal(crate::support::Stop::Terminate);
        self.finish()
    }
}
