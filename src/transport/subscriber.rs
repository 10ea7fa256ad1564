//! The receiving socket.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::{self, AbortHandle, JoinSet};
use tokio::time::{Instant, sleep, timeout};
use zeromq::{Socket, SocketRecv, SubSocket};

use super::connection::{End, Peer, Turn};
use super::guard::Role;
use super::net::{self, Listener, MAX_PUBLISHERS, RETRY, Stream};
use super::{Endpoint, Error, Message, Protocol, Stats, websocket};

/// The most messages read ahead of the caller.
const READ_AHEAD: usize = 32;
/// A publisher that has been quiet this long is asked for a sign of life.
const PING_AFTER: Duration = Duration::from_millis(200);
/// After this long without one, a spare connection is tried beside the old one.
const SPARE_AFTER: Duration = Duration::from_millis(450);
/// The most connections to one publisher while it is silent.
const MAX_LINES: usize = 5;

/// A socket that receives. It waits for its publisher, and finds it again after any outage.
///
/// It has no thread of its own: it connects, reads and answers heartbeats inside [`recv`](Self::recv),
/// which should therefore be called again soon after it returns.
#[derive(Debug)]
pub struct Subscriber {
    /// Taken only to drop it.
    runtime: Option<Runtime>,
    messages: mpsc::Receiver<Message>,
    endpoint: Endpoint,
    stats: Arc<Stats>,
}

impl Subscriber {
    /// Subscribes to the messages that start with one of the prefixes, or to all if there is none.
    /// It listens if the endpoint has an `@`, and otherwise connects. It does not wait for a publisher.
    pub fn open(endpoint: &Endpoint, prefixes: &[&str]) -> Result<Self, Error> {
        endpoint.check_source()?;
        let runtime = super::runtime()?;
        let (listener, endpoint) = if endpoint.binds() {
            let _within = runtime.enter();
            let (listener, bound) = Listener::bind(endpoint)?;
            (Some(listener), bound)
        } else {
            endpoint.check_connectable()?;
            (None, endpoint.clone())
        };
        let stats = Stats::new(&endpoint, Role::Subscriber);
        let (sender, messages) = mpsc::channel(READ_AHEAD);
        let prefixes = if prefixes.is_empty() { &[""] } else { prefixes };
        let prefixes = prefixes.iter().map(|&prefix| prefix.to_owned()).collect();
        let inbox = |prefixes, sender| {
            let lines = Mutex::new(Dialled { tasks: Vec::new(), heard: Instant::now() });
            Arc::new(Inbox { prefixes, sender, stats: stats.clone(), lines })
        };
        match listener {
            Some(listener) if endpoint.protocol() == Protocol::WebSocket => {
                let server = websocket::Server { origins: endpoint.origins.clone(), stats: stats.clone() };
                runtime.spawn(server.receive(listener, prefixes, sender))
            }
            Some(listener) => runtime.spawn(inbox(prefixes, sender).listen(listener)),
            None => runtime.spawn(inbox(prefixes, sender).keep_connected(endpoint.clone())),
        };
        Ok(Self { runtime: Some(runtime), messages, endpoint, stats })
    }

    /// The next message, or `None` if none comes in that time. With a time of zero it never sleeps.
    ///
    /// # Panics
    /// If the socket's own tasks have panicked, so that a dead socket does not pass for a quiet one.
    pub fn recv(&mut self, wait: Duration) -> Option<Message> {
        if let Some(message) = self.recv_buffered() {
            return Some(message);
        }
        let next = self.runtime.as_ref()?.block_on(async {
            if wait.is_zero() {
                // A timer would sleep until its next millisecond.
                tokio::select! {
                    biased;
                    next = self.messages.recv() => Some(next),
                    () = poll_sockets() => None,
                }
            } else {
                timeout(wait, self.messages.recv()).await.ok()
            }
        });
        Some(next?.expect("the subscriber's tasks run as long as it exists"))
    }

    /// The next message, if it has already been read from the socket.
    pub fn recv_buffered(&mut self) -> Option<Message> {
        self.messages.try_recv().ok()
    }

    /// The endpoint, with the real port if it listens on port 0.
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Its counters.
    pub fn stats(&self) -> Arc<Stats> {
        self.stats.clone()
    }
}

