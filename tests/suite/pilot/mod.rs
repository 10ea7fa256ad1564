//! The pilot's rules, on a simulated clock. tests/python/test_pilot.py has the links to mock drones.

mod flight;
mod invariants;
mod rules;

use gramline::formats::{Heartbeat, Notice, PersonStatus, Stamp, StreamStatus};
use gramline::pilot::{Facing, Machine, Order, Settings};
use gramline::recognizer::{EndReason, Event, EventKind};
use gramline::skeleton::PersonId;

/// The seconds between heartbeats, at the slowest that the daemon promises.
const BEAT: f64 = 0.25;
/// The machine is asked this often between two heartbeats.
const STEPS: u32 = 10;

fn settings() -> Settings {
    Settings { stream: Some("cam0".into()), faces: Some(Facing::Operator), ..Settings::default() }
}

/// A heartbeat in which person 0, 1 and so on have these labels; "" is none.
fn heartbeat(run: u32, t: f64, age: f64, labels: &[&str]) -> Heartbeat {
    let person = |(id, label): (u64, &&str)| PersonStatus {
        active: (!label.is_empty()).then(|| (*label).into()),
        ..PersonStatus::new(PersonId::Number(id), age)
    };
    let people = (0..).zip(labels).map(person).collect();
    Heartbeat {
        run: run.to_string(),
        streams: vec![StreamStatus { stream: "cam0".into(), age, t: Some(t), people }],
    }
}

fn start(label: &str) -> EventKind {
    EventKind::Start { label: label.into(), confidence: 1.0, since: 0.0 }
}

fn end(label: &str) -> EventKind {
    EventKind::End { label: label.into(), since: 0.0, reason: EndReason::Finished }
}

/// A machine, and the world around it.
struct Bench {
    machine: Machine,
    now: f64,
    seq: u64,
    run: u32,
    /// How long messages take, or how far the daemon's clock is behind.
    delay: f64,
    /// The age that the daemon reports.
    age: f64,
    /// How far the frames' times have fallen behind.
    lag: f64,
    drone: Result<(), &'static str>,
}

impl Bench {
    fn new(settings: Settings) -> Self {
        let machine = Machine::new(settings.check().unwrap());
        Self { machine, now: 0.0, seq: 0, run: 0, delay: 0.0, age: 0.03, lag: 0.0, drone: Ok(()) }
    }

    /// With person 0 in control.
    fn in_control(settings: Settings) -> Self {
        let mut bench = Self::new(settings);
        assert_eq!(bench.show(&["have_command"], 2.0).last(), Some(&Order::Hover));
        bench
    }

    fn steer(&mut self) -> Order {
        self.machine.steer(self.now, self.drone)
    }

    fn tell(&mut self, notice: &Notice) -> Order {
        // Gaps, as a subscriber that filters sees them.
        self.seq += 3;
        let unix = 1.8e9 + self.now;
        self.machine.hear(self.now, unix, notice, Stamp { seq: self.seq, sent: unix - self.delay });
        self.steer()
    }

    fn event(&mut self, stream: &str, person: u64, kind: EventKind) -> Order {
        let event = Event { t: self.now, person: Some(PersonId::Number(person)), kind };
        self.tell(&Notice::Event { stream: stream.into(), event })
    }

    fn beat(&mut self, labels: &[&str]) -> Order {
        self.tell(&Notice::Heartbeat(heartbeat(self.run, self.now - self.lag, self.age, labels)))
    }

    fn step(&mut self) -> Order {
        self.now += BEAT / f64::from(STEPS);
        self.steer()
    }

    /// The orders during so many seconds of silence.
    fn wait(&mut self, seconds: f64) -> Vec<Order> {
        (0..(seconds / BEAT * f64::from(STEPS)).round() as u32).map(|_| self.step()).collect()
    }

    /// The orders during so many seconds of heartbeats with these labels.
    fn show(&mut self, labels: &[&str], seconds: f64) -> Vec<Order> {
        (0..(seconds / BEAT) as u32)
            .flat_map(|_| [vec![self.beat(labels)], self.wait(BEAT)].concat())
            .collect()
    }
}

fn is_move(order: &Order) -> bool {
    matches!(order, Order::Move { .. })
}
