//! Recordings: as fast as they go, on all cores, with nothing dropped.
//!
//! Files are worked on side by side, but their events leave in the order in which the files were
//! given, so that the output is the same every time. For the live page they are instead played one
//! after another, at their own pace.

use super::shared::Shared;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased};

use super::config::Place;
use super::feed::Feed;
use super::status::ModelStatus;
use super::stream::Stream;
use super::{Error, TICK, lock};
use crate::formats::{Message, ReadError, Recording};
use crate::recognizer::{EndReason, Event};

/// The frames, or the events, that pass between threads at once.
const BATCH: usize = 64;
/// The batches of events that one file may be ahead of the output.
const BATCHES_AHEAD: usize = 256;
/// The most lines in one recording's summary.
const SUMMARY_LINES: usize = 32;
/// How long the first event waits for a subscriber. ZeroMQ tries to connect every tenth of a second.
const FIRST_SUBSCRIBER: Duration = Duration::from_secs(1);
/// How long later events wait for a slow one.
const SLOW_SUBSCRIBER: Duration = Duration::from_secs(2);

/// How long recordings that are played for the page wait for it to be opened.
const FIRST_VIEWER: Duration = Duration::from_secs(10);

type Batch = Vec<(Arc<str>, Event)>;
type Item = Result<Message, ReadError>;

/// Whether this is standard input or a pipe, whose next frame may be long in coming.
pub(super) fn is_pipe(path: &Path) -> bool {
    path == "-" || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Plays every recording, also after one has failed.
pub(super) fn play_all(feeds: &[Arc<Feed>], shared: &Shared) -> Result<(), Error> {
    let model = shared.status.model_status();
    let threads = if shared.paced { 1 } else { shared.threads };
    let wait_while = |goes_on: &dyn Fn() -> bool| {
        while shared.paced && goes_on() && !shared.is_halted() {
            std::thread::sleep(TICK);
        }
    };
    wait_while(&|| !shared.status.has_viewer() && shared.status.started.elapsed() < FIRST_VIEWER);
    let read_ahead = 2 * feeds.len() <= shared.threads;
    let (queue, in_order) = bounded::<Receiver<Batch>>(4 * shared.threads);
    let (waiting, failures) = (Mutex::new(feeds.iter().enumerate()), Mutex::new(BTreeMap::new()));
    let next = |queue: &Sender<_>| {
        // The lock keeps the queue in the order of the files.
        let mut waiting = lock(&waiting);
        let (job, (sender, receiver)) =
            (waiting.next().filter(|_| !shared.is_halted())?, bounded(BATCHES_AHEAD));
        queue.send(receiver).ok().map(|()| (job, sender))
    };
    std::thread::scope(|scope| {
        for queue in std::iter::repeat_n(queue, threads.min(feeds.len())) {
            let (next, model, failures) = (&next, &model, &failures);
            scope.spawn(move || {
                while let Some(((place, feed), out)) = next(&queue) {
                    if let Err(error) = Player::new(feed, model.clone(), out, shared).play(read_ahead) {
                        lock(failures).insert(place, error);
                    }
                }
            });
        }
        shared.outlet.wait_for_subscribers(FIRST_SUBSCRIBER);
        in_order.into_iter().flatten().try_for_each(|batch| {
            if !shared.is_halted() {
                shared.outlet.wait_for_subscribers(SLOW_SUBSCRIBER);
            }
            shared.outlet.send_all(batch)
        })
    })?;
    let mut failures = std::mem::take(&mut *lock(&failures));
    let last = failures.pop_last();
    failures.values().for_each(|error| log::error!("{error}"));
    last.map_or(Ok(()), |(_, error)| Err(error))?;
    wait_while(&|| shared.status.has_viewer());
    Ok(())
}

/// One recording being played.
struct Player<'a> {
    feed: &'a Arc<Feed>,
    path: &'a Path,
    piped: bool,
    shared: &'a Shared,
    model: ModelStatus,
    /// Each stream, and the number of its latest frame.
    streams: BTreeMap<Arc<str>, (Stream, u64)>,
    next_tick: Instant,
    events: Vec<Event>,
    batch: Batch,
    out: Sender<Batch>,
    /// Frames with somebody in them that were taken.
    used: u64,
    /// Lines and frames that were not, and the reason for the first.
    unused: (u64, Option<String>),
    /// A line for each trouble of the streams that have ended, and whether it is a fault.
    summary: Vec<(String, bool)>,
}

impl<'a> Player<'a> {
    fn new(feed: &'a Arc<Feed>, model: ModelStatus, out: Sender<Batch>, shared: &'a Shared) -> Self {
        let Place::File(path) = &feed.input.place else { unreachable!("a socket is no recording") };
        Self {
            feed,
            path,
            piped: is_pipe(path),
            shared,
            model,
            streams: BTreeMap::new(),
            next_tick: Instant::now() + TICK,
            events: Vec::new(),
            batch: Batch::new(),
            out,
            used: 0,
            unused: (0, None),
            summary: Vec::new(),
        }
    }

    fn play(mut self, read_ahead: bool) -> Result<(), Error> {
        let read = if self.piped || read_ahead { self.read_beside() } else { self.read() };
        for (name, (stream, _)) in std::mem::take(&mut self.streams) {
            self.close(&name, stream, EndReason::Stopped);
        }
        self.pass_on();
        self.feed.status.note_end();
        read?;
        let (recording, (unused, why)) = (self.feed.input.name.to_string(), self.unused);
        match why {
            Some(why) if unused > 10 * self.used => {
                let fault = self.summary.into_iter().find_map(|(line, fault)| fault.then_some(line));
                return Err(Error::Unusable { recording, why: fault.unwrap_or(why) });
            }
            Some(why) => log::warn!(
                "{recording}: {unused} of {} frames not used; the first: {why}",
                self.feed.status.messages.get()
            ),
            None => {}
        }
        self.summary.iter().for_each(|(line, _)| log::warn!("{recording}: {line}"));
        Ok(())
    }

