//! The sending socket.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::{Mutex, mpsc, watch};
use tokio::task::{JoinSet, yield_now};
use tokio::time::{sleep, timeout};
use zeromq::{PubSocket, Socket, SocketSend, ZmqMessage};

use super::barrier::Barrier;
use super::connection::{End, Peer, Turn};
use super::guard::Role;
use super::net::{self, Listener, RETRY, Stream};
use super::{Endpoint, Error, MAX_MESSAGE_BYTES, Stats};

/// The most subscribers at once.
const MAX_SUBSCRIBERS: usize = 64;
/// The most bytes that wait for the publishing thread.
const MAX_QUEUED_BYTES: usize = 16 << 20;
/// With fewer bytes than this on their way, the subscribers count as keeping up.
const READY_BYTES: usize = 256 << 10;
/// The most bytes handed to the crate before it must have passed them on.
const BATCH_BYTES: usize = 64 << 10;
/// What a queued message costs beside its bytes.
const MESSAGE_OVERHEAD: usize = 256;
/// How long a dropped publisher waits for its subscribers to read.
const LINGER: Duration = Duration::from_secs(1);

/// A PUB socket with a thread of its own. A subscriber that stops reading is hung up on, and delays nobody.
#[derive(Debug)]
pub struct Publisher {
    orders: mpsc::UnboundedSender<Order>,
    load: Arc<Load>,
    /// Gives whether all was delivered. Taken on closing.
    thread: Option<JoinHandle<bool>>,
    endpoint: Endpoint,
    stats: Arc<Stats>,
}

#[derive(Debug)]
enum Order {
    Send { message: ZmqMessage, cost: usize },
    Close { linger: Duration },
}

/// How busy the publishing thread is.
#[derive(Debug, Default)]
struct Load {
    /// The cost of the messages that it has not yet taken, which bounds their channel.
    queued: AtomicUsize,
    /// The bytes that subscribers have not yet taken.
    backlog: AtomicUsize,
    /// The peers that have subscribed to something.
    subscribers: AtomicUsize,
}

impl Publisher {
    /// Listens for subscribers, with or without an `@` on the endpoint.
    pub fn bind(endpoint: &Endpoint) -> Result<Self, Error> {
        let runtime = super::runtime()?;
        let (listener, bound) = {
            let _within = runtime.enter();
            Listener::bind(&endpoint.unbound())?
        };
        Self::start(runtime, Some(listener), bound)
    }

    /// Connects to a subscriber that listens, and again whenever it has been away.
    pub fn connect(endpoint: &Endpoint) -> Result<Self, Error> {
        endpoint.check_connectable()?;
        Self::start(super::runtime()?, None, endpoint.unbound())
    }

    fn start(
        runtime: tokio::runtime::Runtime,
        listener: Option<Listener>,
        endpoint: Endpoint,
    ) -> Result<Self, Error> {
        let (orders, received) = mpsc::unbounded_channel();
        let (load, stats) = (Arc::<Load>::default(), Stats::new(&endpoint, Role::Publisher));
        let outbox = {
            let _within = runtime.enter();
            let socket = Mutex::new(PubSocket::new());
            Outbox {
                socket,
                barrier: Barrier::new(),
                closing: watch::Sender::new(false),
                load: load.clone(),
                stats: stats.clone(),
            }
        };
        let task = runtime.spawn(Arc::new(outbox).run(received, listener, endpoint.clone()));
        let work = move || {
            let delivered = runtime.block_on(task).unwrap_or(false);
            runtime.shutdown_background();
            delivered
        };
        let thread = thread::Builder::new().name("publish".into()).spawn(work).map_err(Error::Start)?;
        Ok(Self { orders, load, thread: Some(thread), endpoint, stats })
    }

    /// Sends `[topic, payload]`, or the bare payload if the topic is empty. It never blocks: should the
    /// publishing thread fall far behind, the message is dropped and counted.
    pub fn send(&self, topic: impl Into<Bytes>, payload: impl Into<Bytes>) -> Result<(), Error> {
        let (topic, payload) = (topic.into(), payload.into());
        let size = topic.len() + payload.len();
        if size > MAX_MESSAGE_BYTES {
            return Err(Error::TooLarge(size));
        }
        if self.load.queued.load(SeqCst) > MAX_QUEUED_BYTES && !self.orders.is_closed() {
            self.stats.overflowed();
            return Ok(());
        }
        let mut message = ZmqMessage::from(payload);
        if !topic.is_empty() {
            message.push_front(topic);
        }
        let cost = size + MESSAGE_OVERHEAD;
        self.load.queued.fetch_add(cost, SeqCst);
        self.orders.send(Order::Send { message, cost }).map_err(|_| Error::Stopped)
    }

    /// Waits until somebody has subscribed and every subscriber keeps up, and says whether that came about.
    /// A sender that waits for this before each message loses none.
    pub fn wait_until_ready(&self, wait: Duration) -> bool {
        let start = Instant::now();
        loop {
            let heard = self.load.subscribers.load(SeqCst) > 0;
            if heard && self.load.queued.load(SeqCst) + self.load.backlog.load(SeqCst) < READY_BYTES {
                return true;
            }
            let Some(left) = wait.checked_sub(start.elapsed()) else { return false };
            thread::sleep(left.min(Duration::from_millis(if heard { 1 } else { 10 })));
        }
    }

