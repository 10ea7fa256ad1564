//! A recogniser thread: it owns some of the live streams, and vouches for them in each heartbeat.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::backlog::{Backlog, Turn};
use super::feed::{DROPPED, Feed};
use super::ingest::Arrival;
use super::stream::Stream;
use super::{Error, Shared, TICK};
use crate::recognizer::{EndReason, Event, Model, Pace};
use crate::skeleton::{Body, Frame};

/// The frames that may be on their way to one thread. It moves them to its backlog after every frame.
pub(super) const INBOX: usize = 256;
/// The memory of the frames that wait, for all threads together.
const BACKLOG_BYTES: usize = 32 << 20;
/// How long frames that have already arrived are still worked on when the daemon halts.
const LAST_CALL: Duration = Duration::from_millis(500);

/// After being held up for so long, a thread gives the inputs one more tick before it calls a stream silent.
const OVERSLEPT: Duration = Duration::from_millis(500);

/// What all recogniser threads follow together, to be held against the limits.
#[derive(Default)]
pub(super) struct Census {
    streams: AtomicUsize,
    people: AtomicUsize,
}

struct Followed {
    stream: Stream,
    feed: Arc<Feed>,
    /// Its people as the census has them.
    people: usize,
}

impl Followed {
    fn recount(&mut self, census: &Census) {
        let before = std::mem::replace(&mut self.people, self.stream.people());
        if before != self.people {
            census.people.fetch_add(self.people.wrapping_sub(before), Relaxed);
        }
    }
}

pub(super) struct Worker<'a> {
    index: usize,
    shared: &'a Shared,
    model: Arc<Model>,
    streams: HashMap<Arc<str>, Followed>,
    backlog: Backlog<Arc<str>, Frame>,
    events: Vec<Event>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(index: usize, shared: &'a Shared) -> Self {
        Self {
            index,
            shared,
            model: shared.status.model(),
            streams: HashMap::new(),
            backlog: Backlog::new(
                Duration::from_secs_f64(shared.limits.burst),
                BACKLOG_BYTES / shared.live_threads,
            ),
            events: Vec::new(),
        }
    }

    /// Works until every input has hung up, and then ends what is active.
    pub(super) fn run(mut self, inbox: &Receiver<Arrival>) -> Result<(), Error> {
        let mut next_tick = self.shared.status.started;
        let mut last_call = None;
        loop {
            if self.backlog.is_empty() {
                match inbox.recv_deadline(next_tick) {
                    Ok(arrival) => self.admit(arrival),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
            inbox.try_iter().take(INBOX).for_each(|arrival| self.admit(arrival));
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
        let Shared { census, limits, status, .. } = self.shared;
        let refuse = |kind, why: std::fmt::Arguments<'_>| {
            status.counters.refused_stream.add(1);
            feed.complain(kind, format_args!("refused a frame of {name:?}: {why}"));
        };
        let followed = match self.streams.entry(name.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                if census.streams.fetch_add(1, Relaxed) >= limits.streams {
                    census.streams.fetch_sub(1, Relaxed);
                    return refuse("streams", format_args!("limits.streams allows {}", limits.streams));
                }
                let stream =
                    Stream::new(name.clone(), &feed.input.camera, self.model.clone(), arrived, self.shared);
                new.insert(Followed { stream, feed: feed.clone(), people: 0 })
            }
        };
        if !Arc::ptr_eq(&followed.feed, &feed) {
            let first = &followed.feed.input.name;
            return refuse(
                "name",
                format_args!("{first} has a stream of that name; give one input a prefix"),
            );
        }
        // When there are too many people, it is the crowded streams that give way.
        let crowded = followed.people.max(frame.people.len()) > limits.people.div_ceil(limits.streams);
        if crowded && census.people.load(Relaxed) > limits.people {
            return refuse("people", format_args!("limits.people allows {} in all streams", limits.people));
        }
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
        if dropped > 0 {
            followed.stream.note_dropped(dropped);
            shared.status.counters.shed_frames.add(dropped);
            followed.feed.complain(DROPPED, format_args!("overloaded: dropping old frames of {name:?}"));
        } else if !decide {
            followed
                .feed
                .complain("shed decisions", format_args!("overloaded: skipping decisions on {name:?}"));
        }
        let pace = if decide { shared.pace } else { Pace::Skip };
        if let Some(refusal) = followed.stream.take(frame, arrived, pace, shared, &mut self.events) {
            followed.feed.complain_of(&name, refusal);
        }
        followed.recount(&shared.census);
        if decide {
            // Before the frame's events, so that a subscriber has the doubt when it gets the start.
            followed.stream.suspicions().iter().try_for_each(|news| shared.outlet.suspect(&name, news))?;
        }
        shared.outlet.send(&name, &mut self.events)
    }

    /// Takes up a new model, lets go of silent streams, and reports on the others.
    fn tick(&mut self, now: Instant, overslept: bool) -> Result<(), Error> {
        let shared = self.shared;
        self.model = shared.status.model();
        let mut gone = Vec::new();
        for (name, followed) in &mut self.streams {
            let silent = |since: Instant| (now - since).as_secs_f64() > shared.limits.lost_after;
            followed.stream.follow(&self.model, &mut self.events);
            if silent(followed.stream.used()) && !self.backlog.holds(name) && !overslept {
                followed.stream.close(EndReason::Lost, &mut self.events);
                followed.recount(&shared.census);
                gone.extend(silent(followed.stream.heard()).then(|| name.clone()));
            }
            shared.outlet.send(name, &mut self.events)?;
            followed.stream.show(now, shared);
        }
        for name in gone {
            self.streams.remove(&name);
            shared.census.streams.fetch_sub(1, Relaxed);
        }
        self.backlog.tidy(now);
        let report = self.streams.values().filter_map(|followed| followed.stream.report(now)).collect();
        shared.outlet.report(self.index, now, report)
    }
}
