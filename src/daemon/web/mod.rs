//! The live page, `/metrics` and `/healthz`.
//!
//! The page polls: `/overview` a few times a second, and `/scenes` at frame rate for the streams that
//! it shows. So nothing is done, or queued, for a page that is closed, hidden or slow.

mod guard;
pub(super) mod guest;
mod health;
mod metrics;
mod overview;
mod scene;
mod server;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{RawQuery, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use crossbeam_channel::Receiver;
use serde::Serialize;
use tokio::sync::Mutex;

use super::status::Status;
pub(crate) use scene::{Picture, id_text};

/// The page's files: path, type and text.
pub(crate) const FILES: [(&str, &str, &str); 8] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("/icon.svg", "image/svg+xml", include_str!("page/icon.svg")),
    ("/main.js", SCRIPT, include_str!("page/main.js")),
    ("/dom.js", SCRIPT, include_str!("page/dom.js")),
    ("/panels.js", SCRIPT, include_str!("page/panels.js")),
    ("/stage.js", SCRIPT, include_str!("page/stage.js")),
    ("/timeline.js", SCRIPT, include_str!("page/timeline.js")),
];
pub(crate) const SCRIPT: &str = "text/javascript; charset=utf-8";

/// After an answer the thread rests so many times as long as that took: it uses a tenth of a core at most.
const REST: u32 = 9;
/// On a crowded machine an answer takes long without costing much.
const LONGEST_REST: Duration = Duration::from_millis(500);

/// Serves on the calling thread until `stop` disconnects. `hosts` are its names beside `localhost`.
pub(super) fn serve(
    listener: TcpListener,
    hosts: Vec<String>,
    status: Arc<Status>,
    stop: Receiver<()>,
) -> io::Result<()> {
    let mut routes = Router::new()
        .route("/overview", get(overview))
        .route("/scenes", get(scenes))
        .route("/metrics", get(metrics))
        .route_layer(from_fn_with_state(Arc::new(Mutex::new(Instant::now())), take_turns))
        .route("/healthz", get(health));
    for (path, kind, text) in FILES {
        routes = routes.route(path, get(([(CONTENT_TYPE, kind)], text)));
    }
    run(listener, routes.with_state(status), hosts, stop)
}

/// Serves any routes, within the limits and behind the guard, until `stop` disconnects.
pub(crate) fn run(
    listener: TcpListener,
    routes: Router,
    hosts: Vec<String>,
    stop: Receiver<()>,
) -> io::Result<()> {
    server::run(listener, routes.layer(from_fn_with_state(Arc::from(hosts), guard::check)), stop)
}

/// Answers in order of arrival, each after the rest that the one before has earned.
async fn take_turns(State(rested): State<Arc<Mutex<Instant>>>, request: Request, next: Next) -> Response {
    let mut rested = rested.lock().await;
    if *rested > Instant::now() {
        tokio::time::sleep_until((*rested).into()).await;
    }
    let begun = Instant::now();
    let response = next.run(request).await;
    *rested = Instant::now() + (begun.elapsed() * REST).min(LONGEST_REST);
    response
}

async fn overview(State(status): State<Arc<Status>>, RawQuery(query): RawQuery) -> Response {
    status.note_viewer();
    let after = values(query, "after").first().and_then(|seq| seq.parse().ok());
    json(&overview::of(&status, after.unwrap_or(0)))
}

async fn scenes(State(status): State<Arc<Status>>, RawQuery(query): RawQuery) -> Response {
    let names = values(query, "stream");
    if names.len() > scene::AT_ONCE {
        return (StatusCode::BAD_REQUEST, format!("ask for at most {} streams\n", scene::AT_ONCE))
            .into_response();
    }
    json(&scene::of(&status, &names))
}

async fn metrics(State(status): State<Arc<Status>>) -> Response {
    ([(CONTENT_TYPE, metrics::MEDIA_TYPE)], metrics::text(status)).into_response()
}

async fn health(State(status): State<Arc<Status>>, RawQuery(query): RawQuery) -> (StatusCode, String) {
    let (healthy, body) = health::of(&status, &values(query, "stream"));
    (if healthy { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, body)
}

/// What a query gives for one key.
pub(crate) fn values(query: Option<String>, key: &str) -> Vec<String> {
    let pairs = form_urlencoded::parse(query.as_deref().unwrap_or_default().as_bytes());
    pairs.filter(|(name, _)| name == key).map(|(_, value)| value.into_owned()).collect()
}

pub(crate) fn json(value: &impl Serialize) -> Response {
    let body = serde_json::to_vec(value).expect("every key is a string");
    ([(CONTENT_TYPE, "application/json")], body).into_response()
}
