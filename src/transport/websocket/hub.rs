//! The WebSocket server that sends: a bounded queue for each client.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::{SinkExt, StreamExt};
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::{Error, Message as Frame};

use super::Server;
use crate::transport::guard::Fault;
use crate::transport::jobs::{Job, Jobs, Load, MESSAGE_OVERHEAD, Share};
use crate::transport::net::{Listener, MAX_BACKLOG_BYTES, MAX_SUBSCRIBERS, Stream};

type Clients = Vec<(mpsc::UnboundedSender<Queued>, Arc<Client>)>;

impl Server {
    /// Sends each payload to every client until told to close, and says whether they all took everything.
    pub(in crate::transport) async fn publish(self, listener: Listener, mut jobs: Jobs) -> bool {
        let hub =
            Arc::new(Hub { server: self, load: jobs.load.clone(), clients: Mutex::new(Some(Vec::new())) });
        let mut peers = JoinSet::new();
        let fan_out = async {
            loop {
                match jobs.next().await {
                    Job::Send { payload, .. } => hub.send(payload),
                    Job::Close { linger } => return linger,
                }
            }
        };
        let linger = tokio::select! {
            linger = fan_out => linger,
            () = listener.serve(&mut peers, MAX_SUBSCRIBERS, &hub.server.stats, |it| hub.clone().serve(it)) => return false,
        };
        hub.clients.lock().unwrap_or_else(PoisonError::into_inner).take();
        timeout(linger, peers.join_all()).await.is_ok()
    }
}

/// The clients of a server that sends.
struct Hub {
    server: Server,
    load: Arc<Load>,
    /// `None` once it closes.
    clients: Mutex<Option<Clients>>,
}

struct Client {
    /// The cost of its queue.
    backlog: AtomicUsize,
    stalled: Notify,
    load: Arc<Load>,
}

/// A message that counts towards a client's backlog until it is dropped.
struct Queued {
    frame: Frame,
    client: Arc<Client>,
}

impl Queued {
    fn new(frame: Frame, client: &Arc<Client>) -> Self {
        client.backlog.fetch_add(frame.len() + MESSAGE_OVERHEAD, SeqCst);
        client.load.backlog.fetch_add(frame.len() + MESSAGE_OVERHEAD, SeqCst);
        Self { frame, client: client.clone() }
    }
}

impl Drop for Queued {
    fn drop(&mut self) {
        self.client.backlog.fetch_sub(self.frame.len() + MESSAGE_OVERHEAD, SeqCst);
        self.client.load.backlog.fetch_sub(self.frame.len() + MESSAGE_OVERHEAD, SeqCst);
    }
}

impl Hub {
    fn send(&self, payload: bytes::Bytes) {
        let frame = payload.clone().try_into().map_or(Frame::Binary(payload), Frame::Text);
        let clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        for (queue, client) in clients.iter().flatten() {
            if client.backlog.load(SeqCst) > MAX_BACKLOG_BYTES {
                client.stalled.notify_one();
            } else {
                // One that has gone is taken off the list when the next one comes.
                let _ = queue.send(Queued::new(frame.clone(), client));
            }
        }
    }

    async fn serve(self: Arc<Self>, stream: Stream) {
        let Some(socket) = self.server.accept(stream).await else { return };
        let client = Arc::new(Client { backlog: 0.into(), stalled: Notify::new(), load: self.load.clone() });
        let (sender, mut queue) = mpsc::unbounded_channel();
        match &mut *self.clients.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(clients) => {
                clients.retain(|(queue, _)| !queue.is_closed());
                clients.push((sender, client.clone()));
            }
            None => return,
        }
        let _present = (self.server.stats.connected(), Share::new(&self.load.subscribers, 1));
        let (mut outward, mut inward) = socket.split();
        let write = async {
            while let Some(queued) = queue.recv().await {
                outward.feed(queued.frame.clone()).await?;
                if queue.is_empty() {
                    outward.flush().await?;
                }
            }
            outward.close().await?;
            // The client's answer ends the reading. Leaving first could lose what it has not yet read.
            std::future::pending().await
        };
        // Reading answers pings. What a client says is ignored.
        let read = async {
            while inward.next().await.transpose()?.is_some() {}
            Ok(())
        };
        let ended: Result<(), Error> = tokio::select! {
            biased;
            () = client.stalled.notified() => return self.server.stats.fault(&Fault::Stalled),
            ended = write => ended,
            ended = read => ended,
        };
        ended.unwrap_or_else(|error| self.server.report(&error));
    }
}
