//! Helpers that several groups of tests share.

use std::ffi::OsStr;
use std::net::TcpListener;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use gramline::formats::{NewRow, append_rows, write_table};
use gramline::signaller::{Action, Performance, Signal as Gesture, Signaller, Stage};
use proptest::test_runner::{Config as ProptestConfig, RngSeed};

/// How long a test waits for something that takes a moment on an idle machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// The binary with these arguments, not yet started.
pub fn gramline(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gramline"));
    command.args(args).env_remove("RUST_LOG");
    command
}

/// What a finished command left.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Standard output, read as JSON Lines.
    pub fn json_lines(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }
}

/// Ways to run a command.
pub trait Run {
    /// Runs it to its end.
    fn outcome(&mut self) -> Outcome;

    /// Starts it, to be killed when the guard is dropped.
    fn start(&mut self) -> Running;

    /// Runs it, and asserts that it exits 0.
    #[track_caller]
    fn succeeds(&mut self) -> Outcome {
        let outcome = self.outcome();
        assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
        outcome
    }

    /// Runs it, and asserts its exit code and that its message contains `words`.
    #[track_caller]
    fn fails(&mut self, code: i32, words: &str) -> Outcome {
        let outcome = self.outcome();
        assert_eq!(outcome.code, Some(code), "{}", outcome.stderr);
        assert!(outcome.stderr.contains(words), "{words:?} is not in {:?}", outcome.stderr);
        outcome
    }
}

impl Run for Command {
    fn outcome(&mut self) -> Outcome {
        let output = self.output().expect("the command starts");
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Outcome { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn start(&mut self) -> Running {
        Running(self.spawn().expect("the command starts"))
    }
}

/// The signals that stop a process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Interrupt,
    Terminate,
    Kill,
}

/// A child process that does not outlive its test.
pub struct Running(Child);

impl Running {
    /// Sends it a signal.
    #[cfg(unix)]
    pub fn signal(&mut self, stop: Stop) {
        use rustix::process::{Pid, Signal, kill_process};
        let signal = match stop {
            Stop::Interrupt => Signal::INT,
            Stop::Terminate => Signal::TERM,
            Stop::Kill => Signal::KILL,
        };
        kill_process(Pid::from_child(&self.0), signal).expect("the child exists");
    }

    /// Kills it, since only a console can ask a program to stop.
    #[cfg(windows)]
    pub fn signal(&mut self, _: Stop) {
        self.0.kill().expect("the child exists");
    }

    /// Waits for it to exit by itself.
    #[track_caller]
    pub fn finish(&mut self) -> ExitStatus {
        eventually("the command exits", || self.0.try_wait().expect("the child is ours"))
    }

    /// Sends SIGTERM, and waits for it to exit.
    #[track_caller]
    pub fn terminate(&mut self) -> ExitStatus {
        self.signal(Stop::Terminate);
        self.finish()
    }
}

impl Deref for Running {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.0
    }
}

impl DerefMut for Running {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.0
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Polls until `check` gives a value, and fails after [`PATIENCE`].
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A property test of so many cases, which are the same in every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// A loopback TCP port that was free a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|socket| socket.local_addr()).expect("a free port").port()
}

/// A ZeroMQ endpoint on a free loopback port.
pub fn free_endpoint() -> String {
    format!("tcp://127.0.0.1:{}", free_port())
}

/// A path among the real recordings, which lie in `GRAMLINE_DATA` or `../shared/data`. For ignored tests.
#[track_caller]
pub fn shared_data(relative: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data");
    let path = std::env::var_os("GRAMLINE_DATA").map_or_else(beside, PathBuf::from).join(relative);
    assert!(path.exists(), "this test needs {}", path.display());
    path
}

/// The signals of [`simulated_dataset`], sorted by label.
pub const SIGNALS: [Gesture; 3] = [Gesture::MoveAhead, Gesture::MoveToLeft, Gesture::WaveOff];

/// A tame signaller at 15 Hz, who is quick to train on and easy to recognise.
pub fn easy_stage() -> Stage {
    Stage { rate: 15.0, variety: 0.3, noise: 0.3, ..Stage::default() }
}

/// Each signal for 3 s, with 2 s of rest around it.
pub fn perform(seed: u64, stage: Stage, signals: &[Gesture]) -> Performance {
    let mut script = vec![(Action::Idle, 2.0)];
    script.extend(signals.iter().flat_map(|&signal| [(Action::Signal(signal), 3.0), (Action::Idle, 2.0)]));
    Signaller::new(seed, stage).perform(&script)
}

/// Adds `SUBJECT.csv` to a data set: one recording in which the subject gives each of [`SIGNALS`] twice.
pub fn add_subject(folder: &Path, subject: u64, stage: Stage) {
    let performance = perform(subject, stage, &[SIGNALS, SIGNALS].concat());
    let recording = format!("{subject}.csv");
    write_table(&folder.join(&recording), &performance.frames).expect("the recording is written");
    let rows = performance.spans.iter().filter_map(|span| {
        let Action::Signal(signal) = span.action else { return None };
        let (subject, label) = (subject.to_string(), signal.label().to_owned());
        Some(NewRow {
            recording: recording.clone(),
            subject,
            label,
            start: Some(span.start),
            end: Some(span.end),
        })
    });
    append_rows(folder, &rows.collect::<Vec<_>>()).expect("the labels are written");
}

/// A temporary data set of subjects 1 to `subjects` on the [`easy_stage`].
pub fn simulated_dataset(subjects: u64) -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a temporary folder");
    (1..=subjects).for_each(|subject| add_subject(folder.path(), subject, easy_stage()));
    folder
}

/// A model with its stored form changed.
pub fn edited(
    model: &gramline::recognizer::Model,
    edit: impl FnOnce(&mut serde_json::Value),
) -> gramline::recognizer::Model {
    let mut stored = serde_json::to_value(model).unwrap();
    edit(&mut stored["learned"]);
    serde_json::from_value(stored).unwrap()
}