impl Drop for Subscriber {
    fn drop(&mut self) {
        // Do not wait for a name server that does not answer.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Looks at the sockets without sleeping. A message that needs longer to come through is only left for the next call.
async fn poll_sockets() {
    // Each yield polls the sockets and runs the tasks that are ready: guard, link, crate, caller.
    for _ in 0..4 {
        task::yield_now().await;
    }
}

/// What the tasks of one subscriber share.
struct Inbox {
    prefixes: Vec<String>,
    sender: mpsc::Sender<Message>,
    stats: Arc<Stats>,
    lines: Mutex<Dialled>,
}

/// Our connections, made or in the making, to the one publisher that we dial. The oldest is first.
///
/// Silence may mean a quiet publisher, or one whose machine went down without closing. So spares are
/// dialled beside the old line, and the first to bring anything replaces all others. A quiet publisher
/// thus loses no message to a needless reconnection, and none comes twice.
struct Dialled {
    tasks: Vec<AbortHandle>,
    /// When a line last brought something, or was dialled.
    heard: Instant,
}

impl Inbox {
    async fn listen(self: Arc<Self>, listener: Listener) {
        let serve = |stream| {
            let inbox = self.clone();
            async move { inbox.serve(stream).await }
        };
        listener.serve(&mut JoinSet::new(), MAX_PUBLISHERS, &self.stats, serve).await;
    }

    async fn keep_connected(self: Arc<Self>, endpoint: Endpoint) {
        loop {
            self.dial_if_silent(&endpoint);
            sleep(RETRY).await;
        }
    }

    fn dial_if_silent(self: &Arc<Self>, endpoint: &Endpoint) {
        let mut lines = self.lines();
        lines.tasks.retain(|task| !task.is_finished());
        if !lines.tasks.is_empty() && lines.heard.elapsed() < SPARE_AFTER {
            return;
        }
        if lines.tasks.len() == MAX_LINES {
            lines.tasks.remove(1).abort();
        }
        let (inbox, endpoint) = (self.clone(), endpoint.clone());
        let task = tokio::spawn(async move {
            if let Some(stream) = net::dial(&endpoint, &inbox.stats).await {
                inbox.serve(stream).await;
            }
        });
        lines.tasks.push(task.abort_handle());
        lines.heard = Instant::now();
    }

    /// Notes that the calling task's line is alive, and closes any other that we dialled.
    fn heard(&self) -> Instant {
        let mut lines = self.lines();
        if lines.tasks.len() > 1 {
            lines.tasks.extract_if(.., |task| task.id() != task::id()).for_each(|task| task.abort());
        }
        lines.heard = Instant::now();
        lines.heard
    }

    fn lines(&self) -> MutexGuard<'_, Dialled> {
        self.lines.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn serve(&self, stream: Stream) {
        match Peer::greet(stream, Role::Subscriber).await {
            Ok(peer) => {
                let _presence = self.stats.connected();
                match self.receive(peer).await.unwrap_or_else(|end| end) {
                    End::Closed => self.stats.lost(),
                    end => end.report(&self.stats),
                }
            }
            Err(end) => end.report(&self.stats),
        }
    }

    /// Delivers a publisher's messages until it has gone and all are delivered.
    async fn receive(&self, peer: Peer) -> Result<End, End> {
        let broken = |error| End::Link(std::io::Error::other(error));
        // A socket for each connection, so that nothing of a peer outlives it.
        let mut socket = SubSocket::new();
        for prefix in &self.prefixes {
            socket.subscribe(prefix).await.map_err(broken)?;
        }
        let mut connection = peer.attach(&mut socket).await?;
        let mut heard = Instant::now();
        let mut ping = std::pin::pin!(sleep(PING_AFTER));
        loop {
            let Peer { guard, out, .. } = &mut connection.peer;
            self.stats.skipped(std::mem::take(&mut out.oversized));
            if ping.is_elapsed() {
                if heard.elapsed() >= PING_AFTER {
                    guard.ping(out);
                    heard = Instant::now();
                }
                ping.as_mut().reset(heard + PING_AFTER);
            }
            let awaited = out.messages > 0;
            if let Some(end) = connection.ended.take_if(|_| !awaited) {
                return Ok(end);
            }
            tokio::select! {
                biased;
                message = socket.recv(), if awaited => {
                    connection.peer.out.messages -= 1;
                    let message = Message { parts: message.map_err(broken)?.into_vec() };
                    self.sender.send(message).await.map_err(|_| End::Closed)?;
                    heard = self.heard();
                }
                turn = connection.turn(None) => {
                    if turn? == Turn::Heard && connection.ended.is_none() {
                        heard = self.heard();
                    }
                }
                () = &mut ping => {}
            }
        }
    }
}
