//! One stream, live or recorded: its recogniser, and what is measured of it.

use super::shared::Shared;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::TICK;
use super::bursts::Bursts;
use super::clock::PublisherClock;
use super::diagnosis::inputs::is_overloaded;
use super::diagnosis::{Diagnosis, Vitals};
use super::feed::Feed;
use super::status::{ModelStatus, PersonView, Slot, StreamView};
use super::trouble::Trouble;
use crate::formats::{Reporter, StreamStatus, Suspicion};
use crate::recognizer::{EndReason, Event, Model, Pace, Person, Recognizer, Refusal};
use crate::skeleton::Frame;

/// The least time between two views of a stream that somebody watches.
const VIEW_EVERY: Duration = Duration::from_millis(25);
/// The frame rate is counted over this long.
const RATE_OVER: Duration = Duration::from_secs(1);
/// A recording is examined once in so many of its own seconds.
const EXAMINE_EVERY: f64 = 0.25;
/// The seconds of a recording that one frame stands for: if its time is not believed, and at most.
const FRAME_SECONDS: (f64, f64) = (0.02, 1.0);
/// A stream that has had so many frames is a camera, and not a name that keeps changing.
const SETTLED: u64 = 10;

pub(super) struct Stream {
    name: Arc<str>,
    feed: Arc<Feed>,
    recognizer: Recognizer,
    reporter: Reporter,
    model: Arc<Model>,
    /// Why `model` only stands in for one that is not there yet.
    awaited: Option<Trouble>,
    /// `None` until a frame is taken, and again once the stream is closed.
    clock: Option<PublisherClock>,
    /// `Some` while frames bring no time of their own.
    bursts: Option<Bursts>,
    began: Instant,
    /// The seconds of a recording that have been played. `None` if the stream is live.
    played: Option<f64>,
    /// When the last frame arrived that was taken, or else the first of all.
    used: Instant,
    /// When the last message of any kind arrived.
    heard: Instant,
    /// Whether it is among the streams being heard.
    awake: bool,
    /// The last frame, and why it was refused.
    newest: Option<(Frame, Option<Refusal>)>,
    diagnosis: Diagnosis,
    counts: Counts,
    slot: Arc<Slot>,
    shown: Instant,
}

#[derive(Default)]
struct Counts {
    frames: u64,
    refused: u64,
    shed_decisions: u64,
    shed_frames: u64,
    delay: f64,
    rate: f64,
    /// How long after the stream began the rate was last counted, and the frames that had arrived by then.
    counted: (Duration, u64),
}

impl Stream {
    /// A stream that is not yet [awake](Self::wake).
    pub(super) fn new(
        name: Arc<str>,
        feed: &Arc<Feed>,
        model: &ModelStatus,
        now: Instant,
        shared: &Shared,
    ) -> Self {
        let camera = &feed.input.camera;
        let view = StreamView { name: name.clone(), camera: camera.clone(), ..StreamView::default() };
        Self {
            name,
            feed: feed.clone(),
            recognizer: Recognizer::new(model.model.clone(), camera.clone()),
            model: model.model.clone(),
            awaited: model.awaited().cloned(),
            reporter: Reporter::default(),
            clock: None,
            bursts: None,
            began: now,
            played: feed.status.socket.is_none().then_some(0.0),
            used: now,
            heard: now,
            awake: false,
            newest: None,
            diagnosis: Diagnosis::default(),
            counts: Counts::default(),
            slot: shared.status.list(view),
            shown: now,
        }
    }

    /// Gives a frame that has only its time of arrival a better one, if it came in a burst.
    pub(super) fn date(&mut self, frame: &mut Frame, timed: bool) {
        if timed {
            self.bursts = None;
        } else {
            frame.t = self.bursts.get_or_insert_default().date(frame.t);
        }
    }

