//! The rules of control: messages and time in, orders out.

use super::geofence::Geofence;
use super::observer::{Observer, Person, STALE};
use super::progress::Progress;
use super::reason::LEAST_RATE;
use super::{Config, DroneState, Ending, Order, Reason, Status};
use crate::formats::{Notice, Stamp};
use crate::skeleton::PersonId;

/// After so many seconds without fresh data, nobody can say that the operator's id is still theirs.
const FORGET: f64 = 2.0;
/// A move stops once its own signal has shown no sign for so many seconds. Its label ends later, as a label
/// must outlast the dips of a performance.
const FADING: f64 = 0.1;
/// So many seconds of signs of the release label give control up, although it never started.
const RELEASING_SIGNS: f64 = 2.0;

/// Decides who has control, and what they order.
///
/// Every `now` is seconds on one steady clock. Call [`steer`](Self::steer) after each message, and
/// every few hundredths of a second without one.
#[derive(Debug)]
pub struct Rules {
    config: Config,
    observer: Observer,
    /// Why the control ended, if it has since the last order.
    ended: Option<Ending>,
    status: Status,
}

impl Rules {
    /// Rules under which nobody has control yet.
    pub fn new(config: Config) -> Self {
        Self { config, observer: Observer::default(), ended: None, status: Status::default() }
    }

    /// Takes in one of the daemon's messages, which arrived at `now`, and at the Unix time `unix`.
    pub fn hear(&mut self, now: f64, unix: f64, notice: &Notice, stamp: Stamp) {
        self.forget_lost_operator(now);
        if self.observer.hear(&self.config, now, unix, notice, stamp) {
            self.end(Ending::Lost("the daemon or the camera has started again"));
        }
        self.forget_lost_operator(now);
    }

    /// The order for this moment.
    pub fn steer(&mut self, now: f64, drone: &DroneState) -> Order {
        self.forget_lost_operator(now);
        self.status.progress = Progress::default();
        let mut reason = Reason::Untaken;
        match drone.obeys {
            Err(cause) => {
                self.end(Ending::Lost(cause));
                self.observer.people.values_mut().for_each(|person| person.start_over(now));
                (self.status.geofence, reason) = (None, Reason::Unfit(cause));
            }
            Ok(()) => {
                self.status.geofence.get_or_insert(Geofence::handed_over_at(drone.position));
                if self.status.operator.is_none() && self.ended.is_none() {
                    reason = self.offer_control(now, drone);
                }
            }
        }
        let (order, reason) = match self.status.operator.clone() {
            Some(operator) => self.obey(&operator, now, drone),
            None => (Order::Idle, reason),
        };
        self.status.reason = self.ended.take().map_or(reason, Reason::Ended);
        self.status.order = order;
        order
    }

    /// For rehearsals: if nobody has control, gives it to the first person in view, and says whether it did.
    pub(super) fn grant_control(&mut self, now: f64, drone: &DroneState) -> bool {
        let in_view = self.observer.people.iter().filter(|(_, person)| person.is_fresh(now));
        let first = in_view.min_by_key(|(_, person)| person.place).map(|(id, _)| id.clone());
        let first = first.filter(|_| self.status.operator.is_none());
        first.map(|id| self.begin(id, drone)).is_some()
    }

    /// The last order, who gave it and why.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// The settings that it goes by.
    pub fn config(&self) -> &Config {
        &self.config
    }

    fn begin(&mut self, operator: PersonId, drone: &DroneState) {
        self.status.geofence.get_or_insert(Geofence::handed_over_at(drone.position)).centre = drone.position;
        self.status.operator = Some(operator);
        self.observer.people.values_mut().for_each(Person::forget_sequence);
    }

    fn end(&mut self, ending: Ending) {
        if let Some(operator) = self.status.operator.take() {
            self.observer.people.get_mut(&operator).into_iter().for_each(Person::spend_signal);
            (self.ended, self.status.label) = (Some(ending), None);
        }
    }

