//! A recogniser thread: it owns some of the live streams, and vouches for them in each heartbeat.

use super::shared::{Shared, Usage};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use itertools::Itertools;

use super::backlog::{Backlog, Turn};
use super::feed::{DROPPED, SKIPPED};
use super::ingest::Arrival;
use super::status::ModelStatus;
use super::stream::Stream;
use super::{Error, TICK};
use crate::recognizer::{EndReason, Event, Pace};
use crate::skeleton::{Body, Frame};

/// The batches that may be on their way to one thread. It moves them to its backlog after every frame.
pub(super) const INBOX: usize = 32;
/// The memory of the frames that wait, for all threads together.
const BACKLOG_BYTES: usize = 32 << 20;
/// How long frames that have already arrived are still worked on when the daemon halts.
const LAST_CALL: Duration = Duration::from_millis(500);

/// After being held up for so long, a thread gives the inputs one more tick before it calls a stream silent.
const OVERSLEPT: Duration = Duration::from_millis(500);

/// How long a silent stream is remembered: a camera, which is shown as missing meanwhile, and any other name.
const MISSED_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const KEPT_FOR: Duration = Duration::from_secs(30);

struct Followed {
    stream: Stream,
    /// Its people as they were last counted.
    people: usize,
}

impl Followed {
    fn recount(&mut self, usage: &Usage) {
        let before = std::mem::replace(&mut self.people, self.stream.people());
        if before != self.people {
            usage.people.fetch_add(self.people.wrapping_sub(before), Relaxed);
        }
    }
}

