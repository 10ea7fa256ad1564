//! What a running daemon shows of itself: counters, and a view of each stream.
//!
//! Recognition never waits for a reader. A stream skips an update while its view is being read,
//! and copies its skeletons only while somebody watches it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::lock;
use super::trouble::{Cause, Trouble};
use crate::recognizer::{Event, EventKind, Model, Score};
use crate::skeleton::{Camera, Frame, PersonId};
use crate::transport;

/// How many events are remembered.
const RECENT_EVENTS: usize = 256;
/// How long after a look skeletons are still copied.
const WATCHED_FOR: Duration = Duration::from_secs(3);

/// A number that only rises.
#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    /// The count so far.
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub(super) fn add(&self, count: u64) {
        self.0.fetch_add(count, Relaxed);
    }
}

/// Totals since the daemon started.
#[derive(Debug, Default)]
pub struct Counters {
    /// Frames that the recogniser took.
    pub frames: Counter,
    /// Of those, frames on which it decided nothing because it was behind.
    pub shed_decisions: Counter,
    /// Frames dropped unseen because it was far behind.
    pub shed_frames: Counter,
    /// Frames refused for a repeated, out-of-order or wild time.
    pub refused_time: Counter,
    /// Frames refused because they lack what the model needs.
    pub refused_layout: Counter,
    /// Frames of a stream over the limit, or whose name another input is using.
    pub refused_stream: Counter,
    /// The microseconds from arrival to decision, summed over `frames`.
    pub delay_micros: Counter,
    /// `start` events.
    pub starts: Counter,
    /// `end` events.
    pub ends: Counter,
    /// `lost` events.
    pub losses: Counter,
    /// Changed model files that were taken up.
    pub models_loaded: Counter,
    /// Changed model files that were refused.
    pub models_refused: Counter,
}

/// One source of frames.
#[derive(Default)]
pub struct InputStatus {
    /// The source as it was typed.
    pub source: Arc<str>,
    /// Its connections, unless it is a recording.
    pub socket: Option<Arc<transport::Stats>>,
    /// Messages received, or rows read.
    pub messages: Counter,
    /// Of those, messages on a topic that was not asked for, or that hold no skeletons.
    pub ignored: Counter,
    /// Of those, messages that could not be decoded.
    pub bad: Counter,
    pub(super) complaint: Mutex<Option<(Instant, Trouble)>>,
    pub(super) streams: AtomicU64,
    pub(super) ended: AtomicBool,
}

impl InputStatus {
    /// Why a recent message was turned away or shed, and how long ago.
    pub fn last_complaint(&self) -> Option<(Duration, Trouble)> {
        lock(&self.complaint).as_ref().map(|(when, why)| (when.elapsed(), why.clone()))
    }

    /// The streams being heard on it.
    pub fn streams(&self) -> u64 {
        self.streams.load(Relaxed)
    }

    /// Whether it is a recording that has been played to its end.
    pub fn has_ended(&self) -> bool {
        self.ended.load(Relaxed)
    }

    pub(super) fn count_stream(&self, heard: bool) {
        if heard {
            self.streams.fetch_add(1, Relaxed)
        } else {
            self.streams.fetch_sub(1, Relaxed)
        };
    }

    pub(super) fn note_end(&self) {
        self.ended.store(true, Relaxed);
    }
}

/// The model in use.
#[derive(Clone, Debug)]
pub struct ModelStatus {
    /// The model, with the configured thresholds.
    pub model: Arc<Model>,
    /// Its file, or its name if it is built in.
    pub name: Arc<str>,
    /// Why the file, as it is now, is not in use.
    pub trouble: Option<Trouble>,
}

impl ModelStatus {
    /// Why there is no model yet. `model` then only serves to follow people, and decides nothing.
    pub fn awaited(&self) -> Option<&Trouble> {
        self.trouble.as_ref().filter(|trouble| trouble.cause == Cause::NoModel)
    }

    /// The labels that can be given.
    pub fn labels(&self) -> &[Arc<str>] {
        if self.awaited().is_some() { &[] } else { self.model.labels() }
    }
}

/// One socket on which events are published.
pub struct OutputStatus {
    /// The endpoint, with its real port.
    pub endpoint: transport::Endpoint,
    /// Its connections.
    pub socket: Arc<transport::Stats>,
}

