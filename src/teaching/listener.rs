//! Frames from an endpoint, for the commands that save them.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::TeachError;
use crate::formats::{DecodeError, Decoder, Message, ReadOptions, topic};
use crate::transport::{ArrivalClock, Endpoint, Subscriber, is_wanted};

/// A socket, and the decoder of its messages.
pub struct Listener {
    subscriber: Subscriber,
    topics: Vec<String>,
    decoder: Decoder,
    clock: ArrivalClock,
}

impl Listener {
    /// Takes exactly these topics, or all if none is named.
    pub fn open(source: &Endpoint, topics: &[String], options: &ReadOptions) -> Result<Self, TeachError> {
        Ok(Self {
            decoder: Decoder::new(options)?,
            subscriber: Subscriber::open(source, &topics.iter().map(String::as_str).collect_vec())?,
            topics: topics.to_vec(),
            clock: ArrivalClock::start(),
        })
    }

    /// The next message. `None` if none comes so soon, or if it is not a frame that was asked for.
    pub fn recv(&mut self, timeout: Duration) -> Option<Result<Message, DecodeError>> {
        let message = self.subscriber.recv(timeout).filter(|it| is_wanted(&self.topics, topic(&it.parts)))?;
        self.decoder.decode(&message.parts, self.clock.at(Instant::now())).transpose()
    }

    /// How many messages were too large to be received.
    pub fn oversized(&self) -> u64 {
        self.subscriber.stats().oversized()
    }
}
