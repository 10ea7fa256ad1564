//! What a peer may not do.

/// The most topics that one subscriber may ask for.
pub const MAX_SUBSCRIPTIONS: usize = 4096;

/// The longest topic that a subscriber may ask for.
pub const MAX_TOPIC_BYTES: usize = 512;

/// What a peer did to be hung up on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// Its first bytes are another protocol's.
    #[error("it does not speak ZeroMQ")]
    NotZeroMq,
    /// It speaks ZMTP 2 or older.
    #[error("it speaks the protocol of ZeroMQ 3, and ZeroMQ 4 or JeroMQ 0.4 or later is needed")]
    OldProtocol,
    /// It began the handshake and then closed, as old peers do that cannot read our greeting.
    #[error("it broke off the handshake, as a peer does that is older than ZeroMQ 4 or JeroMQ 0.4")]
    BrokeOff,
    /// It wants CURVE or PLAIN.
    #[error("it asks for {0:?} security, which is not supported: use a tunnel")]
    Security(String),
    /// Its kind of socket does not pair with ours.
    #[error("it is a {found:?} socket, and a {wanted} is needed")]
    SocketType {
        /// What it is.
        found: String,
        /// What it should be.
        wanted: &'static str,
    },
    /// It sent an ERROR command.
    #[error("it refused us: {0:?}")]
    Refused(String),
    /// It broke the protocol.
    #[error("it sent a malformed {0}")]
    Malformed(&'static str),
    /// It announced a frame too large even to skip.
    #[error("it announced a frame of {0} bytes")]
    HugeFrame(u64),
    /// It asked for too many topics, or too long a one.
    #[error("it subscribed beyond the limit of {MAX_SUBSCRIPTIONS} topics of {MAX_TOPIC_BYTES} bytes")]
    Subscriptions,
    /// It connected and did not finish the handshake.
    #[error("it did not finish the ZeroMQ handshake")]
    Silent,
    /// It has stopped reading.
    #[error("it does not keep up with the messages")]
    Stalled,
    /// There is no room for it.
    #[error("the limit of {0} connections is reached")]
    Crowded(usize),
}
