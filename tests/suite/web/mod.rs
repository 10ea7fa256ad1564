//! The daemon's HTTP port, through the real binary. The page itself is tested in a browser, from Python.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

use gramline::daemon::trouble::Cause;
use gramline::formats::{Encoding, encode_frame};
use gramline::signaller::{Action, Signal, Signaller, Stage};
use gramline::skeleton::{Dims, Frame, Layout};
use gramline::transport::Publisher;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::support::{PATIENCE, Run, Running, eventually, free_port, gramline};

/// No stream is lost and nothing is shed, however busy the machine.
const PATIENT: &str = "[limits]\nburst = 600\nlost_after = 600\n";

struct Served {
    process: Running,
    camera: Publisher,
    port: u16,
    _config: NamedTempFile,
}

impl Served {
    /// A daemon whose standard output nobody reads.
    fn start(flags: &[&str]) -> Self {
        let camera = Publisher::bind(&"tcp://127.0.0.1:0".parse().unwrap()).unwrap();
        let (port, config) = (free_port(), NamedTempFile::new().unwrap());
        std::fs::write(&config, PATIENT).unwrap();
        let mut command = gramline(["run", "--output", "tcp://127.0.0.1:0", "--config"]);
        command.arg(config.path()).args(["--http", &format!("127.0.0.1:{port}")]);
        command.args(["--input", &camera.endpoint().to_string()]).args(flags);
        let process = command.stdout(Stdio::piped()).stderr(Stdio::null()).start();
        eventually("the port opens", || TcpStream::connect(("127.0.0.1", port)).ok());
        Self { process, camera, port, _config: config }
    }

    fn connect(&self) -> TcpStream {
        let socket = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    }

    /// The status, headers and body that answer a request line and headers.
    fn ask(&self, request: &str) -> (u16, String, String) {
        let (mut socket, mut answer) = (self.connect(), String::new());
        socket.write_all(format!("{request}\r\nConnection: close\r\n\r\n").as_bytes()).unwrap();
        socket.read_to_string(&mut answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), head.into(), body.into())
    }

    fn get(&self, path: &str) -> (u16, String) {
        let (status, _, body) = self.ask(&format!("GET {path} HTTP/1.1\r\nHost: localhost"));
        (status, body)
    }

    /// The first answer that holds these words.
    #[track_caller]
    fn until(&self, path: &str, words: &str) -> (u16, String) {
        eventually(words, || Some(self.get(path)).filter(|(_, body)| body.contains(words)))
    }

    fn publish(&self, stream: &str, frames: &[Frame]) {
        for frame in frames {
            assert!(self.camera.wait_until_ready(PATIENCE));
            self.send(stream, frame);
        }
    }

    fn send(&self, stream: &str, frame: &Frame) {
        let mut payload = Vec::new();
        encode_frame(frame, Some(stream), Encoding::Json, &mut payload);
        self.camera.send("", payload).unwrap();
    }
}

/// Four seconds, at the end of which the signal is still being given.
fn signalling(signal: Signal, stage: Stage) -> Vec<Frame> {
    let script = [(Action::Idle, 1.0), (Action::Signal(signal), 6.0)];
    let mut frames = Signaller::new(1, Stage { variety: 0.0, noise: 0.3, ..stage }).perform(&script).frames;
    frames.truncate(120);
    frames
}

#[test]
fn only_our_own_host_names_are_answered() {
    let served = Served::start(&["--http-host", "drone-pi"]);
    let status = |path, host| served.ask(&format!("GET {path} HTTP/1.1\r\nHost: {host}")).0;
    for host in ["localhost", "LocalHost:9000", "127.0.0.1:80", "[::1]:80", "Drone-Pi:8080"] {
        assert_eq!(status("/", host), 200, "{host}");
    }
    for host in ["other.example", "localhost.example", "127.0.0.1.example:80", "localhost@other.example", ""]
    {
        for path in ["/", "/overview", "/scenes", "/metrics", "/healthz"] {
            assert_eq!(status(path, host), 403, "{host}{path}");
        }
    }
    assert_eq!(served.ask("GET /overview HTTP/1.0").0, 403);
}

