//! The UDP socket of a link to a drone.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

/// A UDP socket that never blocks, and the one peer that it talks to.
pub(super) struct Socket {
    socket: UdpSocket,
    pub(super) peer: Option<SocketAddr>,
    /// Whether the peer was given, and is not learned.
    fixed: bool,
}

impl Socket {
    pub(super) fn listen(ours: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::bind(ours)?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, peer: None, fixed: false })
    }

    pub(super) fn call(theirs: SocketAddr, local_port: u16) -> io::Result<Self> {
        let ours: IpAddr = match theirs.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Ok(Self { peer: Some(theirs), fixed: true, ..Self::listen((ours, local_port).into())? })
    }

    /// A datagram that cannot be sent is as one lost on the way: all are repeated, and silence is noticed.
    pub(super) fn send(&self, datagram: &[u8]) {
        if let Some(peer) = self.peer {
            let _ = self.socket.send_to(datagram, peer);
        }
    }

    /// The datagrams that wait, but not so many that a flood could hold up the steering.
    pub(super) fn receive(&self) -> Vec<(SocketAddr, Vec<u8>)> {
        let mut buffer = [0; 2048];
        let next =
            || self.socket.recv_from(&mut buffer).ok().map(|(size, from)| (from, buffer[..size].to_vec()));
        std::iter::from_fn(next)
            .take(256)
            .filter(|(from, _)| !self.fixed || Some(*from) == self.peer)
            .collect()
    }
}
