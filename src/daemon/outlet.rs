//! Where all events leave: numbered, encoded once, and handed to every sink.
//!
//! Each sink has a thread of its own, so a recogniser thread only queues.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::config::{Output, Place};
use super::event_log::EventLog;
use super::lines::{self, LineQueue};
use super::open_events::OpenEvents;
use super::status::{OutputStatus, Status};
use super::supervisor::{Role, Supervisor};
use super::wire::Content;
use super::{Error, EventType, lock};
use crate::formats::{
    Heartbeat, Stamp, StreamStatus, Suspicion, encode_event, encode_heartbeat, encode_suspicion,
};
use crate::recognizer::Event;
use crate::transport::{self, Publisher, unix_time};

enum Channel {
    /// With whether a recording waits for its subscribers.
    Socket(Publisher, AtomicBool),
    Lines(LineQueue),
}

pub(super) struct Sink {
    output: Output,
    channel: Channel,
}

impl Sink {
    pub(super) fn open(output: Output, supervisor: &mut Supervisor) -> Result<Self, Error> {
        let sink = output.name.clone();
        let channel = match &output.place {
            Place::Socket(endpoint) => Channel::Socket(Publisher::bind(endpoint)?, AtomicBool::new(true)),
            Place::File(path) => {
                let thread = format!("write {sink}");
                let failed = move |cause| Error::Write { sink, cause };
                let log = EventLog::open(path).map_err(failed.clone())?;
                let (lines, writer) = lines::channel();
                supervisor.spawn(Role::Writer, thread, move || writer.write_to(log).map_err(failed))?;
                Channel::Lines(lines)
            }
        };
        Ok(Self { output, channel })
    }

    pub(super) fn status(&self) -> Option<OutputStatus> {
        let Channel::Socket(socket, _) = &self.channel else { return None };
        Some(OutputStatus { endpoint: socket.endpoint().clone(), socket: socket.stats() })
    }

    fn wants(&self, kind: EventType) -> bool {
        self.output.types.as_ref().is_none_or(|types| types.contains(&kind))
    }
}

struct State {
    seq: u64,
    open_events: OpenEvents,
    /// The message being sent.
    json: Vec<u8>,
    /// For each sink, the lines that it has not yet been handed.
    unsent: Vec<Vec<u8>>,
    /// Whether a message has been too large for a socket.
    oversized: bool,
    closed: bool,
}

impl State {
    fn stamp(&mut self) -> Stamp {
        self.json.clear();
        self.seq += 1;
        Stamp { seq: self.seq, sent: unix_time() }
    }
}

pub(super) struct Outlet {
    sinks: Vec<Sink>,
    status: Arc<Status>,
    state: Mutex<State>,
}

impl Outlet {
    /// A heartbeat takes a report from each of so many recogniser threads.
    pub(super) fn new(sinks: Vec<Sink>, threads: usize, status: Arc<Status>) -> Self {
        let (open_events, unsent) = (OpenEvents::new(threads), vec![Vec::new(); sinks.len()]);
        let state = Mutex::new(State {
            seq: 0,
            open_events,
            json: Vec::new(),
            unsent,
            oversized: false,
            closed: false,
        });
        Self { sinks, status, state }
    }

    /// Sends one stream's events, and leaves `events` empty.
    pub(super) fn send(&self, stream: &Arc<str>, events: &mut Vec<Event>) -> Result<(), Error> {
        if events.is_empty() {
            Ok(())
        } else {
            self.send_all(events.drain(..).map(|event| (stream.clone(), event)))
        }
    }

    /// Sends the events of any streams.
    pub(super) fn send_all(&self, events: impl IntoIterator<Item = (Arc<str>, Event)>) -> Result<(), Error> {
        let state = &mut *lock(&self.state);
        let sent = events.into_iter().try_for_each(|(stream, event)| self.event(state, &stream, &event));
        self.flush(state);
        sent
    }

    /// Sends the news that a label is suspected.
    pub(super) fn suspect(&self, stream: &str, suspicion: &Suspicion) -> Result<(), Error> {
        let state = &mut *lock(&self.state);
        if state.closed {
            return Ok(());
        }
        let stamp = state.stamp();
        encode_suspicion(stream, suspicion, stamp, &mut state.json);
        let sent = self.deliver(state, Content::Suspicion { stream, suspicion });
        self.flush(state);
        sent
    }

