//! Sockets that reconnect and are bounded, behind a blocking interface.
//!
//! A [`Publisher`] sends to every [`Subscriber`] that asked for the topic, over an [`Endpoint`].
//! The endpoint's [`Protocol`] may be WebSocket, or for sending OSC or MQTT, with the same limits and counters.
//! ZeroMQ's sockets are the `zeromq` crate's. It trusts its peers too far, so no peer reaches it directly:
//!
//! ```text
//! peer <-- tcp or ipc --> guard <-- private link --> the crate's socket
//! ```
//!
//! The [`guard`] caps sizes and answers heartbeats. It shares one thread with the socket, so the extra
//! hop wakes nobody.
//!
//! ```
//! use std::time::Duration;
//! use gramline::transport::{Publisher, Subscriber};
//!
//! let publisher = Publisher::bind(&"tcp://127.0.0.1:0".parse()?)?;
//! let mut subscriber = Subscriber::open(publisher.endpoint(), &["cam0"])?;
//! let listener = std::thread::spawn(move || subscriber.recv(Duration::from_secs(30)));
//!
//! assert!(publisher.wait_until_ready(Duration::from_secs(30)));
//! publisher.send("cam0", "hello")?;
//! assert_eq!(listener.join().unwrap().unwrap().parts, ["cam0", "hello"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod barrier;
mod connection;
mod endpoint;
mod fault;
mod framer;
pub mod guard;
#[cfg(unix)]
mod ipc;
mod jobs;
mod limiter;
mod link;
mod message;
mod mqtt;
mod net;
mod origin;
mod outbox;
mod publisher;
mod stats;
mod subscriber;
mod time;
mod udp;
mod websocket;

use std::io;

pub use endpoint::{Endpoint, EndpointError, Protocol, without_passwords};
pub(crate) use limiter::LogLimiter;
pub use message::Message;
pub use origin::Origin;
pub use publisher::Publisher;
pub use stats::Stats;
pub use subscriber::Subscriber;
pub(crate) use time::ArrivalClock;
pub use time::unix_time;

/// The most bytes in one message, over all its parts.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// Why a socket could not be opened, or a message not sent.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {endpoint}: {cause}")]
    Bind {
        /// The address.
        endpoint: String,
        /// What the system said.
        cause: io::Error,
    },
    /// An address with a wildcard was given to connect to.
    #[error("cannot connect to {0}: name a host and a port, or put @ in front to listen there")]
    Wildcard(String),
    /// The protocol cannot be used this way round.
    #[error(
        "cannot use {0} so: WebSockets only listen, which as an input is @ws://HOST:PORT, and OSC and MQTT only send"
    )]
    Direction(String),
    /// The system gave no thread or event queue.
    #[error("cannot start a socket: {0}")]
    Start(io::Error),
    /// The message is over [`MAX_MESSAGE_BYTES`].
    #[error("a message of {0} bytes is over the limit of {MAX_MESSAGE_BYTES}")]
    TooLarge(usize),
    /// The publisher's thread has died.
    #[error("the publishing thread has stopped")]
    Stopped,
}

/// Whether a topic is exactly one of `wanted`, or none is named. A subscription alone matches the start
/// of a topic, so that `cam1` lets in `cam10`.
pub(crate) fn is_wanted(wanted: &[String], topic: Option<&[u8]>) -> bool {
    wanted.is_empty() || wanted.iter().any(|wanted| Some(wanted.as_bytes()) == topic)
}

/// A runtime on one thread, and a few more while host names are looked up.
fn runtime() -> Result<tokio::runtime::Runtime, Error> {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_all().max_blocking_threads(4).build().map_err(Error::Start)
}
