//! What passes between a [`Publisher`](super::Publisher) and its thread, whatever the protocol.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::mpsc;

/// What a queued message costs beside its bytes.
pub(super) const MESSAGE_OVERHEAD: usize = 256;

#[derive(Debug)]
pub(super) enum Job {
    Send { topic: Bytes, payload: Bytes },
    Close { linger: Duration },
}

impl Job {
    pub(super) fn cost(&self) -> usize {
        match self {
            Self::Send { topic, payload } => topic.len() + payload.len() + MESSAGE_OVERHEAD,
            Self::Close { .. } => 0,
        }
    }
}

/// How busy the publishing thread is.
#[derive(Debug, Default)]
pub(super) struct Load {
    /// The cost of the messages that it has not yet taken, which bounds their channel.
    pub queued: AtomicUsize,
    /// The bytes that subscribers have not yet taken.
    pub backlog: AtomicUsize,
    /// The peers that are sent messages.
    pub subscribers: AtomicUsize,
}

/// The thread's end of the channel.
pub(super) struct Jobs {
    pub channel: mpsc::UnboundedReceiver<Job>,
    pub load: Arc<Load>,
}

impl Jobs {
    /// The next job. Cancelling it loses nothing.
    pub(super) async fn next(&mut self) -> Job {
        let job = self.channel.recv().await.unwrap_or(Job::Close { linger: Duration::ZERO });
        self.load.queued.fetch_sub(job.cost(), SeqCst);
        job
    }

    /// Throws messages away until told to close.
    pub(super) async fn discard(&mut self) {
        while let Job::Send { .. } = self.next().await {}
    }
}

/// One connection's part of a total, which is taken back when it ends.
pub(super) struct Share<'a> {
    total: &'a AtomicUsize,
    own: usize,
}

impl<'a> Share<'a> {
    pub(super) fn new(total: &'a AtomicUsize, own: usize) -> Self {
        total.fetch_add(own, SeqCst);
        Self { total, own }
    }

    pub(super) fn set(&mut self, own: usize) {
        self.total.fetch_add(own.wrapping_sub(self.own), SeqCst);
        self.own = own;
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.set(0);
    }
}
