//! One stream, live or recorded: its recogniser, and what is measured of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Shared;
use super::clock::PublisherClock;
use super::status::{PersonView, Slot, StreamView};
use crate::formats::{Reporter, StreamStatus, Suspicion};
use crate::recognizer::{EndReason, Event, Model, Pace, Recognizer, Refusal};
use crate::skeleton::{Camera, Frame};

/// The least time between two views of a stream that somebody watches.
const VIEW_EVERY: Duration = Duration::from_millis(25);
/// The frame rate is counted over this long.
const RATE_OVER: Duration = Duration::from_secs(1);

pub(super) struct Stream {
    name: Arc<str>,
    recognizer: Recognizer,
    reporter: Reporter,
    model: Arc<Model>,
    /// `None` until a frame is taken, and again once the stream is closed.
    clock: Option<PublisherClock>,
    /// When the last frame arrived that was taken, or else the first of all.
    used: Instant,
    /// When the last frame of any kind arrived.
    heard: Instant,
    /// The last frame, and why it was refused.
    newest: Option<(Frame, Option<Refusal>)>,
    figures: Figures,
    slot: Arc<Slot>,
    shown: Instant,
}

struct Figures {
    frames: u64,
    refused: u64,
    shed_decisions: u64,
    shed_frames: u64,
    delay: f64,
    rate: f64,
    /// When the rate was last counted, and the frames that had arrived by then.
    counted: (Instant, u64),
}

impl Stream {
    pub(super) fn new(
        name: Arc<str>,
        camera: &Camera,
        model: Arc<Model>,
        now: Instant,
        shared: &Shared,
    ) -> Self {
        let view = StreamView { name: name.clone(), camera: camera.clone(), ..StreamView::default() };
        Self {
            name,
            recognizer: Recognizer::new(model.clone(), camera.clone()),
            reporter: Reporter::default(),
            model,
            clock: None,
            used: now,
            heard: now,
            newest: None,
            figures: Figures {
                frames: 0,
                refused: 0,
                shed_decisions: 0,
                shed_frames: 0,
                delay: 0.0,
                rate: 0.0,
                counted: (now, 0),
            },
            slot: shared.status.list(view),
            shown: now,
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
        let refusal = self.recognizer.push(&frame, pace, events).err();
        let (counters, figures, now) = (&shared.status.counters, &mut self.figures, Instant::now());
        self.heard = arrived;
        match (&refusal, self.recognizer.now()) {
            (None, Some(t)) => {
                self.used = arrived;
                self.clock
                    .get_or_insert_with(|| PublisherClock::new(t, arrived, shared.limits.drift))
                    .observe(t, arrived);
                let delay = now - arrived;
                figures.frames += 1;
                figures.delay += (delay.as_secs_f64() - figures.delay) / figures.frames.min(16) as f64;
                counters.frames.add(1);
                counters.delay_micros.add(delay.as_micros() as u64);
                if pace == Pace::Skip {
                    figures.shed_decisions += 1;
                    counters.shed_decisions.add(1);
                }
            }
            (refusal, _) => {
                figures.refused += 1;
                let for_time = matches!(refusal, Some(Refusal::Time(_)));
                if for_time { &counters.refused_time } else { &counters.refused_layout }.add(1);
            }
        }
        self.newest = Some((frame, refusal));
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

    /// Counts frames that were dropped before they reached it.
    pub(super) fn note_dropped(&mut self, frames: u64) {
        self.figures.shed_frames += frames;
    }

    /// Goes on with this model, if it is another.
    pub(super) fn follow(&mut self, model: &Arc<Model>, events: &mut Vec<Event>) {
        if !Arc::ptr_eq(model, &self.model) {
            self.model = model.clone();
            self.recognizer.set_model(model.clone(), events);
        }
    }

    /// Ends whatever is active. A stream is lost once, and only if it had begun.
    pub(super) fn close(&mut self, reason: EndReason, events: &mut Vec<Event>) {
        if self.clock.take().is_some() {
            self.recognizer.close(reason, events);
        }
    }

    /// When the last frame arrived that was taken.
    pub(super) fn used(&self) -> Instant {
        self.used
    }

    /// When the last frame arrived.
    pub(super) fn heard(&self) -> Instant {
        self.heard
    }

    /// How many people it follows.
    pub(super) fn people(&self) -> usize {
        self.recognizer.people().len()
    }

    /// The seconds since fresh data. While people are in view, that is since one of them last moved.
    fn age(&self, now: Instant) -> f64 {
        let Some(clock) = &self.clock else { return (now - self.used).as_secs_f64() };
        let seen = self.recognizer.people().iter().filter(|person| person.body.is_some());
        clock.age(seen.map(|person| person.fresh).reduce(f64::max).unwrap_or(clock.t()), now)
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

    /// Brings its view up to date, unless that is being read.
    pub(super) fn show(&mut self, now: Instant, shared: &Shared) {
        let figures = &mut self.figures;
        let (since, before) = figures.counted;
        if now - since >= RATE_OVER {
            let arrived = figures.frames + figures.refused + figures.shed_frames;
            figures.rate = (arrived - before) as f64 / (now - since).as_secs_f64();
            figures.counted = (now, arrived);
        }
        let Ok(mut view) = self.slot.view.try_lock() else { return };
        self.shown = now;
        let (frame, refusal) =
            self.newest.as_ref().map_or((None, None), |(frame, why)| (Some(frame), why.as_ref()));
        view.frame = frame.filter(|_| shared.status.is_watched(&self.slot, now)).cloned();
        view.refusal = refusal.map(Refusal::to_string);
        view.people.clear();
        view.people.extend(self.recognizer.people().iter().map(|person| PersonView {
            id: person.id.clone(),
            body: person.body.filter(|_| refusal.is_none()),
            active: person.detector.active().cloned(),
            scores: person.detector.scores().map(<[_]>::to_vec),
        }));
        view.model = Some(self.model.clone());
        view.age = self.age(now);
        view.late = self.clock.as_ref().map_or(0.0, PublisherClock::late);
        let figures = &self.figures;
        (view.rate, view.delay, view.frames, view.refused) =
            (figures.rate, figures.delay, figures.frames, figures.refused);
        (view.shed_decisions, view.shed_frames) = (figures.shed_decisions, figures.shed_frames);
    }
}
