//! Another command's page, with the live page's server, guard, style and drawing.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use crossbeam_channel::Receiver;

use super::{FILES, guard, server};

/// Serves `routes` and `files` (path, type and text) on the calling thread until `stop` disconnects. The
/// live page's files are there too, at the paths that `files` leaves free.
pub fn serve_page(
    listener: TcpListener,
    hosts: Vec<String>,
    mut routes: Router,
    files: &[(&'static str, &'static str, &'static str)],
    stop: Receiver<()>,
) -> io::Result<()> {
    let shared = FILES.iter().filter(|(path, ..)| files.iter().all(|(own, ..)| own != path));
    for &(path, kind, text) in shared.chain(files) {
        routes = routes.route(path, get(([(CONTENT_TYPE, kind)], text)));
    }
    server::run(listener, routes.layer(from_fn_with_state(Arc::from(hosts), guard::check)), stop)
}