    /// The endpoint, with the real port if it listens on port 0.
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Its counters.
    pub fn stats(&self) -> Arc<Stats> {
        self.stats.clone()
    }

    /// Sends what is queued and closes, and says whether every subscriber took it within `linger`.
    /// Dropping a publisher does the same, and allows a second.
    pub fn close(mut self, linger: Duration) -> bool {
        self.stop(linger)
    }

    fn stop(&mut self, linger: Duration) -> bool {
        let Some(thread) = self.thread.take() else { return true };
        let asked = self.orders.send(Order::Close { linger }).is_ok();
        thread.join().unwrap_or(false) && asked
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        self.stop(LINGER);
    }
}

/// What the tasks of one publisher share.
struct Outbox {
    socket: Mutex<PubSocket>,
    barrier: Barrier,
    closing: watch::Sender<bool>,
    load: Arc<Load>,
    stats: Arc<Stats>,
}

impl Outbox {
    async fn run(
        self: Arc<Self>,
        orders: mpsc::UnboundedReceiver<Order>,
        listener: Option<Listener>,
        endpoint: Endpoint,
    ) -> bool {
        let (outbox, mut closing) = (self.clone(), self.closing.subscribe());
        let peers = tokio::spawn(async move {
            let mut peers = JoinSet::new();
            tokio::select! {
                () = outbox.find_peers(&mut peers, listener, &endpoint) => {}
                _ = closing.changed() => {}
            }
            peers.join_all().await;
        });
        let Some(linger) = self.publish(orders).await else { return false };
        self.flush().await;
        self.closing.send_replace(true);
        timeout(linger, peers).await.is_ok_and(|joined| joined.is_ok())
    }

    async fn find_peers(
        self: &Arc<Self>,
        peers: &mut JoinSet<()>,
        listener: Option<Listener>,
        to: &Endpoint,
    ) {
        let serve = |stream| self.clone().serve(stream);
        if let Some(listener) = listener {
            return listener.serve(peers, MAX_SUBSCRIBERS, &self.stats, serve).await;
        }
        loop {
            if let Some(stream) = net::dial(to, &self.stats).await {
                peers.spawn(serve(stream));
                peers.join_next().await;
            }
            sleep(RETRY).await;
        }
    }

    /// Hands messages to the crate until told to close, and gives the time to linger.
    async fn publish(&self, mut orders: mpsc::UnboundedReceiver<Order>) -> Option<Duration> {
        let mut batch = 0;
        loop {
            match orders.recv().await? {
                Order::Close { linger } => return Some(linger),
                Order::Send { message, cost } => {
                    self.socket.lock().await.send(message).await.ok()?;
                    batch += cost;
                    if batch > BATCH_BYTES {
                        self.flush().await;
                        batch = 0;
                    }
                    self.load.queued.fetch_sub(cost, SeqCst);
                }
            }
        }
    }

    /// Waits until the crate's queues, which it does not let us bound, have drained to the guards.
    async fn flush(&self) {
        let passed = self.barrier.advance();
        if self.send_marker().await {
            passed.await;
        }
    }

    async fn send_marker(&self) -> bool {
        self.socket.lock().await.send(self.barrier.marker()).await.is_ok()
    }

    async fn serve(self: Arc<Self>, stream: Stream) {
        let mut closing = self.closing.subscribe();
        let greeted = tokio::select! {
            greeted = Peer::greet(stream, Role::Publisher) => greeted,
            _ = closing.wait_for(|&closing| closing) => return,
        };
        let served = async { self.relay(greeted?, closing).await };
        served.await.unwrap_or_else(|end| end.report(&self.stats));
    }

    async fn relay(&self, peer: Peer, mut closing: watch::Receiver<bool>) -> Result<(), End> {
        let _presence = self.stats.connected();
        let mut connection = peer.attach(&mut *self.socket.lock().await).await?;
        let mut backlog = Share { total: &self.load.backlog, own: 0 };
        let mut subscribed = Share { total: &self.load.subscribers, own: 0 };
        let mut closed = std::pin::pin!(async { drop(closing.wait_for(|&closing| closing).await) });
        // The guard subscribes to the markers after the peer's first subscription, so the first marker to
        // come shows that both have taken effect.
        let (mut asked, mut joined) = (false, None::<watch::Sender<u64>>);
        loop {
            tokio::select! {
                biased;
                () = &mut closed => return connection.finish().await.map_err(|_| End::Closed),
                turn = connection.turn(Some(&self.barrier)) => {
                    if let Turn::Took(Some(marker)) = turn? {
                        joined.get_or_insert_with(|| self.barrier.join(marker)).send_replace(marker);
                    }
                }
                () = yield_now(), if asked && joined.is_none() => { self.send_marker().await; }
            }
            if let Some(end) = connection.ended.take() {
                return Err(end);
            }
            let Peer { guard, out, .. } = &mut connection.peer;
            let wants = guard.subscriptions() > 0;
            if wants && !std::mem::replace(&mut asked, true) {
                out.subscription(true, self.barrier.topic());
            }
            backlog.set(out.outward.len());
            subscribed.set(usize::from(wants && joined.is_some()));
        }
    }
}

/// One connection's part of a total, which is taken back when it ends.
struct Share<'a> {
    total: &'a AtomicUsize,
    own: usize,
}

impl Share<'_> {
    fn set(&mut self, own: usize) {
        self.total.fetch_add(own.wrapping_sub(self.own), SeqCst);
        self.own = own;
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.set(0);
    }
}
