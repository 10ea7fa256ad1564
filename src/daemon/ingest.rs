//! One live input: messages from its socket, decoded, to the recogniser thread of their stream.
//!
//! Receiving is much cheaper than decoding. So the socket is kept empty, and messages wait here, where
//! their wait is known and old ones can be dropped, rather than unseen at the publisher.

use super::shared::Shared;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{SendTimeoutError, Sender};

use super::TICK;
use super::backlog::{Backlog, Turn};
use super::feed::{DROPPED, Feed};
use crate::formats::{Decoder, topic};
use crate::skeleton::Frame;
use crate::transport::{ArrivalClock, Message, Subscriber};

/// How soon a request to stop is noticed.
const POLL: Duration = Duration::from_millis(100);
/// After so many messages at most, their frames are passed on and the socket is emptied. Doing either
/// after each would cost a system call each. No frame waits for one that has not yet come.
const BATCH: usize = 16;
/// The most messages taken from the socket between two rounds of decoding.
const EMPTY_AT_ONCE: usize = 512;
/// The memory of the messages that wait to be decoded.
const BACKLOG_BYTES: usize = 16 << 20;
/// A message is a slice of the socket's buffer, and keeps all of it alive. Past this backlog it is copied out.
const SHARED_BYTES: usize = 16 << 10;
/// What a waiting message costs beside its bytes.
const MESSAGE_OVERHEAD: usize = 256;

/// A message on its way to a recogniser thread.
pub(super) struct Arrival {
    pub feed: Arc<Feed>,
    pub stream: Arc<str>,
    /// The frame and whether it brought its own time, or why the message could not be decoded.
    pub frame: Result<(Frame, bool), String>,
    pub arrived: Instant,
}

/// The thread that a stream belongs to. Names that count up, such as `cam0` and `cam1`, are dealt out in turn.
fn thread_of(stream: &str, threads: usize) -> usize {
    let hash =
        stream.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(1_000_003).wrapping_add(byte.into()));
    hash as usize % threads
}

pub(super) struct Ingest<'a> {
    feed: &'a Arc<Feed>,
    workers: &'a [Sender<Vec<Arrival>>],
    /// For each of those, the frames that it has not yet been sent.
    decoded: Vec<Vec<Arrival>>,
    shared: &'a Shared,
    decoder: Decoder,
    /// Messages by the checksum of their topic.
    backlog: Backlog<u32, Message>,
    clock: ArrivalClock,
}

impl<'a> Ingest<'a> {
    pub(super) fn new(feed: &'a Arc<Feed>, workers: &'a [Sender<Vec<Arrival>>], shared: &'a Shared) -> Self {
        Self {
            feed,
            workers,
            decoded: workers.iter().map(|_| Vec::new()).collect(),
            shared,
            decoder: Decoder::new(&feed.input.reading).expect("the configuration has been checked"),
            backlog: Backlog::new(Duration::from_secs_f64(shared.limits.burst), BACKLOG_BYTES),
            clock: ArrivalClock::start(),
        }
    }

    /// Runs until the daemon halts, and what it has received is passed on.
    pub(super) fn run(mut self, mut socket: Subscriber) {
        let (mut turns, mut next_tidy) = (0_usize, Instant::now());
        while !(self.shared.is_halted() && self.backlog.is_empty()) {
            if self.backlog.is_empty() {
                socket.recv(POLL).into_iter().for_each(|message| self.admit(message));
                std::iter::from_fn(|| socket.recv_buffered()).for_each(|message| self.admit(message));
            }
            let now = Instant::now();
            let Some(turn) = self.backlog.pop(now) else { continue };
            self.serve(turn);
            turns += 1;
            let is_due = turns.is_multiple_of(BATCH);
            if is_due || self.backlog.is_empty() {
                self.pass_on();
            }
            if is_due && !self.shared.is_halted() {
                std::iter::from_fn(|| socket.recv(Duration::ZERO))
                    .take(EMPTY_AT_ONCE)
                    .for_each(|it| self.admit(it));
                if now >= next_tidy {
                    self.backlog.tidy(now);
                    next_tidy = now + TICK;
                }
            }
        }
    }

    fn admit(&mut self, mut message: Message) {
        let Feed { input, status, .. } = &**self.feed;
        status.messages.add(1);
        let topic = topic(&message.parts);
        // ZeroMQ matches the start of a topic, so that `cam1` lets in `cam10`.
        if !input.wants(topic) {
            return status.ignored.add(1);
        }
        let key = topic.map_or(0, crc32fast::hash);
        let bytes = MESSAGE_OVERHEAD + message.parts.iter().map(|part| part.len()).sum::<usize>();
        if self.backlog.bytes() > SHARED_BYTES {
            message.parts.iter_mut().for_each(|part| *part = bytes::Bytes::copy_from_slice(part));
        }
        self.backlog.push(key, message, Instant::now(), bytes);
    }

    fn serve(&mut self, Turn { frame: message, arrived, dropped, .. }: Turn<u32, Message>) {
        let feed = self.feed;
        if dropped > 0 {
            self.shared.status.counters.shed_frames.add(dropped);
            feed.complain(DROPPED, format_args!("overloaded: dropping old frames before decoding"));
        }
        let (named, frame) = match self.decoder.decode(&message.parts, self.clock.at(arrived)) {
            Ok(Some(message)) => (message.stream, Ok((message.frame, message.timed))),
            Ok(None) => return feed.status.ignored.add(1),
            Err(error) => {
                feed.status.bad.add(1);
                feed.complain(error.kind(), format_args!("bad message: {error}"));
                let topic =
                    || str::from_utf8(topic(&message.parts)?).ok().filter(|it| !it.is_empty()).map(Arc::from);
                (self.decoder.stream().or_else(topic), Err(error.to_string()))
            }
        };
        let stream = feed.input.stream(named);
        self.decoded[thread_of(&stream, self.workers.len())].push(Arrival {
            feed: feed.clone(),
            stream,
            frame,
            arrived,
        });
    }

    fn pass_on(&mut self) {
        for (worker, decoded) in self.workers.iter().zip(&mut self.decoded).filter(|(_, own)| !own.is_empty())
        {
            let mut batch = std::mem::take(decoded);
            while let Err(SendTimeoutError::Timeout(unsent)) = worker.send_timeout(batch, POLL)
                && !self.shared.is_halted()
            {
                batch = unsent;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbered_streams_are_spread_evenly() {
        for threads in [2, 3, 4, 8] {
            let mut loads = vec![0_usize; threads];
            (0..500).for_each(|number| loads[super::thread_of(&format!("cam{number}"), threads)] += 1);
            assert!(loads.iter().all(|load| load.abs_diff(500 / threads) <= 6), "{loads:?}");
        }
    }
}
