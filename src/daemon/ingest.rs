//! One live input: messages from its socket, decoded, to the recogniser thread of their stream.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{SendTimeoutError, Sender};

use super::feed::Feed;
use super::{Shared, unix_time};
use crate::formats::{Decoder, topic};
use crate::skeleton::Frame;
use crate::transport::Subscriber;

/// How soon a request to stop is noticed.
const POLL: Duration = Duration::from_millis(100);

/// A frame on its way to a recogniser thread.
pub(super) struct Arrival {
    pub feed: Arc<Feed>,
    pub stream: Arc<str>,
    pub frame: Frame,
    pub arrived: Instant,
}

/// The thread that a stream belongs to. Names that count up, such as `cam0` and `cam1`, are dealt out in turn.
fn thread_of(stream: &str, threads: usize) -> usize {
    let hash =
        stream.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(1_000_003).wrapping_add(byte.into()));
    hash as usize % threads
}

/// Runs until the daemon halts.
pub(super) fn ingest(mut socket: Subscriber, feed: &Arc<Feed>, workers: &[Sender<Arrival>], shared: &Shared) {
    let mut decoder = Decoder::new(&feed.input.reading).expect("the configuration has been checked");
    // Times of arrival look like Unix time, but never step when that is set.
    let (epoch, unix_epoch) = (Instant::now(), unix_time());
    while !shared.is_halted() {
        let Some(message) = socket.recv(POLL) else { continue };
        let arrived = Instant::now();
        feed.status.messages.add(1);
        // ZeroMQ matches the start of a topic, so that `cam1` lets in `cam10`.
        let decoded = if feed.input.topics.is_empty() || feed.input.wants(topic(&message.parts)) {
            decoder.decode(&message.parts, unix_epoch + (arrived - epoch).as_secs_f64())
        } else {
            Ok(None)
        };
        match decoded {
            Ok(Some(message)) => {
                let stream = feed.input.stream(message.stream);
                let worker = &workers[thread_of(&stream, workers.len())];
                let mut arrival = Arrival { feed: feed.clone(), stream, frame: message.frame, arrived };
                while let Err(SendTimeoutError::Timeout(unsent)) = worker.send_timeout(arrival, POLL)
                    && !shared.is_halted()
                {
                    arrival = unsent;
                }
            }
            Ok(None) => feed.status.ignored.add(1),
            Err(error) => {
                feed.status.bad.add(1);
                feed.complain(error.kind(), format_args!("bad message: {error}"));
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
