//! What the pilot needs of any drone, and where to find one.

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::mavlink::Autopilot;
use super::tello::Tello;

/// A drone that has been silent for so many seconds is not steered.
pub(super) const SILENCE: f64 = 2.5;
/// A landing is asked for at most this often.
pub(super) const LAND_TRIES: u8 = 5;

/// Metres a second, in the drone's own frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Velocity {
    /// Along its nose.
    pub forward: f32,
    /// To its right.
    pub right: f32,
    /// Upwards.
    pub up: f32,
}

impl Velocity {
    /// No motion.
    pub const HOVER: Self = Self { forward: 0.0, right: 0.0, up: 0.0 };
}

/// A link to a drone. No method of a real one may block or log. `now` is seconds on a steady clock.
pub trait Drone: Send {
    /// Reads what the drone has sent and keeps the link up. Says whether it would obey, or why not.
    /// What the user should know of is added to `news`.
    fn poll(&mut self, now: f64, news: &mut Vec<String>) -> Result<(), &'static str>;

    /// Sends a velocity; `None` while nobody has control. It is called at each change, and ten times a second.
    fn steer(&mut self, now: f64, velocity: Option<Velocity>);

    /// Begins to ask for a landing. `poll` asks again until the drone has answered.
    fn land(&mut self, now: f64);
}

/// `udpin:HOST:PORT` or `udpout:HOST:PORT` for MAVLink, or `tello:HOST:PORT`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum DroneAddress {
    /// An autopilot that sends to this address of ours.
    MavlinkIn(String),
    /// An autopilot that listens at this address.
    MavlinkOut(String),
    /// A Tello at this address.
    Tello(String),
}

impl FromStr for DroneAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let has_port =
            |rest: &str| rest.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        match text.split_once(':').filter(|(_, rest)| has_port(rest)) {
            Some(("udpin", rest)) => Ok(Self::MavlinkIn(rest.into())),
            Some(("udpout", rest)) => Ok(Self::MavlinkOut(rest.into())),
            Some(("tello", rest)) => Ok(Self::Tello(rest.into())),
            _ => Err("write udpin:HOST:PORT or udpout:HOST:PORT for MAVLink, or tello:HOST:PORT"),
        }
    }
}

impl TryFrom<String> for DroneAddress {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl DroneAddress {
    /// Opens the link. `system` is the MAVLink system id of the autopilot.
    pub fn open(&self, system: u8) -> io::Result<Box<dyn Drone>> {
        Ok(match self {
            Self::MavlinkIn(ours) => Box::new(Autopilot::new(Radio::listen(resolve(ours)?)?, system)),
            Self::MavlinkOut(theirs) => Box::new(Autopilot::new(Radio::call(resolve(theirs)?)?, system)),
            Self::Tello(theirs) => Box::new(Tello::new(Radio::call(resolve(theirs)?)?)),
        })
    }
}

fn resolve(address: &str) -> io::Result<SocketAddr> {
    address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::NotFound.into())
}

/// A UDP socket that never blocks, and the one peer that it talks to.
pub(super) struct Radio {
    socket: UdpSocket,
    pub(super) peer: Option<SocketAddr>,
    /// Whether the peer was given, and is not learned.
    fixed: bool,
}

impl Radio {
    fn listen(ours: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::bind(ours)?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, peer: None, fixed: false })
    }

    fn call(theirs: SocketAddr) -> io::Result<Self> {
        let ours: IpAddr = match theirs.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Ok(Self { peer: Some(theirs), fixed: true, ..Self::listen((ours, 0).into())? })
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

/// Stands in for a drone, and prints each new command as a line of JSON.
#[derive(Debug)]
pub struct Printer<W> {
    out: W,
    last: Option<Velocity>,
}

impl<W: Write> Printer<W> {
    /// Prints to `out`.
    pub fn new(out: W) -> Self {
        Self { out, last: None }
    }

    fn print(&mut self, command: &str, velocity: Option<Velocity>) {
        #[derive(Serialize)]
        struct Line<'a> {
            command: &'a str,
            #[serde(flatten)]
            velocity: Option<Velocity>,
        }
        // Nothing flies, so a reader that has gone is no emergency.
        let _ = serde_json::to_writer(&mut self.out, &Line { command, velocity });
        let _ = writeln!(self.out);
    }
}

impl<W: Write + Send> Drone for Printer<W> {
    fn poll(&mut self, _now: f64, _news: &mut Vec<String>) -> Result<(), &'static str> {
        Ok(())
    }

    fn steer(&mut self, _now: f64, velocity: Option<Velocity>) {
        if std::mem::replace(&mut self.last, velocity) != velocity && velocity.is_some() {
            self.print(if velocity == Some(Velocity::HOVER) { "hover" } else { "move" }, velocity);
        }
    }

    fn land(&mut self, _now: f64) {
        self.print("land", None);
    }
}
