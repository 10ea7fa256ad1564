//! Where to find a drone.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use serde::Deserialize;

use super::Drone;
use super::mavlink::Autopilot;
use super::socket::Socket;
use super::tello::Tello;

/// The local port that a Tello's clients share. It answers only the port of the first.
const TELLO_PORT: u16 = 8889;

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
    /// Opens the link. `system` is the MAVLink system id of the autopilot, and `local_port` replaces the
    /// port from which the drone is called.
    pub fn open(&self, system: u8, local_port: Option<u16>) -> io::Result<Box<dyn Drone>> {
        let call = |theirs: &str| {
            let theirs = resolve(theirs)?;
            let usual = self.usual_port(theirs.port());
            match Socket::call(theirs, local_port.unwrap_or(usual)) {
                Err(error) if local_port.is_none() && error.kind() == io::ErrorKind::AddrInUse => {
                    log::warn!(
                        "UDP port {usual} is in use, and the drone may not answer a call from another"
                    );
                    Socket::call(theirs, 0)
                }
                socket => socket,
            }
        };
        Ok(match self {
            Self::MavlinkIn(ours) => Box::new(Autopilot::new(Socket::listen(resolve(ours)?)?, system)),
            Self::MavlinkOut(theirs) => Box::new(Autopilot::new(call(theirs)?, system)),
            Self::Tello(theirs) => Box::new(Tello::new(call(theirs)?)),
        })
    }

    /// The port from which a drone at port `theirs` is called. PX4 too answers only the first port that
    /// called it since it booted, so every start of the pilot uses the same, below the ephemeral ports.
    fn usual_port(&self, theirs: u16) -> u16 {
        if matches!(self, Self::Tello(_)) { TELLO_PORT } else { 20_000 + theirs % 10_000 }
    }
}

/// The address of `HOST:PORT`: an IPv4 one, if it has both.
pub fn resolve(address: &str) -> io::Result<SocketAddr> {
    address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6).ok_or(io::ErrorKind::NotFound.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drone_is_called_from_the_port_that_the_docs_name() {
        let port = |address: &str, theirs| address.parse::<DroneAddress>().unwrap().usual_port(theirs);
        assert_eq!(port("tello:127.0.0.1:9000", 9000), 8889);
        assert_eq!(port("udpout:127.0.0.1:14580", 14580), 24580);
    }
}
