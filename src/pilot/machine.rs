//! The rules of control: messages and time in, orders out.

use super::scene::{STALE, Scene};
use super::{Action, Config, Velocity};
use crate::formats::{Notice, Stamp};
use crate::skeleton::PersonId;

/// After so many seconds without fresh data, nobody can say that the operator's id is still theirs.
const FORGET: f64 = 2.0;

/// What the drone should do now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// Nobody has control.
    Idle,
    /// Stay in place.
    Hover,
    /// Move, and hover from `until` on unless another order has come.
    Move {
        /// In the drone's own frame.
        velocity: Velocity,
        /// On the clock of `now`.
        until: f64,
    },
    /// Land. It is given once, and ends the control.
    Land,
}

/// Decides who has control, and what they order.
///
/// Every `now` is seconds on one steady clock. Call [`steer`](Self::steer) after each message, and
/// every few hundredths of a second without one.
#[derive(Debug)]
pub struct Machine {
    config: Config,
    scene: Scene,
    operator: Option<PersonId>,
    /// Why the control last ended.
    ended: Option<&'static str>,
    status: String,
}

impl Machine {
    /// A machine in which nobody has control.
    pub fn new(config: Config) -> Self {
        Self { config, scene: Scene::default(), operator: None, ended: None, status: String::new() }
    }

    /// Takes in one of the daemon's messages, which arrived at `now`, and at the Unix time `unix`.
    pub fn hear(&mut self, now: f64, unix: f64, notice: &Notice, stamp: Stamp) {
        self.forget_lost_operator(now);
        if self.scene.hear(&self.config, now, unix, notice, stamp) {
            self.end("the daemon or the camera has started again");
        }
        self.forget_lost_operator(now);
    }

    /// The order for this moment. `drone` says whether the drone would obey one, or why not.
    pub fn steer(&mut self, now: f64, drone: Result<(), &'static str>) -> Order {
        self.forget_lost_operator(now);
        let waiting = match drone {
            Err(why) => {
                self.end(why);
                self.break_holds(now);
                why.to_owned()
            }
            Ok(()) if self.operator.is_none() => self.offer_control(now),
            Ok(()) => String::new(),
        };
        let (order, status) = match self.operator.clone() {
            Some(operator) => self.obey(&operator, now),
            None => (Order::Idle, format!("nobody has control: {waiting}")),
        };
        self.status = self.ended.take().map_or(status, |why| format!("control has ended: {why}"));
        order
    }

    /// Who has control.
    pub fn operator(&self) -> Option<&PersonId> {
        self.operator.as_ref()
    }

    /// The reason for the last order, in words.
    pub fn status(&self) -> &str {
        &self.status
    }

    fn end(&mut self, why: &'static str) {
        if self.operator.take().is_some() {
            self.ended = Some(why);
        }
    }

    fn break_holds(&mut self, now: f64) {
        self.scene.people.values_mut().for_each(|person| person.break_hold(now));
    }

    fn forget_lost_operator(&mut self, now: f64) {
        match self.operator.as_ref().map(|id| self.scene.people.get(id)) {
            Some(None) => self.end("the operator is lost"),
            Some(Some(person)) if now > person.seen + FORGET => self.end("there is no fresh data"),
            _ => {}
        }
    }

    /// Gives control to one who alone has held the label for it, and otherwise says what is awaited.
    fn offer_control(&mut self, now: f64) -> String {
        let settings = &self.config.settings;
        let mut signalling = self.scene.people.iter().filter(|(_, person)| person.signal.is_some());
        match (signalling.next(), signalling.next()) {
            (Some(_), Some(_)) => {
                self.break_holds(now);
                return "two people are signalling".into();
            }
            (Some((id, person)), None)
                if person.is_fresh(now) && person.held(&settings.take) >= Some(settings.take_hold) =>
            {
                self.operator = Some(id.clone());
            }
            _ => {}
        }
        self.scene.trouble(now).map_or_else(|| format!("hold {:?} to take it", settings.take), str::to_owned)
    }

    fn obey(&mut self, operator: &PersonId, now: f64) -> (Order, String) {
        let (settings, person) = (&self.config.settings, &self.scene.people[operator]);
        let name = serde_json::json!(operator);
        let hover = |why: &str| (Order::Hover, format!("person {name} has control: hovering{why}"));
        let label = person.signal.as_ref().map(|signal| &*signal.label);
        if label == Some(&settings.release) {
            self.end("the operator gave it up");
            return (Order::Idle, String::new());
        }
        if !person.is_fresh(now) {
            return hover(&format!(", as {}", self.scene.trouble(now).unwrap_or("they are not in view")));
        }
        let Some(signal) = &person.signal else { return hover("") };
        let action = settings.commands.get(&*signal.label).copied().unwrap_or(Action::Hover);
        if action == Action::Land {
            if person.held(&signal.label) < Some(settings.land_hold) {
                return hover(", and landing if the signal is held");
            }
            self.end("the operator ordered a landing");
            return (Order::Land, String::new());
        }
        let until = (person.seen + STALE).min(signal.began + settings.longest_move);
        match self.config.velocity(action) {
            Some(velocity) if now < until => {
                (Order::Move { velocity, until }, format!("person {name} has control: {:?}", signal.label))
            }
            Some(_) => hover(", as the move has had its time; stop and signal again"),
            None => hover(""),
        }
    }
}
