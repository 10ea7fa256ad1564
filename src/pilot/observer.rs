//! Who is in the pilot's stream, what they signal, and how old that knowledge is.
//!
//! Heartbeats say what is active, so a missed event is made good by the next one. Events only bring the
//! news sooner. Times are seconds on the pilot's own steady clock.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Config;
use crate::formats::{Heartbeat, Notice, Stamp, StreamStatus, limits};
use crate::recognizer::{Event, EventKind};
use crate::skeleton::PersonId;

/// The seconds after which what the camera saw is too old to move by. It leaves a tenth of a second to
/// get the word to the drone within half a second.
pub(super) const STALE: f64 = 0.4;

/// Signs of the release label that are at most so many seconds apart belong to one performance.
const SWING: f64 = 1.0;
/// The most seconds between two heartbeats, as the daemon promises them.
const BEAT: f64 = 0.25;

/// A label that is being performed.
#[derive(Debug)]
pub(super) struct Signalling {
    pub(super) label: Arc<str>,
    /// When we first heard of this performance.
    pub(super) began: f64,
    /// Since when it has been seen without a break.
    pub(super) unbroken: f64,
    /// Whether it has begun or ended a control. One performance does nothing more after that.
    pub(super) spent: bool,
    /// Since when heartbeats have shown no sign of it, although its label is still active.
    pub(super) faded: Option<f64>,
}

/// Signs of the release label that follow each other within [`SWING`].
#[derive(Debug)]
pub(super) struct Doubt {
    last: f64,
    /// For how long they have shown while no other label was active, and no move suspected.
    pub(super) seconds: f64,
}

impl Doubt {
    pub(super) fn is_within(&self, seconds: f64, now: f64) -> bool {
        now < self.last + seconds
    }
}

#[derive(Debug)]
pub(super) struct Person {
    /// When the camera last saw them anew.
    pub(super) seen: f64,
    /// Their place in the last heartbeat, which lists people as they came into view.
    pub(super) place: usize,
    /// Their frames a second, if the daemon says.
    pub(super) rate: Option<f64>,
    pub(super) signal: Option<Signalling>,
    pub(super) doubt: Doubt,
    /// Until when the second signal of a sequence may begin, once they have given the first.
    pub(super) primed_until: f64,
}

impl Person {
    const UNSEEN: Self = Self {
        seen: f64::NEG_INFINITY,
        place: usize::MAX,
        rate: None,
        signal: None,
        doubt: Doubt { last: f64::NEG_INFINITY, seconds: 0.0 },
        primed_until: f64::NEG_INFINITY,
    };

    pub(super) fn is_fresh(&self, now: f64) -> bool {
        now < self.seen + STALE
    }

    /// The seconds for which the camera has seen this label without a break. Waiting adds nothing to it.
    pub(super) fn held(&self, label: &str) -> Option<f64> {
        let signal = self.signal.as_ref().filter(|signal| &*signal.label == label && !signal.spent)?;
        Some(self.seen - signal.unbroken)
    }

    pub(super) fn shows(&self, label: &str) -> bool {
        self.held(label).is_some()
    }

    pub(super) fn break_hold(&mut self, now: f64) {
        if let Some(signal) = &mut self.signal {
            signal.unbroken = now;
        }
    }

    pub(super) fn forget_sequence(&mut self) {
        self.primed_until = f64::NEG_INFINITY;
    }

    /// Nothing that they have signalled so far counts.
    pub(super) fn start_over(&mut self, now: f64) {
        self.break_hold(now);
        self.forget_sequence();
    }

    /// What they have signalled so far has had its effect.
    pub(super) fn spend_signal(&mut self) {
        self.signal.iter_mut().for_each(|signal| signal.spent = true);
        self.doubt.seconds = 0.0;
        self.forget_sequence();
    }

    fn begin(&mut self, label: Option<&Arc<str>>, now: f64) {
        self.signal = label.map(|label| Signalling {
            label: label.clone(),
            began: now,
            unbroken: now,
            spent: false,
            faded: None,
        });
    }

    /// Notes the labels of which there has been some sign for so many seconds.
    fn suspect<'a>(
        &mut self,
        config: &Config,
        mut labels: impl Iterator<Item = &'a Arc<str>> + Clone,
        now: f64,
        seconds: f64,
    ) {
        if !self.doubt.is_within(SWING, now) {
            self.doubt.seconds = 0.0;
        }
        if labels.clone().any(|label| **label == *config.settings.release) {
            self.doubt.last = now;
            if self.signal.is_none() && labels.all(|label| config.step(label).is_none()) {
                self.doubt.seconds += seconds;
            }
        }
    }
}

/// How late things are that carry another clock's time. The least difference of the clocks is on time.
#[derive(Debug, Default)]
struct Lateness {
    /// When it was last updated, and the least difference.
    least: Option<(f64, f64)>,
}

impl Lateness {
    fn of(&mut self, ours: f64, theirs: f64, drift: f64) -> f64 {
        let difference = ours - theirs;
        let allowed = self.least.map(|(then, least)| least + drift * (ours - then).max(0.0));
        let least = allowed.map_or(difference, |allowed| allowed.min(difference));
        self.least = Some((ours, least));
        difference - least
    }
}

/// The camera's clock. It outlasts an outage and a restart of the daemon, after which the frames may
/// still be late.
#[derive(Debug, Default)]
struct FrameClock {
    newest: Option<f64>,
    lateness: Lateness,
    /// How late the newest frame was at the last heartbeat that had one.
    lag: f64,
}