    /// Recognises the next frame. A refused one can give events too.
    pub(super) fn take(
        &mut self,
        frame: Frame,
        arrived: Instant,
        pace: Pace,
        shared: &Shared,
        events: &mut Vec<Event>,
    ) -> Option<&Refusal> {
        let before = self.recognizer.now();
        let work = if self.awaited.is_some() { Pace::Skip } else { pace };
        let refusal = self.recognizer.push(&frame, work, events).err();
        let (counters, counts, now) = (&shared.status.counters, &mut self.counts, Instant::now());
        self.heard = arrived;
        match (&refusal, self.recognizer.now()) {
            (None, Some(t)) => {
                self.used = arrived;
                // Only a frame whose own time is believed can be late.
                match self.clock.as_mut().filter(|_| self.bursts.is_none() && t == frame.t) {
                    Some(clock) => clock.observe(t, arrived),
                    None => self.clock = Some(PublisherClock::new(t, arrived, shared.limits.drift)),
                }
                let delay = now - arrived;
                counts.frames += 1;
                counts.delay += (delay.as_secs_f64() - counts.delay) / counts.frames.min(16) as f64;
                counters.frames.add(1);
                counters.delay_micros.add(delay.as_micros() as u64);
                if pace == Pace::Skip {
                    counts.shed_decisions += 1;
                    counters.shed_decisions.add(1);
                }
            }
            (refusal, _) => {
                counts.refused += 1;
                let for_time = matches!(refusal, Some(Refusal::Time(_)));
                if for_time { &counters.refused_time } else { &counters.refused_layout }.add(1);
            }
        }
        if let Some(played) = &mut self.played {
            let step =
                self.recognizer.now().zip(before).map(|(t, before)| t - before).filter(|&step| step > 0.0);
            *played += step.unwrap_or(FRAME_SECONDS.0).min(FRAME_SECONDS.1);
        }
        let at = self.seconds(arrived);
        self.diagnosis.intake.frame(
            at,
            &frame,
            refusal.as_ref(),
            self.newest.as_ref().map(|(frame, _)| frame),
        );
        self.newest = Some((frame, refusal));
        if self.played.is_some() && at - self.diagnosis.examined() >= EXAMINE_EVERY {
            self.examine(now);
        }
        if shared.status.is_watched(&self.slot, now) && now - self.shown >= VIEW_EVERY {
            self.show(now, shared);
        }
        self.newest.as_ref().and_then(|(_, refusal)| refusal.as_ref())
    }

    /// The labels that are newly suspected. A live stream is asked after each frame that it decided on.
    pub(super) fn suspicions(&mut self) -> Vec<Suspicion> {
        let mut news = Vec::new();
        self.reporter.update(&self.recognizer, |suspicion| news.push(suspicion));
        news
    }

    /// Notes a message of its own that could not be decoded, or was over a limit.
    pub(super) fn note_turned_away(&mut self, why: String, arrived: Instant) {
        self.heard = arrived;
        self.diagnosis.intake.turned_away(self.seconds(arrived), why);
    }

    /// Counts frames that were dropped before they reached it.
    pub(super) fn note_dropped(&mut self, frames: u64, now: Instant) {
        self.counts.shed_frames += frames;
        self.diagnosis.intake.dropped(self.seconds(now));
    }

    /// Lets a tick pass on a recording whose next frame is long in coming.
    pub(super) fn wait(&mut self, now: Instant) {
        if let Some(played) = self.played.as_mut().filter(|_| now - self.heard > RATE_OVER) {
            *played += TICK.as_secs_f64();
            self.examine(now);
        }
    }

    /// Goes on with this model, if it is another.
    pub(super) fn follow(&mut self, model: &ModelStatus, events: &mut Vec<Event>) {
        self.awaited = model.awaited().cloned();
        if !Arc::ptr_eq(&model.model, &self.model) {
            self.model = model.model.clone();
            self.recognizer.set_model(self.model.clone(), events);
            self.diagnosis.people.clear();
        }
    }

    /// Ends whatever is active. A stream is lost once, and only if it had begun.
    pub(super) fn close(&mut self, reason: EndReason, events: &mut Vec<Event>) {
        if self.clock.take().is_some() {
            self.recognizer.suspend(reason, events);
        }
    }

    /// Counts it among the streams being heard.
    pub(super) fn wake(&mut self, now: Instant) {
        (self.awake, self.used, self.heard) = (true, now, now);
        self.feed.status.count_stream(true);
    }

    /// Puts a closed stream aside. It may come back on any clock.
    pub(super) fn sleep(&mut self) {
        (self.awake, self.newest) = (false, None);
        self.feed.status.count_stream(false);
        self.recognizer.restart_clock();
    }

    pub(super) fn is_awake(&self) -> bool {
        self.awake
    }

    /// Whether it has had enough frames to be missed when they stop.
    pub(super) fn is_settled(&self) -> bool {
        self.counts.frames + self.counts.refused >= SETTLED
    }

    pub(super) fn feed(&self) -> &Arc<Feed> {
        &self.feed
    }

    /// When the last frame arrived that was taken.
    pub(super) fn used(&self) -> Instant {
        self.used
    }

    /// When the last message arrived.
    pub(super) fn heard(&self) -> Instant {
        self.heard
    }

    /// When its latest frame is over, if a recording is played at its own pace.
    pub(super) fn due(&self) -> Instant {
        self.began + Duration::from_secs_f64(self.played.unwrap_or_default())
    }

    /// How many people it follows.
    pub(super) fn people(&self) -> usize {
        self.recognizer.people().len()
    }

    /// The clock of its diagnosis: the wall's if it is live, and otherwise the recording's.
    fn seconds(&self, now: Instant) -> f64 {
        self.played.unwrap_or_else(|| (now - self.began).as_secs_f64())
    }

