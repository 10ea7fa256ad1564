//! Addresses as ZeroMQ writes them.

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The longest path that fits a Unix socket's address on every system.
const MAX_PATH_BYTES: usize = 103;

/// `tcp://HOST:PORT` or `ipc://PATH`. A leading `@` asks a subscriber to listen instead of connecting.
///
/// Where it is listened on, the host may be `*` for every interface, and the port `0` or `*` for a free one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Endpoint {
    binds: bool,
    pub(super) address: Address,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Address {
    Tcp { host: String, port: u16 },
    Ipc(PathBuf),
}

/// Text that is no endpoint.
#[derive(Debug, thiserror::Error)]
#[error("{text:?} is not a ZeroMQ endpoint: {cause}")]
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
            || text.starts_with("ipc:/")
            || (has_port && (!text.contains('/') || text.starts_with("tcp:")))
    }

    /// Whether it was written with `@`.
    pub fn binds(&self) -> bool {
        self.binds
    }

    /// The same address with `@`.
    pub fn bound(&self) -> Self {
        Self { binds: true, address: self.address.clone() }
    }

    /// The same address without `@`.
    pub fn unbound(&self) -> Self {
        Self { binds: false, address: self.address.clone() }
    }

    /// Whether only this machine can reach it.
    pub fn is_local(&self) -> bool {
        match &self.address {
            Address::Tcp { host, .. } => {
                host.eq_ignore_ascii_case("localhost")
                    || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
            }
            Address::Ipc(_) => true,
        }
    }

    /// Refuses an address that can only be listened on.
    pub(super) fn check_connectable(&self) -> Result<(), super::Error> {
        match &self.address {
            Address::Tcp { host, port } if host == "*" || *port == 0 => {
                Err(super::Error::Wildcard(self.unbound()))
            }
            _ => Ok(()),
        }
    }
}

impl FromStr for Endpoint {
    type Err = EndpointError;

    fn from_str(text: &str) -> Result<Self, EndpointError> {
        let address = match text.strip_prefix('@').unwrap_or(text).split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("tcp") => tcp_address(rest),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("ipc") => ipc_address(rest),
            _ => Err("write tcp://HOST:PORT or ipc://PATH"),
        };
        let address = address.map_err(|cause| EndpointError { text: text.to_owned(), cause })?;
        Ok(Self { binds: text.starts_with('@'), address })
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
    Ok(Address::Tcp { host: host.to_owned(), port })
}

fn ipc_address(path: &str) -> Result<Address, &'static str> {
    match path {
        "" | "*" => Err("it has no path, as in ipc:///tmp/poses"),
        _ if path.len() > MAX_PATH_BYTES => Err("a socket's path can have at most 103 bytes"),
        _ => Ok(Address::Ipc(path.into())),
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = if self.binds { "@" } else { "" };
        match &self.address {
            Address::Tcp { host, port } if host.contains(':') => write!(f, "{at}tcp://[{host}]:{port}"),
            Address::Tcp { host, port } => write!(f, "{at}tcp://{host}:{port}"),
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