pub(super) struct Worker<'a> {
    index: usize,
    shared: &'a Shared,
    model: ModelStatus,
    /// Its streams, awake or not.
    streams: HashMap<Arc<str>, Followed>,
    backlog: Backlog<Arc<str>, Frame>,
    events: Vec<Event>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(index: usize, shared: &'a Shared) -> Self {
        Self {
            index,
            shared,
            model: shared.status.model_status(),
            streams: HashMap::new(),
            backlog: Backlog::new(
                Duration::from_secs_f64(shared.limits.burst),
                BACKLOG_BYTES / shared.live_threads,
            ),
            events: Vec::new(),
        }
    }

    /// Works until every input has hung up, and then ends what is active.
    pub(super) fn run(mut self, inbox: &Receiver<Vec<Arrival>>) -> Result<(), Error> {
        let mut next_tick = self.shared.status.started;
        let mut last_call = None;
        loop {
            if self.backlog.is_empty() {
                match inbox.recv_deadline(next_tick) {
                    Ok(batch) => batch.into_iter().for_each(|arrival| self.admit(arrival)),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
            inbox.try_iter().take(INBOX).flatten().for_each(|arrival| self.admit(arrival));
            let now = Instant::now();
            if now >= next_tick {
                self.tick(now, now - next_tick > OVERSLEPT)?;
                // All threads keep one beat, so that a heartbeat does not wait for the last of them.
                next_tick += TICK * (1 + (now - next_tick).div_duration_f64(TICK) as u32);
                if self.shared.is_halted() && now - *last_call.get_or_insert(now) >= LAST_CALL {
                    break;
                }
            }
            if let Some(turn) = self.backlog.pop(now) {
                self.serve(turn)?;
            }
        }
        for (name, followed) in &mut self.streams {
            followed.stream.close(EndReason::Stopped, &mut self.events);
            self.shared.outlet.send(name, &mut self.events)?;
        }
        Ok(())
    }

    /// Queues a frame, unless it is over a limit.
    fn admit(&mut self, Arrival { feed, stream: name, frame, arrived }: Arrival) {
        let Shared { usage, limits, status, .. } = self.shared;
        let refuse = |kind, why: String| {
            status.counters.refused_stream.add(1);
            feed.complain(kind, format_args!("refused a frame of {name:?}: {why}"));
            why
        };
        let known = self.streams.get(&name).map(|followed| &followed.stream);
        let (own, awake) = known.map_or((false, false), |it| (Arc::ptr_eq(it.feed(), &feed), it.is_awake()));
        match known.filter(|_| !own) {
            Some(_) if frame.is_err() => return,
            Some(other) if awake => {
                let first = &other.feed().input.name;
                refuse("name", format!("{first} has a stream of that name; give one input a prefix"));
                return;
            }
            _ => {}
        }
        let has_room =
            || usage.streams.fetch_update(Relaxed, Relaxed, |n| (n < limits.streams).then_some(n + 1));
        let frame = frame.and_then(|frame| match awake || has_room().is_ok() {
            true => Ok(frame),
            false => Err(refuse("streams", format!("limits.streams allows {}", limits.streams))),
        });
        if !own {
            if frame.is_err() && self.streams.len() >= 2 * limits.streams {
                return;
            }
            let stream = Stream::new(name.clone(), &feed, &self.model, arrived, self.shared);
            self.streams.insert(name.clone(), Followed { stream, people: 0 });
        }
        let Followed { stream, people } = self.streams.get_mut(&name).expect("it was known, or is now");
        let (mut frame, timed) = match frame {
            Ok(frame) => frame,
            Err(why) => return stream.note_turned_away(why, arrived),
        };
        if !awake {
            stream.wake(arrived);
        }
        // When there are too many people, it is the crowded streams that give way.
        let crowded = frame.people.len().max(*people) > limits.people.div_ceil(limits.streams);
        if crowded && usage.people.load(Relaxed) > limits.people {
            let why = refuse("people", format!("limits.people allows {} in all streams", limits.people));
            return stream.note_turned_away(why, arrived);
        }
        stream.date(&mut frame, timed);
        let bodies = frame.people.iter().map(|body| size_of::<Body>() + size_of_val(&body.joints[..]));
        let bytes = 2 * size_of::<Frame>() + bodies.sum::<usize>();
        self.backlog.push(name, frame, arrived, bytes);
    }

    fn serve(
        &mut self,
        Turn { stream: name, frame, arrived, decide, dropped }: Turn<Arc<str>, Frame>,
    ) -> Result<(), Error> {
        let shared = self.shared;
        let followed = self.streams.get_mut(&name).expect("a stream is kept while it has frames");
        let stream = &mut followed.stream;
        if dropped > 0 {
            stream.note_dropped(dropped, arrived);
            shared.status.counters.shed_frames.add(dropped);
            stream.feed().complain(DROPPED, format_args!("overloaded: dropping old frames of {name:?}"));
        } else if !decide {
            stream.feed().complain(SKIPPED, format_args!("overloaded: skipping decisions on {name:?}"));
        }
        stream.take(frame, arrived, if decide { shared.pace } else { Pace::Skip }, shared, &mut self.events);
        followed.recount(&shared.usage);
        if decide {
            // Before the frame's events, so that a subscriber has the doubt when it gets the start.
            followed.stream.suspicions().iter().try_for_each(|news| shared.outlet.suspect(&name, news))?;
        }
        shared.outlet.send(&name, &mut self.events)
    }

    /// Takes up a new model, lets go of silent streams, and reports on the others.
    fn tick(&mut self, now: Instant, overslept: bool) -> Result<(), Error> {
        let shared = self.shared;
        self.model = shared.status.model_status();
        for (name, followed) in &mut self.streams {
            let silent = |since: Instant| (now - since).as_secs_f64() > shared.limits.lost_after;
            let stream = &mut followed.stream;
            stream.follow(&self.model, &mut self.events);
            if stream.is_awake() && silent(stream.used()) && !self.backlog.holds(name) && !overslept {
                stream.close(EndReason::Lost, &mut self.events);
                if silent(stream.heard()) {
                    stream.sleep();
                    shared.usage.streams.fetch_sub(1, Relaxed);
                }
            }
            shared.outlet.send(name, &mut self.events)?;
            if !overslept {
                stream.examine(now);
                stream.announce(now);
            }
            stream.show(now, shared);
            followed.recount(&shared.usage);
        }
        self.forget(now);
        self.backlog.tidy(now);
        let report = self.streams.values().filter_map(|followed| followed.stream.report(now)).collect();
        shared.outlet.report(self.index, now, report)
    }

    /// Forgets the streams that have long been silent, and the least missed of those beyond the limit.
    fn forget(&mut self, now: Instant) {
        self.streams.retain(|_, Followed { stream, .. }| {
            stream.is_awake()
                || now - stream.heard() < if stream.is_settled() { MISSED_FOR } else { KEPT_FOR }
        });
        let asleep = || self.streams.iter().filter(|(_, followed)| !followed.stream.is_awake());
        let excess = asleep().count().saturating_sub(self.shared.limits.streams);
        let least_missed =
            asleep().k_smallest_by_key(excess, |(_, it)| (it.stream.is_settled(), it.stream.heard()));
        for name in least_missed.map(|(name, _)| name.clone()).collect_vec() {
            self.streams.remove(&name);
        }
    }
}
