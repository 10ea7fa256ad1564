//! Decides which of a peer's bytes reach the socket. It does no input or output, so it can be fuzzed.
//!
//! The guard shakes hands with the peer, answers its heartbeats, and passes on only whole messages
//! within the limits. The protocol is ZMTP 3.0 and 3.1 (ZeroMQ RFCs 23 and 37).

pub use super::fault::{Fault, MAX_SUBSCRIPTIONS, MAX_TOPIC_BYTES};
use std::collections::HashSet;

use bytes::BytesMut;

use super::framer::{COMMAND, Framer, GREETING_BYTES, Piece, put_frame};

/// Which side of the connection we are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// We send messages, and the peer sends subscriptions.
    Publisher,
    /// The peer sends messages.
    Subscriber,
}

impl Role {
    /// The peer's role.
    pub fn other(self) -> Self {
        match self {
            Self::Publisher => Self::Subscriber,
            Self::Subscriber => Self::Publisher,
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Publisher => "publisher",
            Self::Subscriber => "subscriber",
        }
    }

    fn socket_type(self) -> &'static str {
        match self {
            Self::Publisher => "PUB",
            Self::Subscriber => "SUB",
        }
    }
}

/// What the guard has to show for the bytes so far. The caller takes bytes out as it sends them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// Whole messages for our socket.
    pub inward: BytesMut,
    /// Bytes for the peer.
    pub outward: BytesMut,
    /// How many messages were put in `inward`.
    pub messages: u64,
    /// How many messages were skipped for their size.
    pub oversized: u64,
}

impl Output {
    /// Tells our socket of a subscription or its cancellation.
    pub(super) fn subscription(&mut self, wanted: bool, topic: &[u8]) {
        put_frame(&mut self.inward, 0, &[&[u8::from(wanted)], topic]);
        self.messages += 1;
    }
}

/// The greeting and READY command with which a socket of this role opens a connection.
pub fn hello(role: Role) -> Vec<u8> {
    let mut bytes = BytesMut::zeroed(GREETING_BYTES);
    // Version 3.1 invites heartbeats. A subscriber says 3.0, because the crate subscribes in that form.
    let minor = u8::from(role == Role::Publisher);
    bytes[0] = 0xff;
    bytes[9..16].copy_from_slice(&[0x7f, 3, minor, b'N', b'U', b'L', b'L']);
    put_frame(&mut bytes, COMMAND, &[b"\x05READY\x0bSocket-Type\0\0\0\x03", role.socket_type().as_bytes()]);
    bytes.into()
}

/// The guard of one connection.
#[derive(Debug)]
pub struct Guard {
    framer: Framer,
    peer: Peer,
}

/// What is known of the peer.
#[derive(Debug)]
struct Peer {
    role: Role,
    ready: bool,
    answers_pings: bool,
    topics: HashSet<Box<[u8]>>,
}

impl Guard {
    /// A guard for a new connection on which we have this role, and have sent [`hello`].
    pub fn new(role: Role) -> Self {
        let peer = Peer { role: role.other(), ready: false, answers_pings: false, topics: HashSet::new() };
        Self { framer: Framer::default(), peer }
    }

    /// Takes the peer's next bytes, cut anywhere. After a fault the connection must be closed.
    pub fn feed(&mut self, bytes: &[u8], out: &mut Output) -> Result<(), Fault> {
        self.framer.feed(bytes, |unit| self.peer.accept(unit, out))
    }

    /// The bytes kept of an unfinished message.
    pub fn held(&self) -> usize {
        self.framer.held()
    }

    /// Whether the handshake is over.
    pub fn is_open(&self) -> bool {
        self.peer.ready
    }

    /// Whether the peer has sent anything.
    pub(super) fn has_heard(&self) -> bool {
        self.framer.has_begun()
    }

    /// How many topics the peer has asked for.
    pub fn subscriptions(&self) -> usize {
        self.peer.topics.len()
    }

    /// Asks for a sign of life, unless the peer's version has no heartbeats.
    pub(super) fn ping(&self, out: &mut Output) {
        if self.peer.answers_pings {
            put_frame(&mut out.outward, COMMAND, &[b"\x04PING\0\0"]);
        }
    }
}