/// One stream as it stands.
#[derive(Clone, Debug, Default)]
pub struct StreamView {
    /// Its name.
    pub name: Arc<str>,
    /// How its camera is set up. `frame` is not corrected for it.
    pub camera: Camera,
    /// The estimated stretch of x that makes its upright picture square.
    pub stretch: Option<f32>,
    /// The newest frame as the tracker repaired it, or as it came if it was refused. `None` unless it is being watched.
    pub frame: Option<Frame>,
    /// The people being followed.
    pub people: Vec<PersonView>,
    /// The model that `people` were scored with.
    pub model: Option<Arc<Model>>,
    /// Why labels are missing or doubtful, the most telling first.
    pub troubles: Vec<Trouble>,
    /// Whether its frames are being heard, and count against the limits.
    pub awake: bool,
    /// Whether it has sent enough to be taken for a camera, and not for a name that keeps changing.
    pub established: bool,
    /// Seconds since fresh data, as in a heartbeat.
    pub age: f64,
    /// Frames arriving a second.
    pub rate: f64,
    /// Seconds from a frame's arrival to its decision, smoothed.
    pub delay: f64,
    /// Frames that the recogniser took.
    pub frames: u64,
    /// Frames that it refused.
    pub refused: u64,
    /// Frames taken without a decision, under overload.
    pub shed_decisions: u64,
    /// Frames dropped, under overload.
    pub shed_frames: u64,
}

/// One person as they stand.
#[derive(Clone, Debug)]
pub struct PersonView {
    /// The id that events give.
    pub id: PersonId,
    /// Their place among the people of [`StreamView::frame`], if they are in it.
    pub body: Option<usize>,
    /// The label being performed, unless their data is stale.
    pub active: Option<Arc<str>>,
    /// One score for each label of [`StreamView::model`], unless there are none or they are stale.
    pub scores: Option<Vec<Score>>,
    /// The places of the labels that need joints which are out of view.
    pub hidden: Vec<usize>,
    /// Why some or all of their labels cannot be recognised.
    pub trouble: Option<Trouble>,
}

/// A `start`, `end` or `lost` that was published.
#[derive(Clone, Debug)]
pub struct RecentEvent {
    /// Its `seq`.
    pub seq: u64,
    /// When it was sent.
    pub sent: Instant,
    /// Its stream, which may be gone by now.
    pub stream: Arc<str>,
    /// What happened.
    pub event: Event,
}

/// Where a stream leaves its view. The stream is listed for as long as it holds this.
pub(super) struct Slot {
    name: Arc<str>,
    pub view: Mutex<StreamView>,
    /// Milliseconds after the daemon started.
    watched_until: AtomicU64,
}

/// A daemon's state, for any thread to read.
pub struct Status {
    /// The `run` of its heartbeats.
    pub run: String,
    /// When it started.
    pub started: Instant,
    /// Its totals.
    pub counters: Counters,
    /// Its sources, in the order given.
    pub inputs: Vec<Arc<InputStatus>>,
    /// Its publishing sockets.
    pub outputs: Vec<OutputStatus>,
    model: Mutex<ModelStatus>,
    slots: Mutex<Vec<Weak<Slot>>>,
    history: Mutex<History>,
    /// Milliseconds after `started`.
    heartbeat: AtomicU64,
    viewed_until: AtomicU64,
}

#[derive(Default)]
struct History {
    recent: VecDeque<RecentEvent>,
    starts: BTreeMap<Arc<str>, u64>,
}

impl Status {
    /// The state of a daemon that has seen nothing.
    pub fn new(model: ModelStatus, inputs: Vec<Arc<InputStatus>>, outputs: Vec<OutputStatus>) -> Self {
        Self {
            run: format!("{:x}-{:x}", (transport::unix_time() * 1e6) as u64, std::process::id()),
            started: Instant::now(),
            counters: Counters::default(),
            inputs,
            outputs,
            model: Mutex::new(model),
            slots: Mutex::default(),
            history: Mutex::default(),
            heartbeat: AtomicU64::new(0),
            viewed_until: AtomicU64::new(0),
        }
    }

    /// The model in use, with the configured thresholds.
    pub fn model(&self) -> Arc<Model> {
        lock(&self.model).model.clone()
    }

