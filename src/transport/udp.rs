//! Sends each payload as one datagram, as OSC travels. Nothing comes back, so nobody is waited for.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{UdpSocket, lookup_host};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::Stats;
use super::jobs::{Job, Jobs, Share};
use super::net::PATIENCE;

/// How often the host is looked up again, since it may come back at another address.
const LOOK_UP_EVERY: Duration = Duration::from_secs(2);

/// It is not connected, so that a receiver's absence does not fail the first datagram after its return.
type Route = (UdpSocket, SocketAddr);

/// Sends until told to close.
pub(super) async fn publish(host: String, port: u16, mut jobs: Jobs, stats: Arc<Stats>) -> bool {
    let (found, route) = watch::channel(None::<Arc<Route>>);
    let (load, mut first_try) = (jobs.load.clone(), route.clone());
    let look_up = async {
        let mut ready = Share::new(&load.subscribers, 0);
        loop {
            let known = found.borrow().clone();
            let new = find(&host, port, known.as_deref()).await.inspect_err(|error| stats.unreachable(error));
            found.send_replace(new.ok().flatten().map(Arc::new).or(known));
            ready.set(usize::from(found.borrow().is_some()));
            sleep(LOOK_UP_EVERY).await;
        }
    };
    let send = async {
        let _ = first_try.changed().await;
        while let Job::Send { payload, .. } = jobs.next().await {
            let Some(route) = route.borrow().clone() else { continue };
            if let Err(error) = route.0.send_to(&payload, route.1).await {
                stats.unsent(&error);
            }
        }
    };
    tokio::select! {
        () = send => true,
        never = look_up => never,
    }
}

/// A route to the host, unless it is the one that is known.
async fn find(host: &str, port: u16, known: Option<&Route>) -> io::Result<Option<Route>> {
    // Most receivers listen on IPv4 alone.
    let addresses = timeout(PATIENCE, lookup_host((host, port))).await??;
    let address = addresses.min_by_key(|it| (it.is_ipv6(), *it)).ok_or(io::ErrorKind::AddrNotAvailable)?;
    if known.is_some_and(|(_, known)| *known == address) {
        return Ok(None);
    }
    let own = match address {
        _ if address.ip().is_loopback() => address.ip(),
        SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let socket = UdpSocket::bind((own, 0)).await?;
    socket.set_broadcast(true)?;
    Ok(Some((socket, address)))
}
