//! The Tello's text commands. Only `command`, `battery?`, `height?`, `go`, `stop` and `land` are ever sent.
//!
//! `rc` is not, because it stays in force if the pilot dies. An answer does not say what it answers, and a
//! control command's may come long after, so nothing rests on an `ok` alone.

use super::odometer::Odometer;
use super::socket::Socket;
use super::{Drone, DroneState, LAND_TRIES, SILENCE, Steering};
use crate::pilot::{Position, Step};

/// It refuses to go 20 cm or less.
const SHORTEST_STEP: f32 = 0.21;
/// The seconds between questions, which also show whether it is still there.
const ASK_EVERY: f64 = 0.25;
/// A step that is not answered so many seconds after it should have ended is taken as flown.
const STEP_PATIENCE: f64 = 2.0;
/// How often `stop` is sent, as datagrams get lost.
const STOPS: u8 = 3;
/// The seconds between two requests to land.
const LAND_RETRY: f64 = 1.5;
/// It is landing once it has come down by so many metres, or is at most so high.
const DESCENT: f32 = 0.25;

/// A step that has been sent.
#[derive(Clone, Copy)]
struct Leg {
    step: Step,
    began: f64,
    answered: bool,
}

impl Leg {
    fn ends(&self) -> f64 {
        self.began + f64::from(self.step.metres / self.step.speed)
    }

    fn flown(&self, now: f64) -> Position {
        self.step.direction.unit() * self.step.metres.min(self.step.speed * (now - self.began) as f32)
    }
}

#[derive(Clone, Copy)]
struct Landing {
    asked: f64,
    tries: u8,
    /// The height at which it was first asked.
    from: Option<f32>,
}

pub(super) struct Tello {
    socket: Socket,
    odometer: Odometer,
    /// When it will count as gone, unless it answers.
    gone_at: f64,
    /// Whether it has answered since the last step was sent.
    has_answered: bool,
    next_question: f64,
    asks_height: bool,
    leg: Option<Leg>,
    stops_owed: u8,
    /// What was left of the last step that was stopped. Older firmware has no `stop`, and flies it.
    cut_off: Position,
    landing: Option<Landing>,
}

impl Tello {
    pub(super) fn new(socket: Socket) -> Self {
        Self {
            socket,
            odometer: Odometer::default(),
            gone_at: f64::NEG_INFINITY,
            has_answered: false,
            next_question: 0.0,
            asks_height: false,
            leg: None,
            stops_owed: 0,
            cut_off: Position::zeros(),
            landing: None,
        }
    }

    fn read(&mut self, now: f64, answer: &str, news: &mut Vec<String>) {
        let decimetres = answer.strip_suffix("dm").and_then(|number| number.parse::<i16>().ok());
        if answer == "ok" || decimetres.is_some() || answer.parse::<u8>().is_ok() {
            (self.gone_at, self.has_answered) = (self.gone_at.max(now + SILENCE), true);
        }
        if let Some(height) = decimetres.map(|decimetres| f32::from(decimetres) / 10.0) {
            self.odometer.note_height(now, height);
            let is_down =
                |landing: &mut Landing| height <= DESCENT.max(*landing.from.get_or_insert(height) - DESCENT);
            if self.landing.take_if(is_down).is_some() {
                news.push("the drone is landing".into());
            }
        } else if answer == "ok" {
            self.leg.iter_mut().for_each(|leg| leg.answered = true);
        } else if answer == "unknown command: stop" {
            self.odometer.add(std::mem::take(&mut self.cut_off));
        } else if (answer.starts_with("error") || answer == "out of range") && self.leg.take().is_some() {
            // No other step is tried until it has answered a question.
            (self.has_answered, self.next_question) = (false, now + 1.0);
            news.push(format!("the drone refused a step: {answer:?}"));
        }
    }

    fn ask_to_land(&mut self, now: f64, tries: u8, from: Option<f32>) {
        self.landing = Some(Landing { asked: now, tries: tries + 1, from });
        self.socket.send(b"land");
    }

    fn follow_up_landing(&mut self, now: f64, news: &mut Vec<String>) {
        let Some(Landing { tries, from, .. }) = self.landing.take_if(|it| now >= it.asked + LAND_RETRY)
        else {
            return;
        };
        if tries < LAND_TRIES {
            self.ask_to_land(now, tries, from);
        } else {
            news.push("the drone has NOT been seen to land: land it by hand".into());
        }
    }

    fn begin_leg(&mut self, now: f64, step: Step) {
        let step = Step { speed: step.speed.clamp(0.1, 1.0), ..step };
        // Its second axis points left.
        let [forward, right, up] = step.offset().map(centimetres).into();
        self.socket.send(format!("go {forward} {} {up} {}", -right, centimetres(step.speed)).as_bytes());
        let leg = Leg { step, began: now, answered: false };
        (self.leg, self.has_answered) = (Some(leg), false);
        self.gone_at = leg.ends() + STEP_PATIENCE + 1.0;
    }
}

fn centimetres(metres: f32) -> i16 {
    (100.0 * metres).round() as i16
}

impl Drone for Tello {
    fn poll(&mut self, now: f64, news: &mut Vec<String>) -> DroneState {
        for (_, datagram) in self.socket.receive() {
            self.read(now, &String::from_utf8_lossy(datagram.trim_ascii()).to_ascii_lowercase(), news);
        }
        // An early `ok` answers something else, and must not let a second step queue behind this one.
        let is_over = |leg: &mut Leg| now >= leg.ends() + if leg.answered { 0.0 } else { STEP_PATIENCE };
        if let Some(leg) = self.leg.take_if(is_over) {
            self.odometer.add(leg.step.offset());
        }
        self.follow_up_landing(now, news);
        if self.leg.is_none() && now >= self.next_question {
            (self.next_question, self.asks_height) = (now + ASK_EVERY, !self.asks_height);
            let question: &[u8] = if self.asks_height { b"height?" } else { b"battery?" };
            self.socket.send(if now < self.gone_at { question } else { b"command" });
        }
        let obeys = match self.landing {
            Some(_) => Err("the drone is being asked to land"),
            None if now < self.gone_at => Ok(()),
            None => Err("the Tello does not answer"),
        };
        let (state, flown) =
            (self.odometer.state(now), self.leg.map_or(Position::zeros(), |leg| leg.flown(now)));
        let (position, height) = (state.position + flown, state.height.map(|height| height + flown.z));
        DroneState { obeys, shortest_step: SHORTEST_STEP, position, height, ..state }
    }

    fn steer(&mut self, now: f64, steering: Steering) {
        if let Some(leg) = self.leg.take_if(|leg| !steering.is_like(Steering::Step(leg.step))) {
            self.odometer.add(leg.flown(now));
            (self.cut_off, self.stops_owed) = (leg.step.offset() - leg.flown(now), STOPS);
        }
        if self.landing.is_some() {
            self.stops_owed = 0;
        } else if self.stops_owed > 0 {
            self.stops_owed -= 1;
            self.socket.send(b"stop");
        } else if let (Some(step), None, true) = (steering.step(), self.leg, self.has_answered) {
            self.begin_leg(now, step);
        }
    }

    fn land(&mut self, now: f64) {
        self.ask_to_land(now, 0, self.odometer.state(now).height);
    }
}
