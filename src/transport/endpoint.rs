//! Addresses as ZeroMQ writes them, and those of the other protocols.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::{Error, Origin};

/// The longest path that fits a Unix socket's address on every system.
const MAX_PATH_BYTES: usize = 103;

/// `tcp://HOST:PORT`, `ipc://PATH`, `ws://HOST:PORT`, `osc://HOST:PORT` or `mqtt://[USER[:PASSWORD]@]HOST:PORT`.
/// It never shows its login. A leading `@` asks a subscriber to listen instead of connecting.
///
/// Where it is listened on, the host may be `*` for every interface, and the port `0` or `*` for a free one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Endpoint {
    binds: bool,
    protocol: Protocol,
    pub(super) address: Address,
    pub(super) login: Option<Login>,
    pub(super) origins: Vec<Origin>,
}

/// What is spoken at an endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    /// `tcp://` and `ipc://`.
    ZeroMq,
    /// `ws://`, as the server.
    WebSocket,
    /// `osc://`, over UDP.
    Osc,
    /// `mqtt://`, as a broker's client.
    Mqtt,
}

impl Protocol {
    /// Whether receivers come to a sender of this protocol, and not it to them.
    pub fn listens(self) -> bool {
        matches!(self, Self::ZeroMq | Self::WebSocket)
    }
}

/// Who we are to an MQTT broker.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Login {
    pub user: String,
    pub password: Option<String>,
}

impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").finish_non_exhaustive()
    }
}

impl Login {
    /// From `USER` or `USER:PASSWORD`, each percent-encoded.
    fn parse(text: &str) -> Self {
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = text.split_once(':').map_or((text, None), |(user, rest)| (user, Some(rest)));
        Self { user: decoded(user), password: password.map(decoded) }
    }
}

/// Text that is safe to show: in each line, whatever stands between a `:/` and the last `@` is left out.
pub fn without_passwords(text: &str) -> String {
    let hide = |line: &str| {
        let (scheme, rest) = line.split_once(":/")?;
        let (_, host) = rest.rsplit_once('@').filter(|_| !scheme.ends_with("ipc"))?;
        Some(format!("{scheme}://{host}"))
    };
    text.split('\n').map(|line| hide(line).unwrap_or_else(|| line.to_owned())).join("\n")
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Address {
    Ip {
        host: String,
        port: u16,
    },
    #[cfg(unix)]
    Ipc(std::path::PathBuf),
}

/// Text that is no endpoint.
#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not an endpoint: {cause}")]
pub struct EndpointError {
    text: String,
    cause: &'static str,
}

impl Endpoint {
    /// Whether the text is meant as an endpoint, well written or not, and so is no file name.
    ///
    /// `HOST:PORT` is one that lacks its scheme. Taken for a file, it would quietly collect the events.
    pub fn is_endpoint(text: &str) -> bool {
        let is_scheme = |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphabetic());
        let text = text.strip_prefix('@').unwrap_or(text);
        let has_port = text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        text.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
            || ["ipc:/", "ws:/", "osc:/", "mqtt:"].iter().any(|scheme| text.starts_with(scheme))
            || (has_port && (!text.contains('/') || text.starts_with("tcp:")))
    }

    /// Whether it was written with `@`.
    pub fn binds(&self) -> bool {
        self.binds
    }

    /// What is spoken there.
    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    /// The same endpoint, which as a WebSocket is also open to the pages of these web sites.
    #[must_use]
    pub fn allowing(self, origins: &[Origin]) -> Self {
        Self { origins: origins.into(), ..self }
    }

    /// Refuses an endpoint from which no messages can be taken.
    pub fn check_source(&self) -> Result<(), Error> {
        match (self.protocol, self.binds) {
            (Protocol::ZeroMq, _) | (Protocol::WebSocket, true) => Ok(()),
            _ => Err(Error::Direction(self.to_string())),
        }
    }

    /// The same address with `@`.
    pub fn bound(&self) -> Self {
        Self { binds: true, ..self.clone() }
    }

    /// The same address without `@`.
    pub fn unbound(&self) -> Self {
        Self { binds: false, ..self.clone() }
    }

    /// Whether only this machine can reach it.
    pub fn is_local(&self) -> bool {
        match &self.address {
            Address::Ip { host, .. } => {
                host.eq_ignore_ascii_case("localhost")
                    || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
            }
            #[cfg(unix)]
            Address::Ipc(_) => true,
        }
    }

    /// Refuses an address that can only be listened on.
    pub(super) fn check_connectable(&self) -> Result<(), Error> {
        match &self.address {
            Address::Ip { host, port } if host == "*" || *port == 0 => {
                Err(Error::Wildcard(self.unbound().to_string()))
            }
            _ => Ok(()),
        }
    }
}

