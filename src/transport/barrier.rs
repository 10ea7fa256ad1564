//! Tells when messages have come out of the crate's queues, which it does not let us see.
//!
//! The crate keeps the order of messages. So each guard subscribes to a private topic, and a numbered
//! marker is published on it: once a guard has the marker, it has everything that was published before.
//! No peer is sent a marker.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, PoisonError};

use tokio::sync::watch;
use zeromq::ZmqMessage;

/// One publisher's markers.
pub(super) struct Barrier {
    /// Random, so that no message is taken for a marker.
    topic: [u8; 16],
    number: AtomicU64,
    /// The last marker that each guard has had.
    guards: Mutex<Vec<watch::Receiver<u64>>>,
}

impl Barrier {
    pub(super) fn new() -> Self {
        let random = || u128::from(RandomState::new().hash_one(0));
        Self { topic: (random() << 64 | random()).to_be_bytes(), number: 0.into(), guards: Mutex::default() }
    }

    pub(super) fn topic(&self) -> &[u8] {
        &self.topic
    }

    /// The present marker.
    pub(super) fn marker(&self) -> ZmqMessage {
        [&self.topic[..], &self.number.load(SeqCst).to_be_bytes()].concat().into()
    }

    /// The number of a message that is a marker.
    pub(super) fn read(&self, message: &[u8]) -> Option<u64> {
        Some(u64::from_be_bytes(message.strip_prefix(&self.topic)?.try_into().ok()?))
    }

    /// Counts in a guard that has had a marker, and so will have every later one, until the result is dropped.
    pub(super) fn join(&self, had: u64) -> watch::Sender<u64> {
        let (sender, receiver) = watch::channel(had);
        let mut guards = self.guards.lock().unwrap_or_else(PoisonError::into_inner);
        guards.retain(|guard| guard.has_changed().is_ok());
        guards.push(receiver);
        sender
    }

    /// Moves on to the next marker. The result ends when that has been published and every guard has it.
    pub(super) fn advance(&self) -> impl Future<Output = ()> + use<> {
        let guards = self.guards.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let number = self.number.fetch_add(1, SeqCst) + 1;
        async move {
            for mut guard in guards {
                // A guard that has gone waits for nothing.
                let _ = guard.wait_for(|&had| had >= number).await;
            }
        }
    }
}
