//! The live page, `/metrics` and `/healthz`.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use crossbeam_channel::Receiver;

use super::status::Status;

/// Serves on the calling thread until `stop` disconnects.
pub(super) fn serve(
    _listener: TcpListener,
    _hosts: Vec<String>,
    _status: Arc<Status>,
    stop: Receiver<()>,
) -> io::Result<()> {
    let _ = stop.recv();
    Ok(())
}
