//! A socket's counters, and its log lines, of which no peer can cause many.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, io};

use log::Level;

use super::guard::Role;
use super::{Endpoint, LogLimiter, MAX_MESSAGE_BYTES, Protocol};

/// A socket logs at most this many lines of one level in [`LOG_PERIOD`].
const LOG_LINES: u32 = 4;
const LOG_PERIOD: Duration = Duration::from_secs(60);

/// What has happened on a socket. Any thread may read it.
#[derive(Debug)]
pub struct Stats {
    endpoint: Endpoint,
    /// "publisher", "subscriber" or "broker".
    peer: &'static str,
    peers: AtomicU64,
    connections: AtomicU64,
    oversized: AtomicU64,
    faults: AtomicU64,
    dropped: AtomicU64,
    notes: Mutex<Notes>,
    limiter: LogLimiter,
}

#[derive(Debug, Default)]
struct Notes {
    last_fault: Option<String>,
    last_error: Option<io::ErrorKind>,
}

impl Stats {
    pub(super) fn new(endpoint: &Endpoint, role: Role) -> Arc<Self> {
        Arc::new(Self {
            endpoint: endpoint.unbound(),
            peer: if endpoint.protocol() == Protocol::Mqtt { "broker" } else { role.other().noun() },
            peers: 0.into(),
            connections: 0.into(),
            oversized: 0.into(),
            faults: 0.into(),
            dropped: 0.into(),
            notes: Mutex::default(),
            limiter: LogLimiter::new(LOG_LINES, LOG_PERIOD),
        })
    }

    /// The connections that are open now.
    pub fn peers(&self) -> u64 {
        self.peers.load(Relaxed)
    }

    /// The connections ever opened.
    pub fn connections(&self) -> u64 {
        self.connections.load(Relaxed)
    }

    /// The messages skipped for their size or number of parts.
    pub fn oversized(&self) -> u64 {
        self.oversized.load(Relaxed)
    }

    /// The peers hung up on.
    pub fn faults(&self) -> u64 {
        self.faults.load(Relaxed)
    }

    /// The messages not published because the publishing thread had fallen behind, or could not send them.
    pub fn dropped(&self) -> u64 {
        self.dropped.load(Relaxed)
    }

    /// Why the last peer was hung up on.
    pub fn last_fault(&self) -> Option<String> {
        self.notes().last_fault.clone()
    }

    /// Counts a connection as open until the result is dropped.
    pub(super) fn connected(&self) -> Presence<'_> {
        self.connections.fetch_add(1, Relaxed);
        if self.peers.fetch_add(1, Relaxed) == 0 {
            self.log(Level::Info, format_args!("a {} is connected", self.peer));
        }
        Presence(self)
    }

    pub(super) fn fault(&self, fault: &dyn fmt::Display) {
        self.notes().last_fault = Some(fault.to_string());
        self.faults.fetch_add(1, Relaxed);
        self.log(Level::Warn, format_args!("hung up on a peer: {fault}"));
    }

    pub(super) fn skipped(&self, messages: u64) {
        if messages > 0 {
            self.oversized.fetch_add(messages, Relaxed);
            self.log(
                Level::Warn,
                format_args!("skipped a message over {MAX_MESSAGE_BYTES} bytes or 16 parts"),
            );
        }
    }

    pub(super) fn unsent(&self, why: &dyn fmt::Display) {
        self.dropped.fetch_add(1, Relaxed);
        self.log(Level::Warn, format_args!("dropped a message: {why}"));
    }

    /// Logs why there is no connection, unless the reason is the same as last time.
    pub(super) fn unreachable(&self, error: &io::Error) {
        if self.notes().last_error.replace(error.kind()) == Some(error.kind()) {
            return;
        }
        match error.kind() {
            io::ErrorKind::ConnectionRefused | io::ErrorKind::NotFound => {
                self.log(Level::Info, format_args!("waiting for a {}", self.peer));
            }
            io::ErrorKind::UnexpectedEof => self.log(Level::Info, format_args!("{error}")),
            _ => self.log(Level::Warn, format_args!("no connection, still trying: {error}")),
        }
    }

    /// Notes that a connection that we want has ended.
    pub(super) fn lost(&self) {
        self.log(Level::Info, format_args!("the {} has gone", self.peer));
    }

    fn log(&self, level: Level, text: fmt::Arguments<'_>) {
        if let Some(withheld) = self.limiter.admit(level.as_str(), Instant::now()) {
            log::log!(level, "{}: {text}{withheld}", self.endpoint);
        }
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One open connection.
pub(super) struct Presence<'a>(&'a Stats);

impl Drop for Presence<'_> {
    fn drop(&mut self) {
        self.0.peers.fetch_sub(1, Relaxed);
    }
}
