//! Events as JSON Lines, to a file or to standard output, on a thread of their own.
//!
//! No line is ever dropped. A reader that stalls first fills a buffer, and then holds up the
//! pipeline, whose heartbeats stop.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::lock;

/// The bytes that may wait for the writer, beside those that it is writing.
const CAPACITY: usize = 4 << 20;
/// How long the pipeline is held up before that is reported.
const PATIENCE: Duration = Duration::from_secs(1);

/// Opens a file for appending. A last line that a crash cut short is ended, so that it spoils no other.
pub(super) fn append_to(path: &Path) -> io::Result<File> {
    let mut file = File::options().append(true).create(true).open(path)?;
    let last_byte = || {
        let (mut reader, mut byte) = (File::open(path)?, [0]);
        reader.seek(SeekFrom::End(-1))?;
        reader.read_exact(&mut byte).map(|()| byte[0])
    };
    if file.metadata()?.is_file() && last_byte().is_ok_and(|byte| byte != b'\n') {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

#[derive(Default)]
struct State {
    bytes: Vec<u8>,
    /// The daemon is stopping: the few lines still to come do not wait for room.
    hurried: bool,
    /// No more lines will come, or none can be written.
    closed: bool,
}

/// The lines between the pipeline and one writer.
#[derive(Default)]
pub(super) struct Lines {
    state: Mutex<State>,
    filled: Condvar,
    emptied: Condvar,
}

impl Lines {
    /// Queues whole lines. It waits for room, and calls `stalled` if that takes long.
    pub(super) fn push(&self, lines: &[u8], stalled: impl FnOnce()) {
        let full = |state: &mut State| state.bytes.len() >= CAPACITY && !state.hurried && !state.closed;
        let waited = self.emptied.wait_timeout_while(lock(&self.state), PATIENCE, full);
        let (mut state, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            stalled();
            state = self.emptied.wait_while(state, full).unwrap_or_else(PoisonError::into_inner);
        }
        if !state.closed {
            let idle = state.bytes.is_empty();
            state.bytes.extend_from_slice(lines);
            drop(state);
            if idle {
                self.filled.notify_one();
            }
        }
    }

    /// Lets [`Self::push`] go on without room.
    pub(super) fn hurry(&self) {
        lock(&self.state).hurried = true;
        self.emptied.notify_all();
    }

    /// Lets the writer return once it has written everything.
    pub(super) fn close(&self) {
        lock(&self.state).closed = true;
        self.filled.notify_all();
        self.emptied.notify_all();
    }

    /// Writes lines as they come, until [`Self::close`]. A reader that has gone away is no error.
    pub(super) fn write_to(&self, mut sink: impl Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        loop {
            let waited =
                self.filled.wait_while(lock(&self.state), |state| state.bytes.is_empty() && !state.closed);
            std::mem::swap(&mut bytes, &mut waited.unwrap_or_else(PoisonError::into_inner).bytes);
            if bytes.is_empty() {
                return Ok(());
            }
            if bytes.len() >= CAPACITY {
                self.emptied.notify_all();
            }
            if let Err(error) = sink.write_all(&bytes).and_then(|()| sink.flush()) {
                self.close();
                return if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) };
            }
            bytes.clear();
        }
    }
}
