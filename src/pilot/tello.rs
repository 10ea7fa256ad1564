//! The Tello's text commands. Only `command`, `battery?`, `rc` and `land` are ever sent.

use super::drone::{LAND_TRIES, Radio, SILENCE};
use super::{Drone, Velocity};

/// Per cent of stick for a metre a second. A Tello takes no speed, so this is only nominal.
const STICK: f32 = 50.0;
/// The seconds between questions that show whether it is still there.
const ASK_EVERY: f64 = 0.5;
/// The seconds between two requests to land.
const LAND_RETRY: f64 = 1.5;

pub(super) struct Tello {
    radio: Radio,
    /// When it last answered in a way that shows it takes commands.
    heard: f64,
    next_question: f64,
    /// When a landing was last asked for, and how often, until it is answered.
    landing: Option<(f64, u8)>,
}

impl Tello {
    pub(super) fn new(radio: Radio) -> Self {
        Self { radio, heard: f64::NEG_INFINITY, next_question: 0.0, landing: None }
    }

    fn ask_to_land(&mut self, now: f64, tries: u8) {
        self.landing = Some((now, tries + 1));
        self.radio.send(b"land");
    }
}

impl Drone for Tello {
    fn poll(&mut self, now: f64, news: &mut Vec<String>) -> Result<(), &'static str> {
        for (_, datagram) in self.radio.receive() {
            let answer = datagram.trim_ascii();
            let is_ok = answer.eq_ignore_ascii_case(b"ok");
            if is_ok || answer.first().is_some_and(u8::is_ascii_digit) {
                self.heard = now;
            }
            if is_ok && self.landing.take().is_some() {
                news.push("the drone has accepted the order to land".into());
            }
        }
        match self.landing {
            Some((asked, _)) if now < asked + LAND_RETRY => {}
            Some((_, tries)) if tries < LAND_TRIES => self.ask_to_land(now, tries),
            Some(_) => {
                news.push("the drone has NOT accepted the order to land: land it by hand".into());
                self.landing = None;
            }
            // Answers do not say what they answer, so nothing else is asked during a landing.
            None if now >= self.next_question => {
                self.next_question = now + ASK_EVERY;
                self.radio.send(if now < self.heard + SILENCE { b"battery?" } else { b"command" });
            }
            None => {}
        }
        match self.landing {
            Some(_) => Err("the drone is being asked to land"),
            None if now < self.heard + SILENCE => Ok(()),
            None => Err("the Tello does not answer"),
        }
    }

    fn steer(&mut self, _now: f64, velocity: Option<Velocity>) {
        if let (Some(Velocity { forward, right, up }), None) = (velocity, self.landing) {
            let [right, forward, up] = [right, forward, up].map(|speed| (speed * STICK).round() as i8);
            self.radio.send(format!("rc {right} {forward} {up} 0").as_bytes());
        }
    }

    fn land(&mut self, now: f64) {
        self.ask_to_land(now, 0);
    }
}