    fn forget_lost_operator(&mut self, now: f64) {
        match self.status.operator.as_ref().map(|id| self.observer.people.get(id)) {
            Some(None) => self.end(Ending::Lost("the operator is lost")),
            Some(Some(person)) if now > person.seen + FORGET => {
                self.end(Ending::Lost("there is no fresh data"))
            }
            _ => {}
        }
    }

    /// Gives control to one who alone has given the signals for it, and otherwise says what is awaited.
    fn offer_control(&mut self, now: f64, drone: &DroneState) -> Reason {
        let (take, people) = (&self.config.settings.take, &mut self.observer.people);
        let is_contested = people.values().filter(|person| person.signal.is_some()).count() > 1;
        let mut taker = None;
        for (id, person) in people {
            if person.shows(&self.config.settings.release) {
                person.forget_sequence();
            }
            let progress = take.advance(person, now, self.config.take_timing);
            if is_contested {
                person.break_hold(now);
            } else if take.is_complete(progress) && person.is_fresh(now) {
                person.spend_signal();
                taker = Some(id.clone());
            }
            self.status.progress = self.status.progress.max(progress);
        }
        if let Some(taker) = taker {
            self.begin(taker, drone);
        }
        match self.observer.trouble(now) {
            _ if is_contested => Reason::TwoSignalling,
            trouble => trouble.map_or(Reason::Untaken, Reason::Unfit),
        }
    }

    fn obey(&mut self, operator: &PersonId, now: f64, drone: &DroneState) -> (Order, Reason) {
        let (config, trouble) = (&self.config, self.observer.trouble(now));
        let person = self.observer.people.get_mut(operator).expect("a lost operator has no control");
        self.status.label = person.signal.as_ref().map(|signal| signal.label.clone());
        self.status.progress = Progress::default();
        if person.shows(&config.settings.release) || person.doubt.seconds >= RELEASING_SIGNS {
            self.end(Ending::Released);
            return (Order::Idle, Reason::Untaken);
        }
        if !person.is_fresh(now) {
            return (Order::Hover, Reason::Unfit(trouble.unwrap_or("they are not in view")));
        }
        let is_doubted = person.doubt.is_within(config.settings.release_pause, now);
        let mut is_landing = false;
        for land in &config.landings {
            let progress = land.advance(person, now, config.land_timing);
            if land.is_complete(progress) && !is_doubted {
                self.end(Ending::Landed);
                return (Order::Land, Reason::Landing);
            }
            is_landing |= land.is_at_last(progress) && person.shows(&land.last);
            self.status.progress = self.status.progress.max(progress);
        }
        if is_doubted || is_landing {
            return (Order::Hover, if is_doubted { Reason::Doubt } else { Reason::Landing });
        }
        let geofence = self.status.geofence.expect("a drone that obeys has been handed over");
        match move_of(person, config, &geofence, now, drone) {
            Ok(order) => (order, Reason::Signalled),
            Err(reason) => (Order::Hover, reason),
        }
    }
}

/// The move that the operator signals, or why there is none.
fn move_of(
    operator: &Person,
    config: &Config,
    geofence: &Geofence,
    now: f64,
    drone: &DroneState,
) -> Result<Order, Reason> {
    if operator.rate.is_some_and(|rate| rate < LEAST_RATE) {
        return Err(Reason::SlowCamera);
    }
    let signal = operator.signal.as_ref().filter(|signal| !signal.spent).ok_or(Reason::NoMove)?;
    let step = config.step(&signal.label).ok_or(Reason::NoMove)?;
    if signal.faded.is_some_and(|since| now >= since + FADING) {
        return Err(Reason::NoMove);
    }
    drone.can_move.map_err(Reason::Unfit)?;
    let until = (operator.seen + STALE).min(signal.began + config.settings.longest_move);
    if now >= until {
        return Err(Reason::TimeUp);
    }
    Ok(Order::Move { step: geofence.limit(&config.settings, drone, step)?, until })
}