    fn close(&mut self, name: &Arc<str>, mut stream: Stream, reason: EndReason) {
        let room = SUMMARY_LINES - self.summary.len();
        self.summary.extend(stream.summary().take(room).map(|(trouble, share)| {
            let line = if *name == self.feed.input.name {
                trouble.to_string()
            } else {
                trouble.about("stream", name)
            };
            let line = if share < 0.9 { format!("{line} ({:.0}% of the time)", 100.0 * share) } else { line };
            (line, trouble.is_fault())
        }));
        stream.close(reason, &mut self.events);
        self.collect(name);
    }

    fn read(&mut self) -> Result<(), Error> {
        let shared = self.shared;
        let recording = Recording::open(self.path, &self.feed.input.reading)?;
        recording.take_while(|_| !shared.is_halted()).try_for_each(|item| self.take(item))
    }

    /// Decodes on another thread, which is left behind if it is blocked when the daemon halts.
    fn read_beside(&mut self) -> Result<(), Error> {
        let (sender, batches) = bounded::<Vec<Item>>(8);
        let (feed, path, size) =
            (self.feed.clone(), self.path.to_owned(), if self.piped { 1 } else { BATCH });
        let reader = std::thread::Builder::new().name("read".into()).spawn(move || {
            let mut recording = Recording::open(&path, &feed.input.reading)?.fuse();
            let mut batch =
                || Some(recording.by_ref().take(size).collect::<Vec<_>>()).filter(|batch| !batch.is_empty());
            while batch().is_some_and(|batch| sender.send(batch).is_ok()) {}
            Ok(())
        });
        let reader = reader.map_err(Error::Spawn)?;
        loop {
            select_biased! {
                recv(self.shared.halt) -> _ => return Ok(()),
                recv(batches) -> batch => match batch {
                    Ok(batch) => batch.into_iter().try_for_each(|item| self.take(item))?,
                    Err(_) => return reader.join().unwrap_or_else(|_| Err(Error::Died("read".into()))),
                },
                default(TICK) => self.tick(Instant::now()),
            }
        }
    }

    fn take(&mut self, item: Item) -> Result<(), Error> {
        let (feed, shared) = (self.feed, self.shared);
        feed.status.messages.add(1);
        match item {
            Ok(message) if feed.input.wants(message.stream.as_deref().map(str::as_bytes)) => {
                self.recognise(message)
            }
            Ok(_) => feed.status.ignored.add(1),
            Err(error) if error.is_fatal() => return Err(error.into()),
            Err(error) => {
                feed.status.bad.add(1);
                self.unused.0 += 1;
                self.unused.1.get_or_insert_with(|| error.to_string());
                if self.piped {
                    feed.complain("bad line", format_args!("{error}"));
                }
            }
        }
        if self.piped || shared.paced || self.batch.len() >= BATCH || shared.is_halted() {
            self.pass_on();
        }
        Ok(())
    }

    fn recognise(&mut self, Message { stream: name, mut frame, timed }: Message) {
        let (feed, shared, now) = (self.feed, self.shared, Instant::now());
        let name = feed.input.stream(name);
        if self.streams.len() >= shared.limits.streams && !self.streams.contains_key(&name) {
            self.lose_stalest();
        }
        let new = || {
            let mut stream = Stream::new(name.clone(), feed, &self.model, now, shared);
            stream.wake(now);
            (stream, 0)
        };
        let (stream, latest) = self.streams.entry(name.clone()).or_insert_with(new);
        *latest = feed.status.messages.get();
        stream.date(&mut frame, timed || !self.piped || feed.input.reading.fps.is_some());
        let peopled = !frame.people.is_empty();
        match stream.take(frame, now, shared.pace, shared, &mut self.events) {
            None => self.used += u64::from(peopled),
            Some(refusal) => {
                self.unused.0 += 1;
                self.unused.1.get_or_insert_with(|| refusal.to_string());
            }
        }
        if shared.paced {
            // It only ever times out or disconnects.
            let _ = shared.halt.recv_deadline(stream.due());
        }
        self.collect(&name);
        if now >= self.next_tick {
            self.tick(now);
        }
    }

    /// Makes room for another stream, as the wall clock would have done live.
    fn lose_stalest(&mut self) {
        let stalest =
            self.streams.iter().min_by_key(|(_, (_, latest))| *latest).map(|(name, _)| name.clone());
        if let Some((name, (stream, _))) = stalest.and_then(|name| self.streams.remove_entry(&name)) {
            self.close(&name, stream, EndReason::Lost);
        }
    }

    /// Keeps the views up. A pipe, which may never end, also takes up a changed model.
    fn tick(&mut self, now: Instant) {
        self.next_tick = now + TICK;
        if self.piped {
            self.model = self.shared.status.model_status();
        }
        for (name, (stream, _)) in &mut self.streams {
            stream.follow(&self.model, &mut self.events);
            self.batch.extend(self.events.drain(..).map(|event| (name.clone(), event)));
            if self.piped {
                stream.wait(now);
                stream.announce(now);
            }
            stream.show(now, self.shared);
        }
        self.pass_on();
    }

    fn collect(&mut self, stream: &Arc<str>) {
        self.batch.extend(self.events.drain(..).map(|event| (stream.clone(), event)));
    }

    fn pass_on(&mut self) {
        if !self.batch.is_empty() {
            // If nobody receives, the outlet has failed, and says so itself.
            let _ = self.out.send(std::mem::take(&mut self.batch));
        }
    }
}
