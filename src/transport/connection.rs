//! Moves one peer's bytes through its guard, to and from the crate's socket.

use std::io;

use bytes::BytesMut;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use super::barrier::Barrier;
use super::framer::{Framer, Piece};
use super::guard::{Fault, Guard, Output, Role, hello};
use super::net::{MAX_BACKLOG_BYTES, PATIENCE, Stream};
use super::{Stats, link};

const READ_BYTES: usize = 32 << 10;

/// Why a connection ended.
pub(super) enum End {
    /// The peer left.
    Closed,
    /// The peer left without a byte, as a probe of the port does, or a tunnel that leads nowhere.
    Mute,
    Fault(Fault),
    /// The private link failed, most likely for want of file descriptors.
    Link(io::Error),
}

impl End {
    pub(super) fn report(self, stats: &Stats) {
        match self {
            Self::Closed => {}
            Self::Mute => {
                let words = "a peer left without a ZeroMQ greeting: is it a probe, or JeroMQ before 0.4?";
                stats.unreachable(&io::Error::new(io::ErrorKind::UnexpectedEof, words));
            }
            Self::Fault(fault) => stats.fault(&fault),
            Self::Link(error) => stats.unreachable(&error),
        }
    }
}

/// What one [`Connection::turn`] did.
#[derive(PartialEq)]
pub(super) enum Turn {
    /// It read from the peer.
    Heard,
    /// It read from our socket, up to the marker of this number if there was one.
    Took(Option<u64>),
    /// It wrote to one or the other.
    Wrote,
}

/// A peer that has shaken hands.
pub(super) struct Peer {
    stream: Stream,
    buffer: BytesMut,
    role: Role,
    pub(super) guard: Guard,
    pub(super) out: Output,
}

impl Peer {
    pub(super) async fn greet(stream: Stream, role: Role) -> Result<Self, End> {
        let buffer = BytesMut::with_capacity(READ_BYTES);
        let mut peer = Self { stream, buffer, role, guard: Guard::new(role), out: Output::default() };
        let handshake = async {
            // If the peer has gone, reading will say so, after whatever it sent.
            let _ = peer.stream.write.write_all(&hello(role)).await;
            while !peer.guard.is_open() {
                let read = peer.stream.read.read_buf(&mut peer.buffer).await;
                peer.inspect(read)?;
            }
            Ok(())
        };
        match timeout(PATIENCE, handshake).await.unwrap_or(Err(End::Fault(Fault::Silent))) {
            Err(End::Closed) if peer.guard.has_heard() => Err(End::Fault(Fault::BrokeOff)),
            Err(End::Closed) => Err(End::Mute),
            shaken => shaken.map(|()| peer),
        }
    }

    /// Joins the peer to our socket.
    pub(super) async fn attach(self, socket: &mut impl zeromq::Socket) -> Result<Connection, End> {
        let link = link::open(socket, self.role).await.map_err(End::Link)?;
        let buffer = BytesMut::with_capacity(READ_BYTES);
        Ok(Connection { peer: self, link, buffer, framer: Framer::default(), ended: None })
    }

    /// Gives the guard what a read has brought.
    fn inspect(&mut self, read: io::Result<usize>) -> Result<(), End> {
        if !matches!(read, Ok(1..)) {
            return Err(End::Closed);
        }
        let verdict = self.guard.feed(&self.buffer, &mut self.out);
        self.buffer.clear();
        verdict.map_err(End::Fault)
    }
}

/// A peer that is joined to our socket.
pub(super) struct Connection {
    pub(super) peer: Peer,
    link: Stream,
    buffer: BytesMut,
    /// Cuts what our socket sends into messages, so that heartbeats go between them.
    framer: Framer,
    /// Set once nothing more will be read from the peer. What it sent before can still be passed on.
    pub(super) ended: Option<End>,
}

impl Connection {
    /// Waits until some bytes can move, and moves them. Cancelling it loses nothing.
    ///
    /// Our socket is always drained, so that its queue stays empty. The peer is read only when our socket
    /// has taken what came before, so that a fast peer is held back by its own connection.
    pub(super) async fn turn(&mut self, barrier: Option<&Barrier>) -> Result<Turn, End> {
        let Peer { stream, buffer, out: Output { inward, outward, .. }, .. } = &mut self.peer;
        if outward.len() > MAX_BACKLOG_BYTES {
            return Err(End::Fault(Fault::Stalled));
        }
        let listening = inward.is_empty() && self.ended.is_none();
        tokio::select! {
            biased;
            written = self.link.write.write_buf(inward), if !inward.is_empty() => {
                written.map(|_| Turn::Wrote).map_err(End::Link)
            }
            written = stream.write.write_buf(outward), if !outward.is_empty() => {
                // If the peer has gone, reading will say so, after whatever it sent last.
                written.map_err(|_| self.peer.out.outward.clear()).ok();
                Ok(Turn::Wrote)
            }
            read = self.link.read.read_buf(&mut self.buffer) => match read.map_err(End::Link)? {
                0 => Err(End::Closed),
                _ => self.pass_outward(barrier).map(Turn::Took).map_err(End::Fault),
            },
            read = stream.read.read_buf(buffer), if listening => {
                self.ended = self.peer.inspect(read).err();
                Ok(Turn::Heard)
            }
        }
    }

    /// Queues our socket's messages for the peer, without its handshake: the guard has made its own.
    /// Markers are taken out, and the last one's number is returned.
    fn pass_outward(&mut self, barrier: Option<&Barrier>) -> Result<Option<u64>, Fault> {
        let mut marker = None;
        self.framer.feed(&self.buffer, |unit| {
            if let Piece::Message { wire, single } = unit {
                match barrier.zip(single).and_then(|(barrier, body)| barrier.read(body)) {
                    None => self.peer.out.outward.extend_from_slice(wire),
                    number => marker = number,
                }
            }
            Ok(())
        })?;
        self.buffer.clear();
        Ok(marker)
    }

    /// Sends what is left and waits for the peer to close. Closing first could reset the connection, and
    /// lose what the peer has not yet read.
    pub(super) async fn finish(self) -> io::Result<()> {
        let Peer { mut stream, out, .. } = self.peer;
        stream.write.write_all(&out.outward).await?;
        stream.write.shutdown().await?;
        tokio::io::copy(&mut stream.read, &mut tokio::io::sink()).await.map(drop)
    }
}
