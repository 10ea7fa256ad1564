//! The tasks of a ZeroMQ PUB socket.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::task::{JoinSet, yield_now};
use tokio::time::{sleep, timeout};
use zeromq::{PubSocket, Socket, SocketSend, ZmqMessage};

use super::barrier::Barrier;
use super::connection::{End, Peer, Turn};
use super::guard::Role;
use super::jobs::{Job, Jobs, Load, Share};
use super::net::{self, Listener, MAX_SUBSCRIBERS, RETRY, Stream};
use super::{Endpoint, Stats};

/// The most bytes handed to the crate before it must have passed them on.
const BATCH_BYTES: usize = 64 << 10;

/// Publishes until told to close, and says whether every subscriber took everything.
/// Without a listener, it connects to the endpoint.
pub(super) async fn publish(
    listener: Option<Listener>,
    endpoint: Endpoint,
    jobs: Jobs,
    stats: Arc<Stats>,
) -> bool {
    let (socket, closing) = (Mutex::new(PubSocket::new()), watch::Sender::new(false));
    let outbox = Outbox { socket, barrier: Barrier::new(), closing, load: jobs.load.clone(), stats };
    Arc::new(outbox).run(jobs, listener, endpoint).await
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
    async fn run(self: Arc<Self>, jobs: Jobs, listener: Option<Listener>, endpoint: Endpoint) -> bool {
        let (outbox, mut closing) = (self.clone(), self.closing.subscribe());
        let peers = tokio::spawn(async move {
            let mut peers = JoinSet::new();
            tokio::select! {
                () = outbox.find_peers(&mut peers, listener, &endpoint) => {}
                _ = closing.changed() => {}
            }
            peers.join_all().await;
        });
        let Some(linger) = self.publish(jobs).await else { return false };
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
    async fn publish(&self, mut jobs: Jobs) -> Option<Duration> {
        let mut batch = 0;
        loop {
            let job = jobs.next().await;
            batch += job.cost();
            match job {
                Job::Close { linger } => return Some(linger),
                Job::Send { topic, payload } => {
                    let mut message = ZmqMessage::from(payload);
                    if !topic.is_empty() {
                        message.push_front(topic);
                    }
                    self.socket.lock().await.send(message).await.ok()?;
                    if batch > BATCH_BYTES {
                        self.flush().await;
                        batch = 0;
                    }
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
        let mut backlog = Share::new(&self.load.backlog, 0);
        let mut subscribed = Share::new(&self.load.subscribers, 0);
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
