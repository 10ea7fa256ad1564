//! The pilot's rules, on a simulated clock. tests/python/test_pilot.py has the links to mock drones.

mod config;
mod flight;
mod geofence;
mod invariants;
mod real;
mod rehearsal;
mod rules;
mod sequences;

use gramline::formats::{Heartbeat, Notice, PersonStatus, Stamp, StreamStatus, Suspicion};
use gramline::pilot::{Drone, DroneState, Facing, Order, Rules, Settings, SimulatedDrone, Steering};
use gramline::recognizer::{EndReason, Event, EventKind};
use gramline::skeleton::PersonId;

/// The seconds between heartbeats, at the slowest that the daemon promises.
const BEAT: f64 = 0.25;
/// The rules are asked this often between two heartbeats.
const STEPS: u32 = 10;

fn settings() -> Settings {
    Settings { stream: Some("cam0".into()), faces: Some(Facing::Operator), ..Settings::default() }
}

/// A heartbeat in which person 0, 1 and so on have these labels. "" is none, "a?b" is `a` with a sign of `b`,
/// and "(a)" is `a` with no sign left of it.
fn heartbeat(run: u32, t: f64, age: f64, rate: f64, labels: &[&str]) -> Heartbeat {
    let person = |(id, labels): (u64, &&str)| {
        let active = labels.split('?').next().filter(|label| !label.is_empty());
        PersonStatus {
            active: active.map(|label| label.trim_matches(['(', ')']).into()),
            suspected: labels
                .split('?')
                .filter(|label| label.starts_with(char::is_alphabetic))
                .map(Into::into)
                .collect(),
            rate: Some(rate),
            ..PersonStatus::new(PersonId::Number(id), age)
        }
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
    EventKind::End { label: label.into(), since: 0.0, reason: EndReason::Finished, repetitions: None }
}

/// The rules, and the world around them.
struct Bench {
    rules: Rules,
    now: f64,
    seq: u64,
    run: u32,
    /// How long messages take, or how far the daemon's clock is behind.
    delay: f64,
    /// The age that the daemon reports.
    age: f64,
    /// How far the frames' times have fallen behind.
    lag: f64,
    rate: f64,
    drone: DroneState,
    /// Carries the orders out, if it is there. Otherwise the drone stays where `drone` has it.
    simulated: Option<SimulatedDrone>,
}

impl Bench {
    fn new(settings: Settings) -> Self {
        let (rules, drone) = (Rules::new(settings.check().unwrap()), DroneState::READY);
        Self {
            rules,
            now: 0.0,
            seq: 0,
            run: 0,
            delay: 0.0,
            age: 0.03,
            lag: 0.0,
            rate: 30.0,
            drone,
            simulated: None,
        }
    }

    /// With person 0 in control.
    fn in_control(settings: Settings) -> Self {
        let mut bench = Self::new(settings);
        assert!(bench.take());
        bench
    }

    /// Has person 0 give the signals that take control, and says whether they then have it.
    fn take(&mut self) -> bool {
        self.show(&["have_command"], 1.5);
        self.show(&["hover"], 1.5).last() == Some(&Order::Hover)
    }

    fn status(&self) -> String {
        self.rules.status().describe(self.rules.config())
    }

    fn steer(&mut self) -> Order {
        let Some(simulated) = &mut self.simulated else { return self.rules.steer(self.now, &self.drone) };
        let state = simulated.poll(self.now, &mut Vec::new());
        self.drone = DroneState {
            position: state.position,
            height: self.drone.height.and(state.height),
            ..self.drone
        };
        let order = self.rules.steer(self.now, &self.drone);
        let steering =
            if let Order::Move { step, .. } = order { Steering::Step(step) } else { Steering::Hover };
        simulated.steer(self.now, steering);
        order
    }

    fn suspect(&mut self, stream: &str, person: u64, label: &str) -> Order {
        let suspicion =
            Suspicion { person: PersonId::Number(person), labels: vec![label.into()], t: self.now };
        self.tell(&Notice::Suspected { stream: stream.into(), suspicion })
    }

    fn tell(&mut self, notice: &Notice) -> Order {
        // Gaps, as a subscriber that filters sees them.
        self.seq += 3;
        let unix = 1.8e9 + self.now;
        self.rules.hear(self.now, unix, notice, Stamp { seq: self.seq, sent: unix - self.delay });
        self.steer()
    }

    fn event(&mut self, stream: &str, person: u64, kind: EventKind) -> Order {
        let event = Event { t: self.now, person: Some(PersonId::Number(person)), kind };
        self.tell(&Notice::Event { stream: stream.into(), event })
    }

    fn beat(&mut self, labels: &[&str]) -> Order {
        self.tell(&Notice::Heartbeat(heartbeat(self.run, self.now - self.lag, self.age, self.rate, labels)))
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

fn all(orders: &[Order], order: Order) -> bool {
    orders.iter().all(|&given| given == order)
}
