//! The sending socket.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::mpsc;

use super::endpoint::Address;
use super::guard::Role;
use super::jobs::{Job, Jobs, Load};
use super::net::Listener;
use super::{Endpoint, Error, MAX_MESSAGE_BYTES, Protocol, Stats, mqtt, outbox, udp, websocket};

/// The most bytes that wait for the publishing thread.
const MAX_QUEUED_BYTES: usize = 16 << 20;
/// With fewer bytes than this on their way, the subscribers count as keeping up.
const READY_BYTES: usize = 256 << 10;
/// How long a dropped publisher waits for its subscribers to read.
const LINGER: Duration = Duration::from_secs(1);

/// A socket that sends, with a thread of its own. A subscriber that stops reading is hung up on, and delays nobody.
#[derive(Debug)]
pub struct Publisher {
    jobs: mpsc::UnboundedSender<Job>,
    load: Arc<Load>,
    /// Gives whether all was delivered. Taken on closing.
    thread: Option<JoinHandle<bool>>,
    endpoint: Endpoint,
    stats: Arc<Stats>,
}

impl Publisher {
    /// Listens for subscribers, with or without an `@` on the endpoint. OSC and MQTT cannot listen, and connect.
    pub fn bind(endpoint: &Endpoint) -> Result<Self, Error> {
        if !endpoint.protocol().listens() {
            return Self::connect(endpoint);
        }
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
        let (jobs, channel) = mpsc::unbounded_channel();
        let (load, stats) = (Arc::<Load>::default(), Stats::new(&endpoint, Role::Publisher));
        let (received, counts) = (Jobs { channel, load: load.clone() }, stats.clone());
        let Endpoint { address, login, origins, .. } = endpoint.clone();
        let task = match (endpoint.protocol(), address, listener) {
            (Protocol::WebSocket, _, Some(listener)) => {
                runtime.spawn(websocket::Server { origins, stats: counts }.publish(listener, received))
            }
            (Protocol::Osc, Address::Ip { host, port }, _) => {
                runtime.spawn(udp::publish(host, port, received, counts))
            }
            (Protocol::Mqtt, Address::Ip { host, port }, _) => {
                runtime.spawn(mqtt::publish(host, port, login, received, counts))
            }
            (Protocol::ZeroMq, _, listener) => {
                runtime.spawn(outbox::publish(listener, endpoint.clone(), received, counts))
            }
            _ => return Err(Error::Direction(endpoint.to_string())),
        };
        let work = move || {
            let delivered = runtime.block_on(task).unwrap_or(false);
            runtime.shutdown_background();
            delivered
        };
        let thread = thread::Builder::new().name("publish".into()).spawn(work).map_err(Error::Start)?;
        Ok(Self { jobs, load, thread: Some(thread), endpoint, stats })
    }

    /// Sends `[topic, payload]`, or the bare payload if the topic is empty or the protocol has none.
    /// It never blocks: should the publishing thread fall far behind, the message is dropped and counted.
    pub fn send(&self, topic: impl Into<Bytes>, payload: impl Into<Bytes>) -> Result<(), Error> {
        let (topic, payload) = (topic.into(), payload.into());
        let size = topic.len() + payload.len();
        if size > MAX_MESSAGE_BYTES {
            return Err(Error::TooLarge(size));
        }
        if self.load.queued.load(SeqCst) > MAX_QUEUED_BYTES && !self.jobs.is_closed() {
            self.stats.unsent(&"they come faster than they can be published");
            return Ok(());
        }
        let job = Job::Send { topic, payload };
        self.load.queued.fetch_add(job.cost(), SeqCst);
        self.jobs.send(job).map_err(|_| Error::Stopped)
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
        let asked = self.jobs.send(Job::Close { linger }).is_ok();
        thread.join().unwrap_or(false) && asked
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        self.stop(LINGER);
    }
}
