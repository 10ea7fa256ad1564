//! Listening and dialling, over TCP and Unix sockets alike.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::endpoint::Address;
use super::guard::Fault;
#[cfg(unix)]
use super::ipc;
use super::{Endpoint, Error, Stats};

/// The most publishers at once on a socket that listens.
pub(super) const MAX_PUBLISHERS: usize = 256;
/// The most subscribers at once.
pub(super) const MAX_SUBSCRIBERS: usize = 64;
/// How many bytes may wait for a peer, beyond the system's buffers, before it is hung up on.
pub(super) const MAX_BACKLOG_BYTES: usize = 4 << 20;
/// The pause before another try to connect or accept.
pub(super) const RETRY: Duration = Duration::from_millis(100);
/// How long a peer may take to connect, and then to shake hands.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);

/// A connection's two directions.
pub(super) struct Stream {
    pub(super) read: Box<dyn AsyncRead + Send + Unpin>,
    pub(super) write: Box<dyn AsyncWrite + Send + Unpin>,
}

impl Stream {
    pub(super) fn tcp(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        // Frees the place of a peer whose machine has vanished.
        let keepalive = TcpKeepalive::new().with_time(PATIENCE).with_interval(Duration::from_secs(1));
        SockRef::from(&stream).set_tcp_keepalive(&keepalive)?;
        let (read, write) = stream.into_split();
        Ok(Self { read: Box::new(read), write: Box::new(write) })
    }

    #[cfg(unix)]
    pub(super) fn unix(stream: tokio::net::UnixStream) -> Self {
        let (read, write) = stream.into_split();
        Self { read: Box::new(read), write: Box::new(write) }
    }
}

/// Tries once to connect. A failure is logged when it is news.
pub(super) async fn dial(endpoint: &Endpoint, stats: &Stats) -> Option<Stream> {
    let connect = async {
        match &endpoint.address {
            Address::Ip { host, port } => Stream::tcp(TcpStream::connect((host.as_str(), *port)).await?),
            #[cfg(unix)]
            Address::Ipc(path) => ipc::connect(path).await.map(Stream::unix),
        }
    };
    let result = timeout(PATIENCE, connect).await.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()));
    result.inspect_err(|error| stats.unreachable(error)).ok()
}

pub(super) enum Listener {
    Tcp(TcpListener),
    #[cfg(unix)]
    Ipc(ipc::Listener),
}

impl Listener {
    /// Listens, within a runtime. Also gives the endpoint with the port that it got.
    pub(super) fn bind(endpoint: &Endpoint) -> Result<(Self, Endpoint), Error> {
        let mut bound = endpoint.clone();
        let listener = match &mut bound.address {
            Address::Ip { host, port } => Self::bind_tcp(host, port),
            #[cfg(unix)]
            Address::Ipc(path) => ipc::Listener::bind(path).map(Self::Ipc),
        };
        Ok((
            listener.map_err(|cause| Error::Bind { endpoint: endpoint.unbound().to_string(), cause })?,
            bound,
        ))
    }

    fn bind_tcp(host: &str, port: &mut u16) -> io::Result<Self> {
        let host = if host == "*" { "0.0.0.0" } else { host };
        let mut addresses: Vec<_> = (host, *port).to_socket_addrs()?.collect();
        // libzmq peers use IPv4 unless told otherwise. Trying a second address would hide a taken port.
        addresses.sort_by_key(SocketAddr::is_ipv6);
        addresses.truncate(1);
        let listener = std::net::TcpListener::bind(&addresses[..])?;
        listener.set_nonblocking(true)?;
        *port = listener.local_addr()?.port();
        Ok(Self::Tcp(TcpListener::from_std(listener)?))
    }

    async fn accept(&self) -> io::Result<Stream> {
        match self {
            Self::Tcp(listener) => Stream::tcp(listener.accept().await?.0),
            #[cfg(unix)]
            Self::Ipc(listener) => listener.accept().await.map(Stream::unix),
        }
    }

    /// Accepts for ever, and runs `serve` among `peers` for up to `limit` of them at once.
    pub(super) async fn serve<F: Future<Output = ()> + Send + 'static>(
        &self,
        peers: &mut JoinSet<()>,
        limit: usize,
        stats: &Stats,
        mut serve: impl FnMut(Stream) -> F,
    ) {
        loop {
            let accepted = self.accept().await;
            while peers.try_join_next().is_some() {}
            match accepted {
                Ok(stream) if peers.len() < limit => drop(peers.spawn(serve(stream))),
                Ok(_) => stats.fault(&Fault::Crowded(limit)),
                Err(error) => {
                    // Most likely out of file descriptors, which trying again at once would not mend.
                    stats.unreachable(&error);
                    sleep(RETRY).await;
                }
            }
        }
    }
}