    /// The seconds since fresh data of this time, or since any frame was used.
    fn age_of(&self, fresh: Option<f64>, now: Instant) -> f64 {
        let unused = self.diagnosis.intake.unused_for(self.seconds(now));
        match (&self.clock, self.played) {
            (None, _) => unused,
            (Some(clock), None) => clock.age(fresh.unwrap_or(clock.t()), now),
            (Some(clock), Some(_)) => unused + fresh.map_or(0.0, |fresh| clock.t() - fresh),
        }
    }

    /// The seconds since fresh data. While people are in view, that is since one of them last moved.
    fn age(&self, now: Instant) -> f64 {
        let seen = self.recognizer.people().iter().filter(|person| person.body.is_some());
        self.age_of(seen.map(|person| person.fresh).reduce(f64::max), now)
    }

    fn late(&self) -> f64 {
        self.clock.as_ref().filter(|_| self.played.is_none()).map_or(0.0, PublisherClock::late)
    }

    /// Its entry in a heartbeat, but for the active labels. `None` unless frames are being taken.
    pub(super) fn report(&self, now: Instant) -> Option<StreamStatus> {
        let clock = self.clock.as_ref()?;
        let people = self.recognizer.people().iter();
        let people = people.map(|person| self.reporter.status(person, clock.age(person.fresh, now)));
        Some(StreamStatus {
            stream: self.name.clone(),
            age: self.age(now),
            t: Some(clock.t()),
            people: people.collect(),
        })
    }

    /// Brings its diagnosis up to date.
    pub(super) fn examine(&mut self, now: Instant) {
        let status = &self.feed.status;
        let vitals = Vitals {
            age: self.age(now),
            late: self.late(),
            delay: self.counts.delay,
            publishers: status.socket.as_ref().map(|socket| socket.peers()),
            streams: status.streams(),
            overloaded: is_overloaded(status),
            untimed: self.bursts.is_some(),
        };
        let model = self.awaited.as_ref().map_or(Ok(&*self.model), Err);
        self.diagnosis.examine(self.seconds(now), &vitals, &self.feed.input, &self.recognizer, model);
    }

    /// Whether it is taken for a camera. A stray message, or a name that came and went, is not.
    fn is_established(&self, now: Instant) -> bool {
        self.is_settled() || self.diagnosis.intake.is_talking(self.seconds(now))
    }

    /// Logs the troubles that have begun or ended.
    pub(super) fn announce(&mut self, now: Instant) {
        let established = self.is_established(now);
        let Self { name, feed, diagnosis, .. } = self;
        if established {
            diagnosis.announce(|trouble, over| feed.announce(name, trouble, over));
        }
    }

    /// The troubles of a recording that has ended, each with the share of it for which it lasted.
    pub(super) fn summary(&mut self) -> impl Iterator<Item = (&Trouble, f64)> {
        self.examine(Instant::now());
        self.diagnosis.summary()
    }

    /// Brings its view up to date, unless that is being read.
    pub(super) fn show(&mut self, now: Instant, shared: &Shared) {
        let (counts, lifetime) = (&mut self.counts, now - self.began);
        let (then, before) = counts.counted;
        if lifetime >= then + RATE_OVER {
            let arrived = counts.frames + counts.refused + counts.shed_frames;
            counts.rate = (arrived - before) as f64 / (lifetime - then).as_secs_f64();
            counts.counted = (lifetime, arrived);
        }
        let Ok(mut view) = self.slot.view.try_lock() else { return };
        self.shown = now;
        let newest = self.newest.as_ref().filter(|_| shared.status.is_watched(&self.slot, now));
        view.frame = newest.map(|(frame, refusal)| match refusal {
            None if self.clock.is_some() => self.recognizer.repaired(frame),
            _ => frame.clone(),
        });
        view.stretch = self.recognizer.conditions().stretch;
        view.troubles.clear();
        view.troubles.extend(self.diagnosis.troubles().cloned());
        view.people.clear();
        view.people.extend(self.recognizer.people().iter().map(|person| self.view_of(person, now)));
        view.model = self.awaited.is_none().then(|| self.model.clone());
        (view.awake, view.established) = (self.awake, self.is_established(now));
        view.age = self.age(now);
        let counts = &self.counts;
        (view.rate, view.delay, view.frames, view.refused) =
            (counts.rate, counts.delay, counts.frames, counts.refused);
        (view.shed_decisions, view.shed_frames) = (counts.shed_decisions, counts.shed_frames);
    }

    fn view_of(&self, person: &Person, now: Instant) -> PersonView {
        let subject = self.diagnosis.people.get(&person.id);
        let fresh = self.age_of(Some(person.fresh), now) <= self.diagnosis.intake.patience();
        PersonView {
            id: person.id.clone(),
            body: person.body.filter(|_| matches!(self.newest, Some((_, None)))),
            active: person.detector.active().filter(|_| fresh).cloned(),
            scores: person.detector.scores().ok().filter(|_| fresh).map(<[_]>::to_vec),
            hidden: subject.map(|subject| subject.hidden.clone()).unwrap_or_default(),
            trouble: subject.and_then(|subject| subject.trouble.clone()),
        }
    }
}