#[derive(Debug, Default)]
pub(super) struct Observer {
    pub(super) people: BTreeMap<PersonId, Person>,
    run: Option<String>,
    seq: Option<u64>,
    /// When the last heartbeat came, how late it was, and whether it named our stream.
    pulse: Option<(f64, f64, bool)>,
    messages: Lateness,
    frames: FrameClock,
}

impl Observer {
    /// Takes in a message, and says whether it shows that the daemon or the camera has started again.
    pub(super) fn hear(
        &mut self,
        config: &Config,
        now: f64,
        unix: f64,
        notice: &Notice,
        stamp: Stamp,
    ) -> bool {
        let (new_run, t) = match notice {
            Notice::Heartbeat(heartbeat) => (
                self.run.as_ref().is_some_and(|run| *run != heartbeat.run),
                stream_in(heartbeat, config).and_then(|stream| stream.t),
            ),
            _ => (false, None),
        };
        let new_clock = t.is_some() && t < self.frames.newest;
        // A gap is no fault, since we subscribe to part of the messages. A step back is another daemon.
        let restarted = new_run || new_clock || self.seq.is_some_and(|seq| stamp.seq <= seq);
        if restarted {
            let frames = if new_clock { FrameClock::default() } else { std::mem::take(&mut self.frames) };
            *self = Self { frames, ..Self::default() };
        }
        self.seq = Some(stamp.seq);
        match notice {
            Notice::Heartbeat(heartbeat) => {
                let late = if config.settings.same_clock {
                    (unix - stamp.sent).abs()
                } else {
                    self.messages.of(now, stamp.sent, config.settings.drift)
                };
                self.heartbeat(config, now, late, heartbeat);
            }
            Notice::Event { stream, event } if **stream == *config.stream => self.event(now, event),
            Notice::Suspected { stream, suspicion } if **stream == *config.stream => {
                if let Some(person) = self.person(&suspicion.person) {
                    person.suspect(config, suspicion.labels.iter(), now, 0.0);
                }
            }
            _ => {}
        }
        restarted
    }

    fn heartbeat(&mut self, config: &Config, now: f64, late: f64, heartbeat: &Heartbeat) {
        let stream = stream_in(heartbeat, config);
        self.run = Some(heartbeat.run.clone());
        let previous = self.pulse.replace((now, late, stream.is_some()));
        let interval = previous.map_or(0.0, |(at, ..)| (now - at).min(BEAT));
        let mut before = std::mem::take(&mut self.people);

        let Some(stream) = stream else { return };

        // Our own measure of a frozen or lagging publisher. The daemon's ages forgive much more drift.
        let frames = &mut self.frames;
        frames.newest = stream.t.or(frames.newest);
        frames.lag = stream.t.map_or(0.0, |t| frames.lateness.of(now, t, config.settings.drift));
        let lag = frames.lag;
        for (place, status) in stream.people.iter().enumerate() {
            let mut person = before.remove(&status.person).unwrap_or(Person::UNSEEN);
            if !person.is_fresh(now) {
                person.break_hold(now);
            }
            person.seen = now - lag.max(late + status.age.max(stream.age).max(0.0));
            if person.signal.as_ref().map(|signal| &signal.label) != status.active.as_ref() {
                person.begin(status.active.as_ref(), now);
            }
            if let Some(signal) = &mut person.signal {
                // An empty list is left out, so only `rate` shows that the daemon tells of signs at all.
                let has_faded = status.rate.is_some() && !status.suspected.contains(&signal.label);
                signal.faded = has_faded.then(|| signal.faded.unwrap_or(now));
            }
            (person.place, person.rate) = (place, status.rate);
            person.suspect(config, status.suspected.iter().chain(&status.active), now, interval);
            self.people.insert(status.person.clone(), person);
        }
    }

    /// Somebody whom a message names, unless they are new and there are too many.
    fn person(&mut self, id: &PersonId) -> Option<&mut Person> {
        let has_room = self.people.len() < 2 * limits::PEOPLE || self.people.contains_key(id);
        has_room.then(|| self.people.entry(id.clone()).or_insert(Person::UNSEEN))
    }

    /// An event never makes a person fresh, so a late one moves nothing: the heartbeat before it was late too.
    fn event(&mut self, now: f64, event: &Event) {
        match (&event.kind, &event.person) {
            (EventKind::Start { label, .. }, Some(id)) => {
                self.person(id).into_iter().for_each(|person| person.begin(Some(label), now));
            }
            (EventKind::End { .. }, Some(id)) => {
                self.people.entry(id.clone()).and_modify(|person| person.signal = None);
            }
            (EventKind::Lost { .. }, Some(id)) => drop(self.people.remove(id)),
            (EventKind::Lost { .. }, None) => self.people.clear(),
            _ => {}
        }
    }

    /// Why nothing fresh is known of anybody, if that is so.
    pub(super) fn trouble(&self, now: f64) -> Option<&'static str> {
        match self.pulse {
            Some((_, late, _)) if late >= STALE => {
                Some("the daemon's heartbeats are late, or its clock differs from ours (see same_clock)")
            }
            Some((at, _, false)) if now < at + STALE => Some("the daemon has no stream of that name"),
            Some((at, _, true)) if now < at + STALE => {
                let stale = !self.people.values().any(|person| person.is_fresh(now));
                stale.then_some(if self.people.is_empty() {
                    "nobody is in view"
                } else if self.frames.lag >= STALE {
                    "the camera's frames are behind their own times (if only its clock is slow, see drift)"
                } else {
                    "the camera's frames are frozen or late"
                })
            }
            _ => Some("no heartbeats come from the daemon"),
        }
    }
}

fn stream_in<'a>(heartbeat: &'a Heartbeat, config: &Config) -> Option<&'a StreamStatus> {
    heartbeat.streams.iter().find(|stream| *stream.stream == *config.stream)
}