impl Peer {
    fn accept(&mut self, unit: Piece<'_>, out: &mut Output) -> Result<(), Fault> {
        match (unit, self.role) {
            (Piece::Greeting(greeting), _) => self.greeting(greeting),
            (Piece::Command(body), _) => self.command(body, out),
            _ if !self.ready => Err(Fault::Malformed("handshake")),
            (Piece::Message { wire, .. }, Role::Publisher) => {
                out.inward.extend_from_slice(wire);
                out.messages += 1;
                Ok(())
            }
            (Piece::Oversized, Role::Publisher) => {
                out.oversized += 1;
                Ok(())
            }
            (Piece::Message { single: Some([wanted @ (0 | 1), topic @ ..]), .. }, Role::Subscriber) => {
                self.subscription(*wanted == 1, topic, out)
            }
            // An XSUB socket may send anything upstream, and a publisher ignores it.
            (Piece::Message { .. }, Role::Subscriber) => Ok(()),
            (Piece::Oversized, Role::Subscriber) => Err(Fault::Subscriptions),
        }
    }

    fn greeting(&mut self, greeting: &[u8]) -> Result<(), Fault> {
        self.answers_pings = (greeting[10], greeting[11]) >= (3, 1);
        match greeting[12..32].split(|&byte| byte == 0).next().unwrap_or_default() {
            b"NULL" => Ok(()),
            mechanism => Err(Fault::Security(excerpt(mechanism))),
        }
    }

    fn command(&mut self, body: &[u8], out: &mut Output) -> Result<(), Fault> {
        let (name, data) = counted::<1>(body).ok_or(Fault::Malformed("command"))?;
        match (name, self.ready) {
            (b"ERROR", _) => return Err(Fault::Refused(excerpt(data.get(1..).unwrap_or_default()))),
            (b"READY", false) => {
                let found = socket_type(data).ok_or(Fault::Malformed("handshake"))?;
                let wanted = self.role.socket_type();
                if found.strip_prefix(b"X").unwrap_or(found) != wanted.as_bytes() {
                    return Err(Fault::SocketType { found: excerpt(found), wanted });
                }
                self.ready = true;
            }
            (b"READY", true) | (_, false) => return Err(Fault::Malformed("handshake")),
            (b"PING", true) => {
                // Two bytes of time to live, then up to 16 to echo.
                let context = data.get(2..).ok_or(Fault::Malformed("heartbeat"))?;
                put_frame(&mut out.outward, COMMAND, &[b"\x04PONG", &context[..context.len().min(16)]]);
            }
            (b"SUBSCRIBE" | b"CANCEL", true) if self.role == Role::Subscriber => {
                self.subscription(name == b"SUBSCRIBE", data, out)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Passes on a subscription or its cancellation if it changes anything.
    fn subscription(&mut self, wanted: bool, topic: &[u8], out: &mut Output) -> Result<(), Fault> {
        let changed = if wanted { self.topics.insert(topic.into()) } else { self.topics.remove(topic) };
        if topic.len() > MAX_TOPIC_BYTES || self.topics.len() > MAX_SUBSCRIPTIONS {
            return Err(Fault::Subscriptions);
        }
        if changed {
            out.subscription(wanted, topic);
        }
        Ok(())
    }
}

/// Splits off a field that follows its length, which takes `N` bytes.
fn counted<const N: usize>(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk::<N>()?;
    rest.split_at_checked(length.iter().fold(0, |length, &byte| length << 8 | usize::from(byte)))
}

/// Finds the socket type among a READY command's properties.
fn socket_type(mut properties: &[u8]) -> Option<&[u8]> {
    loop {
        let (name, rest) = counted::<1>(properties)?;
        let (value, rest) = counted::<4>(rest)?;
        if name.eq_ignore_ascii_case(b"Socket-Type") {
            return Some(value);
        }
        properties = rest;
    }
}

/// The start of a peer's text, to quote in a fault.
fn excerpt(text: &[u8]) -> String {
    String::from_utf8_lossy(&text[..text.len().min(64)]).into_owned()
}