impl FromStr for Endpoint {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let wrong = |cause| EndpointError { text: without_passwords(text), cause };
        let binds = text.starts_with('@');
        let (scheme, rest) = text[usize::from(binds)..].split_once("://").unwrap_or_default();
        let bare = |rest: &str| tcp_address(rest.strip_suffix('/').unwrap_or(rest));
        let mut login = None;
        let (protocol, address) = match scheme.to_ascii_lowercase().as_str() {
            "tcp" => (Protocol::ZeroMq, tcp_address(rest)),
            "ipc" => (Protocol::ZeroMq, ipc_address(rest)),
            "ws" => (Protocol::WebSocket, bare(rest)),
            "osc" => (Protocol::Osc, bare(rest)),
            "mqtt" => {
                let (user, host) = rest.rsplit_once('@').unzip();
                login = user.map(Login::parse);
                (Protocol::Mqtt, bare(host.unwrap_or(rest)))
            }
            "wss" | "mqtts" => return Err(wrong("TLS is not supported: use a tunnel or a proxy")),
            _ => {
                return Err(wrong(
                    "write tcp://HOST:PORT or ipc://PATH, or HOST:PORT after ws://, osc:// or mqtt://",
                ));
            }
        };
        let endpoint = Self { binds, protocol, address: address.map_err(wrong)?, login, origins: Vec::new() };
        if !protocol.listens() && (binds || endpoint.check_connectable().is_err()) {
            return Err(wrong("OSC and MQTT cannot listen: name the receiver's host and port, without @"));
        }
        Ok(endpoint)
    }
}

fn tcp_address(text: &str) -> Result<Address, &'static str> {
    let (host, port) = text.rsplit_once(':').ok_or("it has no port, as in tcp://127.0.0.1:5555")?;
    let port = match port {
        "*" => 0,
        _ => port.parse().map_err(|_| "the port must be a number up to 65535")?,
    };
    let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    let is_name = !host.is_empty() && host.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b));
    if !(is_name || host == "*" || host.parse::<IpAddr>().is_ok()) {
        return Err("the host must be a name, an IP address or *");
    }
    Ok(Address::Ip { host: host.to_owned(), port })
}

fn ipc_address(path: &str) -> Result<Address, &'static str> {
    match path {
        "" | "*" => Err("it has no path, as in ipc:///tmp/poses"),
        _ if path.len() > MAX_PATH_BYTES => Err("a socket's path can have at most 103 bytes"),
        #[cfg(unix)]
        _ => Ok(Address::Ipc(path.into())),
        #[cfg(not(unix))]
        _ => Err("ipc:// needs Unix sockets: on Windows, use tcp://127.0.0.1:PORT"),
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = if self.binds { "@" } else { "" };
        let scheme = match self.protocol {
            Protocol::ZeroMq => "tcp",
            Protocol::WebSocket => "ws",
            Protocol::Osc => "osc",
            Protocol::Mqtt => "mqtt",
        };
        match &self.address {
            Address::Ip { host, port } if host.contains(':') => write!(f, "{at}{scheme}://[{host}]:{port}"),
            Address::Ip { host, port } => write!(f, "{at}{scheme}://{host}:{port}"),
            #[cfg(unix)]
            Address::Ipc(path) => write!(f, "{at}ipc://{}", path.display()),
        }
    }
}

impl TryFrom<String> for Endpoint {
    type Error = EndpointError;

    fn try_from(text: String) -> Result<Self, EndpointError> {
        text.parse()
    }
}

impl From<Endpoint> for String {
    fn from(endpoint: Endpoint) -> Self {
        endpoint.to_string()
    }
}
