//! Connections, bounded in number, size and idle time.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use crossbeam_channel::Receiver;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// One more closes the oldest, so that stalled clients cannot lock out a health check.
const CONNECTIONS: usize = 64;
/// The longest request line and headers.
const REQUEST_BYTES: usize = 64 << 10;
/// How long a connection may take over its next request.
const IDLE: Duration = Duration::from_secs(10);

/// Serves on the calling thread until `stop` disconnects.
pub(super) fn run(listener: std::net::TcpListener, routes: Router, stop: Receiver<()>) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        tokio::select! {
            () = accept(listener, routes) => {}
            _ = tokio::task::spawn_blocking(move || stop.recv()) => {}
        }
        Ok(())
    })
}

async fn accept(mut listener: TcpListener, routes: Router) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(REQUEST_BYTES);
    let mut open = VecDeque::<JoinHandle<_>>::new();
    loop {
        // Unlike the socket's own, this `accept` waits out errors such as too many open files.
        let (socket, _) = Listener::accept(&mut listener).await;
        let _ = socket.set_nodelay(true);
        open.retain(|task| !task.is_finished());
        if open.len() == CONNECTIONS
            && let Some(oldest) = open.pop_front()
        {
            oldest.abort();
        }
        let service = TowerToHyperService::new(routes.clone());
        open.push_back(tokio::spawn(http.serve_connection(TokioIo::new(socket), service)));
        tokio::task::yield_now().await;
    }
}
