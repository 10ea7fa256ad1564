//! The pilot's page: the drone, who has control, the next step to take, and why it is not moving.
//!
//! The page only watches. It polls `/flight`, and `/scene` for the operator's skeleton.

mod relay;
mod state;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

use super::{Config, DroneState, Reason, Status};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const JSON: [(axum::http::HeaderName, &str); 1] = [(CONTENT_TYPE, "application/json")];
/// How many lines of news the page lists.
const NEWS: usize = 6;

macro_rules! picture {
    ($label:literal) => {
        (
            concat!("/signals/", $label),
            "image/svg+xml",
            include_str!(concat!("../../../docs/signals/", $label, ".svg")),
        )
    };
}

/// The files that the page has beside the live page's, or in their place: path, type and text.
pub const PAGE_FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/flight.css", "text/css; charset=utf-8", include_str!("page/flight.css")),
    ("/flight.js", SCRIPT, include_str!("page/flight.js")),
    ("/airspace.js", SCRIPT, include_str!("page/airspace.js")),
    picture!("have_command"),
    picture!("hover"),
    picture!("land"),
    picture!("move_ahead"),
    picture!("move_downward"),
    picture!("move_to_left"),
    picture!("move_to_right"),
    picture!("move_upward"),
    picture!("wave_off"),
];

#[derive(Clone)]
struct Snapshot {
    at: Instant,
    status: Status,
    drone: DroneState,
    /// Newest first.
    news: VecDeque<(Instant, String)>,
}

/// What a flight shows of itself. The flight never waits for a reader, and skips an update instead.
pub struct Monitor {
    config: Config,
    snapshot: Mutex<Snapshot>,
}

impl Monitor {
    /// For a flight with these settings.
    pub fn new(config: Config) -> Self {
        let (status, drone, news) = (Status::default(), DroneState::READY, VecDeque::new());
        Self { config, snapshot: Mutex::new(Snapshot { at: Instant::now(), status, drone, news }) }
    }

    /// The pilot's status, as a line for a log.
    pub fn describe(&self) -> String {
        let status = self.lock().status.clone();
        status.describe(&self.config)
    }

    /// The routes of the page's data. The skeletons come from the daemon's own page, if its address is given.
    pub fn routes(self: Arc<Self>, daemon_page: Option<SocketAddr>) -> Router {
        let stream = self.config.stream.clone();
        let flight = async move || {
            let snapshot = self.lock().clone();
            (JSON, state::of(&self.config, &snapshot, daemon_page.is_some()).to_string())
        };
        let scene =
            async move || (JSON, relay::scenes(daemon_page, &stream).await.unwrap_or_else(|| "[]".into()));
        Router::new().route("/flight", get(flight)).route("/scene", get(scene))
    }

    pub(super) fn show(&self, status: &Status, drone: &DroneState) {
        if let Ok(mut snapshot) = self.snapshot.try_lock() {
            // The last box stays in the picture while the drone lands.
            let geofence = status.geofence.or(snapshot.status.geofence);
            (snapshot.at, snapshot.status, snapshot.drone) =
                (Instant::now(), Status { geofence, ..status.clone() }, *drone);
        }
        if let Reason::Ended(_) = status.reason {
            self.announce(status.describe(&self.config));
        }
    }

    /// Lists something that is over too soon to be seen as a status. A reader holds the lock only to copy.
    pub(super) fn announce(&self, line: String) {
        let news = &mut self.lock().news;
        news.truncate(NEWS - 1);
        news.push_front((Instant::now(), line));
    }

    fn lock(&self) -> MutexGuard<'_, Snapshot> {
        self.snapshot.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
