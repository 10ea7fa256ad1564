//! A flight on recorded frames: the recogniser, the rules and a simulated drone, by the frames' own times.
//!
//! The rules get the messages that a daemon would send, and are asked as often as in a flight.

use std::sync::Arc;

use super::link::TICK;
use super::{
    Command, Config, Drone, DroneState, Ending, Order, OrderLine, Reason, Rules, SimulatedDrone, Steering,
};
use crate::formats::{Heartbeat, Notice, PersonStatus, Reporter, Stamp, StreamStatus};
use crate::recognizer::{EndReason, Event, Model, Pace, Recognizer, Refusal};
use crate::skeleton::{Camera, Frame};

/// The seconds between the daemon's heartbeats.
const HEARTBEAT_EVERY: f64 = 0.125;
/// Nothing more happens after so many seconds without a frame, so the rest of a pause is skipped.
const LONGEST_PAUSE: f64 = 3.0;

/// Says what the pilot would order for one stream's frames.
pub struct Rehearsal {
    recognizer: Recognizer,
    reporter: Reporter,
    rules: Rules,
    drone: SimulatedDrone,
    /// Whether the first person in view has control without asking.
    in_control: bool,
    stream: Arc<str>,
    /// The pilot's clock, which never goes back.
    now: f64,
    /// The last frame's own time, and ours at that frame.
    frame: Option<(f64, f64)>,
    /// The people as they stood at that frame.
    people: Vec<PersonStatus>,
    next_heartbeat: f64,
    seq: u64,
    /// The last order, if somebody has control.
    last: Option<Command>,
    lines: Vec<OrderLine>,
}

impl Rehearsal {
    /// With `in_control`, the first person in view has control, and has it again at once whenever it ends.
    pub fn new(config: Config, model: Arc<Model>, camera: Camera, in_control: bool) -> Self {
        Self {
            recognizer: Recognizer::new(model, camera),
            reporter: Reporter::default(),
            stream: config.stream.as_str().into(),
            rules: Rules::new(config),
            drone: SimulatedDrone::default(),
            in_control,
            now: 0.0,
            frame: None,
            people: Vec::new(),
            next_heartbeat: 0.0,
            seq: 0,
            last: None,
            lines: Vec::new(),
        }
    }

    /// Plays the time up to this frame, and then the frame. One that is refused may still end the control.
    pub fn push(&mut self, frame: &Frame) -> Result<(), Refusal> {
        let mut events = Vec::new();
        let taken = self.recognizer.push(frame, Pace::Decide, &mut events);
        if let (Ok(()), Some(t)) = (&taken, self.recognizer.now()) {
            self.wait(self.frame.map_or(0.0, |(before, _)| (t - before).max(0.0)));
            self.frame = Some((t, self.now));
            let people = self.recognizer.people().iter().map(|person| PersonStatus {
                active: person.detector.active().cloned(),
                ..self.reporter.status(person, t - person.fresh)
            });
            self.people = people.collect();
        }
        let mut suspicions = Vec::new();
        self.reporter.update(&self.recognizer, |suspicion| suspicions.push(suspicion));
        for suspicion in suspicions {
            self.tell(&Notice::Suspected { stream: self.stream.clone(), suspicion });
        }
        self.tell_events(events);
        taken
    }

    /// Ends what is active, as the end of a recording does.
    pub fn close(&mut self) {
        let mut events = Vec::new();
        self.recognizer.close(EndReason::Stopped, &mut events);
        self.people.clear();
        self.tell_events(events);
    }

    /// The orders that have been given since it was last asked.
    pub fn orders(&mut self) -> Vec<OrderLine> {
        std::mem::take(&mut self.lines)
    }

    /// Lets so many seconds pass without a frame.
    fn wait(&mut self, seconds: f64) {
        let (played, end) = (self.now + seconds.min(LONGEST_PAUSE), self.now + seconds);
        loop {
            let next = self.next_heartbeat.min(self.now + TICK.as_secs_f64());
            if next >= played || next < self.now {
                break;
            }
            self.now = next;
            if next == self.next_heartbeat { self.beat() } else { self.steer() }
        }
        (self.now, self.next_heartbeat) = (end, self.next_heartbeat.max(end));
    }

    fn beat(&mut self) {
        self.next_heartbeat = self.now + HEARTBEAT_EVERY;
        let Some((t, arrived)) = self.frame else { return };
        let age = self.now - arrived;
        let people =
            self.people.iter().map(|person| PersonStatus { age: person.age + age, ..person.clone() });
        let stream = StreamStatus { stream: self.stream.clone(), age, t: Some(t), people: people.collect() };
        self.tell(&Notice::Heartbeat(Heartbeat { run: String::new(), streams: vec![stream] }));
    }

    fn tell_events(&mut self, events: Vec<Event>) {
        events.into_iter().for_each(|event| self.tell(&Notice::Event { stream: self.stream.clone(), event }));
    }

    fn tell(&mut self, notice: &Notice) {
        self.seq += 1;
        self.rules.hear(self.now, self.now, notice, Stamp { seq: self.seq, sent: self.now });
        self.steer();
    }

    fn steer(&mut self) {
        self.carry_out();
        let drone = self.drone_state();
        if self.in_control && self.rules.grant_control(self.now, &drone) {
            self.carry_out();
        }
    }

    fn drone_state(&mut self) -> DroneState {
        self.drone.poll(self.now, &mut Vec::new())
    }

    fn carry_out(&mut self) {
        let drone = self.drone_state();
        let order = self.rules.steer(self.now, &drone);
        let (steering, command) = match order {
            Order::Move { step, .. } => (Steering::Step(step), Some(Command::moving(step))),
            Order::Hover => (Steering::Hover, Some(Command::HOVER)),
            Order::Idle | Order::Land => (Steering::Idle, None),
        };
        self.drone.steer(self.now, steering);
        if order == Order::Land {
            // The recording goes on with a drone that is in the air.
            self.drone = SimulatedDrone::default();
        }
        let status = self.rules.status();
        let ending = match status.reason {
            Reason::Ended(Ending::Released) => Some(Command::Release),
            Reason::Ended(Ending::Landed) => Some(Command::Land),
            Reason::Ended(Ending::Lost(_)) => Some(Command::Lost),
            _ => None,
        };
        let taken =
            status.operator.clone().filter(|_| self.last.is_none()).map(|person| Command::Take { person });
        let changed = command.clone().filter(|_| command != self.last);
        self.last = command;
        let t = self.frame.map_or(0.0, |(t, arrived)| ((t + self.now - arrived) * 1e3).round() / 1e3);
        for command in [taken, changed, ending].into_iter().flatten() {
            let why = match command {
                Command::Take { .. } if self.in_control => "they are the first person in view".into(),
                Command::Take { .. } => format!("they held {}", self.rules.config().settings.take),
                _ => status.why(self.rules.config()),
            };
            self.lines.push(OrderLine { t, command, why });
        }
    }
}