    /// The model in use, its name, and what is wrong with its file.
    pub fn model_status(&self) -> ModelStatus {
        lock(&self.model).clone()
    }

    /// Every stream that is heard or missed, by name, at most 125 ms old. It does not ask for skeletons.
    pub fn streams(&self) -> Vec<StreamView> {
        self.views(|_| true)
    }

    /// The streams of these names. For the next few seconds their views follow each frame, with its skeletons.
    pub fn watch(&self, names: &[String]) -> Vec<StreamView> {
        let until = self.millis(Instant::now() + WATCHED_FOR);
        self.views(|slot| {
            let named = names.iter().any(|name| **name == *slot.name);
            if named {
                slot.watched_until.store(until, Relaxed);
            }
            named
        })
    }

    fn views(&self, wanted: impl Fn(&Slot) -> bool) -> Vec<StreamView> {
        let slots: Vec<_> = lock(&self.slots).clone();
        let slots = slots.iter().filter_map(Weak::upgrade).filter(|slot| wanted(slot));
        slots
            .filter_map(|slot| {
                Some(lock(&slot.view)).filter(|view| view.awake || view.established).map(|view| view.clone())
            })
            .sorted_by(|a, b| a.name.cmp(&b.name))
            .collect()
    }

    /// The latest events of all streams, oldest first.
    pub fn recent_events(&self) -> Vec<RecentEvent> {
        lock(&self.history).recent.iter().cloned().collect()
    }

    /// How often each label has started.
    pub fn starts_by_label(&self) -> BTreeMap<Arc<str>, u64> {
        lock(&self.history).starts.clone()
    }

    /// The time since the last heartbeat, or `None` if no input is live. Past a second, a thread or
    /// a sink is stuck.
    pub fn heartbeat_age(&self) -> Option<Duration> {
        let last = Duration::from_millis(self.heartbeat.load(Relaxed));
        let live = self.inputs.iter().any(|input| input.socket.is_some());
        live.then(|| self.started.elapsed().saturating_sub(last))
    }

    fn millis(&self, when: Instant) -> u64 {
        when.saturating_duration_since(self.started).as_millis() as u64
    }

    pub(super) fn is_watched(&self, slot: &Slot, now: Instant) -> bool {
        self.millis(now) < slot.watched_until.load(Relaxed)
    }

    /// Whether a page has lately been open.
    pub(super) fn has_viewer(&self) -> bool {
        self.millis(Instant::now()) < self.viewed_until.load(Relaxed)
    }

    pub(super) fn note_viewer(&self) {
        self.viewed_until.store(self.millis(Instant::now() + WATCHED_FOR), Relaxed);
    }

    pub(super) fn set_model(&self, model: Arc<Model>) {
        let mut status = lock(&self.model);
        (status.model, status.trouble) = (model, None);
    }

    pub(super) fn set_model_trouble(&self, trouble: Trouble) {
        lock(&self.model).trouble = Some(trouble);
    }

    pub(super) fn note_heartbeat(&self, now: Instant) {
        self.heartbeat.store(self.millis(now), Relaxed);
    }

    pub(super) fn note_event(&self, seq: u64, stream: &Arc<str>, event: &Event) {
        match &event.kind {
            EventKind::Start { .. } => self.counters.starts.add(1),
            EventKind::End { .. } => self.counters.ends.add(1),
            EventKind::Lost { .. } => self.counters.losses.add(1),
            EventKind::Scores { .. } => return,
        }
        let mut history = lock(&self.history);
        if let EventKind::Start { label, .. } = &event.kind {
            *history.starts.entry(label.clone()).or_default() += 1;
        }
        if history.recent.len() == RECENT_EVENTS {
            history.recent.pop_front();
        }
        let sent = Instant::now();
        history.recent.push_back(RecentEvent { seq, sent, stream: stream.clone(), event: event.clone() });
    }

    /// Lists a stream until the slot is dropped.
    pub(super) fn list(&self, view: StreamView) -> Arc<Slot> {
        let slot = Arc::new(Slot {
            name: view.name.clone(),
            view: Mutex::new(view),
            watched_until: AtomicU64::new(0),
        });
        let mut slots = lock(&self.slots);
        if slots.len() == slots.capacity() {
            slots.retain(|slot| slot.strong_count() > 0);
        }
        slots.push(Arc::downgrade(&slot));
        slot
    }
}