    /// Takes a recogniser thread's report, and sends a heartbeat if it was the last one missing.
    pub(super) fn report(
        &self,
        thread: usize,
        made: Instant,
        streams: Vec<StreamStatus>,
    ) -> Result<(), Error> {
        let state = &mut *lock(&self.state);
        let now = Instant::now();
        let Some(streams) = state.open_events.report(thread, made, streams, now).filter(|_| !state.closed)
        else {
            return Ok(());
        };
        let stamp = state.stamp();
        encode_heartbeat(&Heartbeat { run: self.status.run.clone(), streams }, stamp, &mut state.json);
        self.status.note_heartbeat(now);
        let sent = self.deliver(state, Content::Heartbeat { run: &self.status.run });
        self.flush(state);
        sent
    }

    fn event(&self, state: &mut State, stream: &Arc<str>, event: &Event) -> Result<(), Error> {
        if state.closed {
            return Ok(());
        }
        let stamp = state.stamp();
        encode_event(stream, event, stamp, &mut state.json);
        state.open_events.note(stream, event);
        self.status.note_event(stamp.seq, stream, event);
        self.deliver(state, Content::Event { stream, event })
    }

    /// Offers the message to every sink, even if one has failed.
    fn deliver(&self, state: &mut State, content: Content<'_>) -> Result<(), Error> {
        let (mut outcome, kind) = (Ok(()), content.kind());
        for (sink, unsent) in self.sinks.iter().zip(&mut state.unsent).filter(|(sink, _)| sink.wants(kind)) {
            match &sink.channel {
                Channel::Lines(_) => {
                    unsent.extend_from_slice(&state.json);
                    unsent.push(b'\n');
                }
                Channel::Socket(socket, _) => {
                    let (topic, payload) =
                        content.encode(socket.endpoint().protocol(), state.seq, &state.json);
                    match socket.send(topic, payload) {
                        Ok(()) => {}
                        Err(error @ transport::Error::TooLarge(_)) => {
                            if !std::mem::replace(&mut state.oversized, true) {
                                let (name, topic) = (&sink.output.name, content.topic());
                                log::warn!("{name}: leaving out messages on {topic:?}: {error}");
                            }
                        }
                        Err(error) => outcome = Err(error.into()),
                    }
                }
            }
        }
        outcome
    }

    fn flush(&self, state: &mut State) {
        for (sink, unsent) in
            self.sinks.iter().zip(&mut state.unsent).filter(|(_, unsent)| !unsent.is_empty())
        {
            if let Channel::Lines(lines) = &sink.channel {
                lines.push(unsent, || {
                    if self.status.heartbeat_age().is_some() {
                        let name = &sink.output.name;
                        log::warn!(
                            "the output {name:?} has stalled; labels and heartbeats stop until it takes more"
                        );
                    }
                });
            }
            unsent.clear();
        }
    }

    /// For recordings: waits until every socket has subscribers that keep up. A socket that outlasts
    /// `patience` is not waited for again until it has.
    pub(super) fn wait_for_subscribers(&self, patience: Duration) {
        for sink in &self.sinks {
            if let Channel::Socket(socket, awaited) = &sink.channel {
                let was_awaited = awaited.load(Relaxed);
                let ready = socket.wait_until_ready(if was_awaited { patience } else { Duration::ZERO });
                awaited.store(ready, Relaxed);
                if was_awaited && !ready {
                    log::warn!("nobody is reading {}; `--output -` prints the events", sink.output.name);
                }
            }
        }
    }

    /// Whether events go to files and pipes alone.
    pub(super) fn has_only_lines(&self) -> bool {
        self.lines().count() == self.sinks.len()
    }

    fn lines(&self) -> impl Iterator<Item = &LineQueue> {
        self.sinks.iter().filter_map(|sink| match &sink.channel {
            Channel::Lines(lines) => Some(lines),
            Channel::Socket(..) => None,
        })
    }

    /// From now on a stalled sink holds nothing up.
    pub(super) fn hurry(&self) {
        self.lines().for_each(LineQueue::hurry);
    }

    /// Ends every `start` that is still open, and sends nothing after that.
    pub(super) fn close(&self) {
        self.hurry();
        let state = &mut *lock(&self.state);
        for (stream, event) in state.open_events.owed() {
            // The sinks that still work have had it.
            let _ = self.event(state, &stream, &event);
        }
        self.flush(state);
        state.closed = true;
        self.lines().for_each(LineQueue::close);
    }
}