#[test]
fn it_is_read_only_and_every_answer_has_the_policy() {
    let served = Served::start(&[]);
    let many = format!("GET /scenes?{}", "stream=a&".repeat(17));
    for (request, expected) in [("GET /", 200), ("POST /overview", 405), ("GET /../x", 404), (&many, 400)] {
        let (status, head, _) = served.ask(&format!("{request} HTTP/1.1\r\nHost: localhost"));
        assert_eq!(status, expected, "{request}");
        assert!(head.contains("content-security-policy: default-src 'none';"), "{head}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn idle_connections_neither_lock_others_out_nor_hold_up_the_exit() {
    let mut served = Served::start(&[]);
    let mut idle: Vec<_> = (0..100).map(|_| served.connect()).collect();
    assert_eq!(served.until("/healthz", "ok").0, 200);
    idle[0].set_nonblocking(true).unwrap();
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0, "the oldest was closed");
    assert!(served.process.terminate().success());
}

#[test]
fn metrics_count_what_happened_and_escape_names() {
    let served = Served::start(&[]);
    assert!(served.get("/metrics").1.contains("gramline_starts_total{label=\"hover\"} 0\n"));
    let frames = signalling(Signal::Hover, Stage::default());
    served.publish("passing", &frames[..1]);
    served.camera.send("", "{").unwrap();
    served.publish(r#"a"} 1 \ é"#, &frames);
    served.until("/metrics", "gramline_frames_total 121\n");
    let (_, text) = served.until("/metrics", "gramline_active{label=\"hover\"} 1\n");
    let bad = format!(r#"gramline_input_bad_total{{input="0",source="{}"}} 1"#, served.camera.endpoint());
    let people = r#"gramline_stream_people{stream="a\"} 1 \\ é"} 1.0"#;
    for line in [&bad, people, r#"gramline_starts_total{label="hover"} 1"#, "gramline_streams 2", "# EOF"] {
        assert!(text.lines().any(|found| found == line), "{line} is not in\n{text}");
    }
    assert!(!text.contains("passing"), "one frame gets no series");

    let manual = include_str!("../../../docs/monitoring.md");
    for name in text.lines().filter_map(|line| line.strip_prefix("# TYPE gramline_")?.split(' ').next()) {
        assert!(manual.contains(&format!("`{name}")), "the manual lacks {name}");
    }
    let manual = include_str!("../../../docs/page.md");
    for cause in Cause::ALL {
        assert!(manual.contains(cause.title()) && manual.contains(cause.key()), "the manual lacks {cause:?}");
    }
}

#[test]
fn health_can_ask_after_a_stream() {
    let served = Served::start(&[]);
    assert_eq!(served.until("/healthz", "ok").0, 200);
    assert_eq!(served.until("/healthz?stream=a+b", "No frames: stream \"a b\"").0, 503);
    let mut frames = signalling(Signal::Hover, Stage::default()).into_iter();
    let start = Instant::now();
    eventually("the stream is healthy", || {
        served.publish("a b", &[Frame { t: start.elapsed().as_secs_f64(), ..frames.next()? }]);
        (served.get("/healthz?stream=a%20b").0 == 200).then_some(())
    });
    assert_eq!(served.until("/healthz?stream=a+b", "No fresh frames").0, 503);
    assert_eq!(served.until("/healthz", "ok").0, 200);
}

#[test]
fn health_fails_while_an_output_holds_up_the_pipeline() {
    let mut served = Served::start(&["--output", "-", "--scores"]);
    // Long names fill the output's buffer in few decisions.
    let frames = signalling(Signal::Hover, Stage::default());
    let mut streams = (0..).map(|number| format!("{number:0250}"));
    eventually("the output is full", || {
        // A daemon that is held up takes no more frames, so the camera must not wait for it.
        if served.camera.wait_until_ready(Duration::ZERO) {
            let stream = streams.next()?;
            frames.iter().for_each(|frame| served.send(&stream, frame));
        }
        served.get("/healthz").1.starts_with("The daemon is stuck").then_some(())
    });
    assert!(served.get("/metrics").1.contains("gramline_healthy 0\n"));
    let mut output = served.process.stdout.take().unwrap();
    std::thread::spawn(move || std::io::copy(&mut output, &mut std::io::sink()));
    assert_eq!(served.until("/healthz", "ok").0, 200);
}

#[test]
fn skeletons_are_upright_and_face_the_viewer_in_any_axes() {
    let served = Served::start(&[]);
    for (name, dims) in [("coco-17", Dims::Two), ("kinect-v2", Dims::Three), ("azure-kinect", Dims::Three)] {
        let stage = Stage { layout: Layout::named(name).unwrap(), dims, ..Stage::default() };
        served.publish(name, &signalling(Signal::Hover, stage)[..20]);
        let (_, text) = served.until(&format!("/scenes?stream={name}"), "bodies");
        let picture = &serde_json::from_str::<Value>(&text).unwrap()[0]["picture"];
        let at = |joint: &str, axis: usize| {
            let place = picture["joints"].as_array().unwrap().iter().position(|name| name == joint);
            picture["bodies"][0][place.unwrap()][axis].as_f64().unwrap()
        };
        assert!(at("neck", 1) > at("pelvis", 1), "{name}");
        assert!(at("left_shoulder", 0) > at("right_shoulder", 0), "{name}");
    }
}
