//! `gramline demo`.

use std::io::{self, Write};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::ensure;
use crossbeam_channel::Receiver;

use super::stop::Stop;
use super::usage;
use crate::daemon::{Daemon, Settings};
use crate::formats::{Encoding, Notice, decode_event, encode_frame};
use crate::pilot::{self, Facing, FlightError, Monitor, SimulatedDrone};
use crate::recognizer::EventKind;
use crate::simulation::{self, Signal, Stage};
use crate::skeleton::Frame;
use crate::transport::{Message, Publisher, Subscriber};

/// Port 0 is any that is free.
const LOOPBACK: &str = "tcp://127.0.0.1:0";
const STREAM: &str = "demo";
/// How long the sockets are given to find each other.
const CONNECTING: Duration = Duration::from_secs(20);
/// The longest wait for an event before the signal to stop is looked for.
const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gramline demo
      Run until Ctrl-C, and open the address that it prints to watch
  gramline demo --fly
      The signaller flies a simulated drone, through the real daemon and the real pilot
  gramline demo --seconds 30 --speed 10
      Half a minute of signals in three seconds
  gramline demo --seed 5 --output tcp://127.0.0.1:5556
      Another signaller, with the events where your own subscriber looks for them")]
pub struct Args {
    /// Have the signaller fly a simulated drone, and show that on the page
    #[arg(long, conflicts_with = "speed")]
    fly: bool,
    /// Stop after so many seconds of the performance [default: go on until Ctrl-C]
    #[arg(long, value_name = "SECONDS")]
    seconds: Option<f64>,
    /// Play so many times as fast as life
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0)]
    speed: f64,
    /// Chooses the signaller's body, style and camera
    #[arg(long, value_name = "NUMBER", default_value_t = 1)]
    seed: u64,
    /// Serve the live page here; port 0 is any that is free
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:0")]
    http: String,
    /// Also send the events to this endpoint or file; may be repeated
    #[arg(long, value_name = "SINK")]
    output: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if !(0.01..=1000.0).contains(&args.speed) {
        return Err(usage("--speed must be from 0.01 to 1000"));
    }
    if args.seconds.is_some_and(|seconds| !(0.0..).contains(&seconds)) {
        return Err(usage("--seconds must not be negative"));
    }
    let stop = Stop::on_signal()?;
    // News of its own sockets would only break up the table.
    if log::max_level() == log::Level::Info {
        log::set_max_level(log::LevelFilter::Warn);
    }
    let camera = Publisher::bind(&LOOPBACK.parse()?)?;
    let live_page = if args.fly { "127.0.0.1:0" } else { &args.http };
    let mut settings = Settings { http: Some(live_page.into()), ..Settings::default() };
    settings.choose_inputs(vec![camera.endpoint().to_string()]);
    settings.choose_outputs([LOOPBACK.into()].into_iter().chain(args.output.clone()).collect());
    // In slow motion the frames would otherwise count as late.
    settings.limits.drift = settings.limits.drift.max(1.0 - args.speed * (1.0 - settings.limits.drift));
    settings.limits.lost_after = settings.limits.lost_after.max(1.0 / args.speed);
    let daemon = Daemon::start(settings.try_into().map_err(usage)?)?;
    let mut events = Subscriber::open(&daemon.status().outputs[0].endpoint, &[])?;
    writeln!(io::stderr(), "a simulated signaller publishes skeletons on {}", camera.endpoint())?;
    writeln!(io::stderr(), "the daemon publishes events on {}", events.endpoint())?;
    if let Some(address) = daemon.http() {
        writeln!(io::stderr(), "the live page is at http://{address}/")?;
    }
    let connected = events.recv(CONNECTING).is_some() && camera.wait_until_ready(CONNECTING);
    ensure!(connected, "the sockets did not connect over loopback");

    let (halt, halted) = crossbeam_channel::bounded(0);
    let (monitor, flight) = args.fly.then(|| start_pilot(&args, &daemon, &halted)).transpose()?.unzip();
    let mut table = Table::begin(monitor)?;
    let daemon = std::thread::spawn(move || daemon.run(&halted));
    let over =
        || stop.requested() || daemon.is_finished() || flight.as_ref().is_some_and(JoinHandle::is_finished);
    let shown = perform(&args, &camera, &mut events, &mut table, over);
    drop(camera);
    drop(halt);
    daemon.join().expect("the daemon reports a thread's panic as an error")?;
    flight.map(|flight| flight.join().expect("the rules do not panic")).transpose()?;
    shown?;
    while let Some(message) = events.recv(POLL) {
        table.hear(&message)?;
    }
    Ok(())
}

