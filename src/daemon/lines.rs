//! Events as JSON Lines, on their way to a thread that writes them.
//!
//! No line is ever dropped. A reader that stalls first fills a buffer, and then holds up the
//! pipeline, whose heartbeats stop.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::event_log::EventLog;

/// The bytes that may wait for the writer, beside those that it is writing.
const CAPACITY: usize = 4 << 20;
/// How long the pipeline is held up before that is reported.
const PATIENCE: Duration = Duration::from_secs(1);
/// How often a pipeline that is held up looks for room.
const POLL: Duration = Duration::from_millis(2);

/// The pipeline's end.
pub(super) struct LineQueue {
    /// Whole lines, or `None` after the last. It is bounded by `queued`.
    channel: Sender<Option<Vec<u8>>>,
    queued: Arc<AtomicUsize>,
    /// The daemon is stopping: the few lines still to come do not wait for room.
    hurried: AtomicBool,
}

/// The writer's end.
pub(super) struct Writer {
    channel: Receiver<Option<Vec<u8>>>,
    queued: Arc<AtomicUsize>,
}

pub(super) fn channel() -> (LineQueue, Writer) {
    let ((sender, receiver), queued) = (unbounded(), Arc::<AtomicUsize>::default());
    (
        LineQueue { channel: sender, queued: queued.clone(), hurried: false.into() },
        Writer { channel: receiver, queued },
    )
}

impl LineQueue {
    /// Queues whole lines. It waits for room, and calls `stalled` if that takes long.
    pub(super) fn push(&self, lines: &[u8], stalled: impl FnOnce()) {
        let (mut began, mut stalled) = (None, Some(stalled));
        // The channel of a writer that has gone is empty.
        while self.queued.load(Relaxed) >= CAPACITY && !self.channel.is_empty() && !self.hurried.load(Relaxed)
        {
            if let Some(stalled) =
                stalled.take_if(|_| began.get_or_insert_with(Instant::now).elapsed() > PATIENCE)
            {
                stalled();
            }
            std::thread::sleep(POLL);
        }
        self.queued.fetch_add(lines.len(), Relaxed);
        // A writer that has failed has told the supervisor.
        let _ = self.channel.send(Some(lines.to_vec()));
    }

    /// Lets [`Self::push`] go on without room.
    pub(super) fn hurry(&self) {
        self.hurried.store(true, Relaxed);
    }

    /// Lets the writer return once it has written everything.
    pub(super) fn close(&self) {
        let _ = self.channel.send(None);
    }
}

impl Writer {
    /// Writes lines as they come, until the other end closes. A reader that has gone away is no error.
    pub(super) fn write_to(self, mut log: EventLog) -> io::Result<()> {
        let mut is_open = true;
        while is_open && let Ok(Some(mut batch)) = self.channel.recv() {
            for more in self.channel.try_iter().take(self.channel.len()) {
                is_open &= more.is_some();
                batch.extend(more.unwrap_or_default());
            }
            self.queued.fetch_sub(batch.len(), Relaxed);
            match log.write(&batch) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
                written => written?,
            }
        }
        Ok(())
    }
}
