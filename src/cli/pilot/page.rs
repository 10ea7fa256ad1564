//! The pilot's page, on a thread of its own.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::Context;
use crossbeam_channel::Receiver;

use crate::daemon::serve_page;
use crate::pilot::{Monitor, PAGE_FILES};

/// Serves it until `stop` disconnects or the process ends, and gives its real address. A page that fails
/// later does not end the flight.
pub(in crate::cli) fn serve(
    monitor: &Arc<Monitor>,
    address: &str,
    hosts: Vec<String>,
    daemon_page: Option<SocketAddr>,
    stop: Receiver<()>,
) -> anyhow::Result<SocketAddr> {
    let listener =
        TcpListener::bind(address).with_context(|| format!("cannot serve the page at {address}"))?;
    let (real, routes) = (listener.local_addr()?, monitor.clone().routes(daemon_page));
    std::thread::Builder::new().name("page".into()).spawn(move || {
        if let Err(error) = serve_page(listener, hosts, routes, PAGE_FILES, stop) {
            log::warn!("the page has stopped: {error}");
        }
    })?;
    Ok(real)
}