type Flight = JoinHandle<Result<(), FlightError>>;

/// Starts a pilot with the default rules, its simulated drone and its page.
fn start_pilot(
    args: &Args,
    daemon: &Daemon,
    halted: &Receiver<()>,
) -> anyhow::Result<(Arc<Monitor>, Flight)> {
    let settings = pilot::Settings {
        input: daemon.status().outputs[0].endpoint.clone(),
        stream: Some(STREAM.into()),
        faces: Some(Facing::Operator),
        ..pilot::Settings::default()
    };
    let config = settings.check()?;
    let monitor = Arc::new(Monitor::new(config.clone()));
    let address = super::pilot::page::serve(&monitor, &args.http, Vec::new(), daemon.http(), halted.clone())?;
    writeln!(io::stderr(), "watch the drone at http://{address}/")?;
    let (shown, halted) = (monitor.clone(), halted.clone());
    let fly = move || pilot::fly(config, Box::new(SimulatedDrone::default()), &shown, &halted);
    Ok((monitor, std::thread::spawn(fly)))
}

/// Publishes the frames on time, and shows the events that come between them.
fn perform(
    args: &Args,
    camera: &Publisher,
    events: &mut Subscriber,
    table: &mut Table,
    over: impl Fn() -> bool,
) -> anyhow::Result<()> {
    let show: Box<dyn Iterator<Item = (Frame, Option<Signal>)>> = if args.fly {
        Box::new(pilot::demo_operator(args.seed))
    } else {
        Box::new(simulation::demo(args.seed, Stage::default()))
    };
    let start = Instant::now();
    for (frame, signal) in show {
        let due = start + Duration::from_secs_f64(frame.t / args.speed);
        while !over() {
            match events.recv(due.saturating_duration_since(Instant::now()).min(POLL)) {
                Some(message) => table.hear(&message)?,
                None if Instant::now() >= due => break,
                None => {}
            }
        }
        if over() || args.seconds.is_some_and(|seconds| frame.t >= seconds) {
            break;
        }
        table.perform(frame.t, signal)?;
        let mut payload = Vec::new();
        encode_frame(&frame, None, Encoding::Json, &mut payload);
        camera.send(STREAM, payload)?;
    }
    Ok(())
}

/// What is performed beside what is recognised and what the pilot does, one line whenever any changes.
struct Table {
    performed: Option<Signal>,
    recognised: Option<(Arc<str>, f32)>,
    monitor: Option<Arc<Monitor>>,
    pilot: String,
}

impl Table {
    fn begin(monitor: Option<Arc<Monitor>>) -> io::Result<Self> {
        print_row("seconds", "performed", "recognised", if monitor.is_some() { "pilot" } else { "" })?;
        Ok(Self { performed: None, recognised: None, monitor, pilot: String::new() })
    }

    fn perform(&mut self, t: f64, signal: Option<Signal>) -> io::Result<()> {
        let pilot = self.monitor.as_deref().map(Monitor::describe).unwrap_or_default();
        let is_news = self.performed != signal || self.pilot != pilot;
        (self.performed, self.pilot) = (signal, pilot);
        if is_news { self.print(t) } else { Ok(()) }
    }

    fn hear(&mut self, message: &Message) -> anyhow::Result<()> {
        let payload = message.parts.last().map_or(&[][..], |part| part);
        let (Notice::Event { event, .. }, _) = decode_event(payload)? else { return Ok(()) };
        self.recognised = match event.kind {
            EventKind::Start { label, confidence, .. } => Some((label, confidence)),
            EventKind::End { .. } => None,
            EventKind::Lost { .. } | EventKind::Scores { .. } => return Ok(()),
        };
        Ok(self.print(event.t)?)
    }

    fn print(&self, t: f64) -> io::Result<()> {
        let performed = self.performed.map_or("-", Signal::label);
        let recognised =
            self.recognised.as_ref().map(|(label, confidence)| format!("{label} ({confidence:.2})"));
        print_row(&format!("{t:.1}"), performed, recognised.as_deref().unwrap_or("-"), &self.pilot)
    }
}

fn print_row(seconds: &str, performed: &str, recognised: &str, pilot: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{}", format!("{seconds:>7}  {performed:<19}{recognised:<26}{pilot}").trim_end())
}
