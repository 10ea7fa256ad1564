//! The page's files and requests. A `GET` changes nothing, and only the page itself can `POST`.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, RawQuery, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::history::Action;
use super::{Error, Studio, suggest};
use crate::daemon::lock;
use crate::daemon::web::{self, SCRIPT, json, values};
use crate::formats::RowEdit;

/// The files that it has beside the live page's, or in their place: path, type and text.
const FILES: [(&str, &str, &str); 11] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/studio.css", "text/css; charset=utf-8", include_str!("page/studio.css")),
    ("/studio.js", SCRIPT, include_str!("page/studio.js")),
    ("/check.js", SCRIPT, include_str!("page/check.js")),
    ("/label.js", SCRIPT, include_str!("page/label.js")),
    ("/library.js", SCRIPT, include_str!("page/library.js")),
    ("/loop.js", SCRIPT, include_str!("page/loop.js")),
    ("/recording.js", SCRIPT, include_str!("page/recording.js")),
    ("/store.js", SCRIPT, include_str!("page/store.js")),
    ("/teach.js", SCRIPT, include_str!("page/teach.js")),
    ("/track.js", SCRIPT, include_str!("page/track.js")),
];

/// The largest request, which is a recording being added.
const BODY_BYTES: usize = 256 << 20;

type Shared = State<Arc<Studio>>;

#[derive(Deserialize)]
struct Edit {
    title: String,
    edits: Vec<RowEdit>,
}

pub(super) fn of(studio: Studio) -> Router {
    let history =
        |action: fn() -> Action| command(move |studio, _: IgnoredAny| studio.folder.perform(action()));
    let mut routes = Router::new()
        .route("/state", get(state))
        .route("/live", get(async |State(studio): Shared| json(&lock(&studio.live).view(&studio.config))))
        .route("/recording", get(recording).post(add_recording))
        .route("/edit", command(edit))
        .route("/undo", history(|| Action::Undo))
        .route("/redo", history(|| Action::Redo))
        .route("/restore", history(|| Action::Restore))
        .route("/dismiss", history(|| Action::Dismiss))
        .route("/teach", command(teach))
        .route("/stop", command(stop))
        .route("/suggest", command(suggest))
        .route("/check", command(check))
        .route("/strictness", command(|studio, level| studio.trainer.set_strictness(level)));
    let shared = web::FILES.into_iter().filter(|(path, ..)| FILES.iter().all(|(own, ..)| own != path));
    for (path, kind, text) in shared.chain(FILES) {
        routes = routes.route(path, get(([(CONTENT_TYPE, kind)], text)));
    }
    routes.layer(DefaultBodyLimit::max(BODY_BYTES)).layer(from_fn(check_origin)).with_state(Arc::new(studio))
}

async fn check_origin(request: Request, next: Next) -> Response {
    match is_own(&request) {
        true => next.run(request).await,
        false => (StatusCode::FORBIDDEN, "only the studio's own page may ask this\n").into_response(),
    }
}

/// Browsers say which page a request comes from, and no page can forge that.
fn is_own(request: &Request) -> bool {
    let header = |name: &str| request.headers().get(name).map(|value| value.as_bytes());
    if request.method() != Method::GET {
        return header("origin").and_then(|origin| origin.strip_prefix(b"http://")) == header("host");
    }
    // Another site may link to the page, but not make it read recordings.
    request.uri().path() == "/" || matches!(header("sec-fetch-site"), None | Some(b"same-origin" | b"none"))
}

/// Does work on a thread of its own, which keeps neither the camera's picture nor a stop waiting.
async fn work(job: impl FnOnce() -> Result<Response, Error> + Send + 'static) -> Response {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(job()));
    match receiver.await {
        Ok(Ok(response)) => response,
        Ok(Err(error)) => (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()).into_response(),
        Err(_) => (StatusCode::INTERNAL_SERVER_ERROR, "the studio failed: see its log").into_response(),
    }
}

/// A `POST` of JSON that is answered with JSON.
fn command<In: DeserializeOwned, Out: Serialize>(
    run: impl Fn(&Studio, In) -> Result<Out, Error> + Clone + Send + Sync + 'static,
) -> MethodRouter<Arc<Studio>> {
    post(move |State(studio): Shared, body: Bytes| {
        work(move || {
            let input = serde_json::from_slice(&body);
            let input = input.map_err(|error| Error::Refused(format!("the request is faulty: {error}")))?;
            Ok(json(&run(&studio, input)?))
        })
    })
}

fn value(query: &Option<String>, key: &str) -> Option<String> {
    values(query.clone(), key).pop()
}

/// How the model stands, and the data set unless the page has it as it is.
async fn state(State(studio): Shared, RawQuery(query): RawQuery) -> Response {
    work(move || {
        let contents = studio.folder.contents();
        let is_new = value(&query, "known").as_ref() != Some(&contents.revision);
        let folder = studio.config.dataset.canonicalize().unwrap_or_default();
        Ok(json(&json!({
            "name": folder.file_name().unwrap_or_default().to_string_lossy(),
            "opens_live": studio.config.opens_live,
            "training": studio.trainer.status(&contents),
            "dataset": is_new.then_some(&contents),
        })))
    })
    .await
}

async fn recording(State(studio): Shared, RawQuery(query): RawQuery) -> Response {
    work(move || {
        let (name, contents) = (value(&query, "name").unwrap_or_default(), studio.folder.contents());
        let drawn = studio.recordings.get(
            contents.path(&name)?,
            &studio.config.reading(),
            contents.rows_of(&name),
        )?;
        let [start, end, longest] = ["start", "end", "longest"].map(|key| value(&query, key)?.parse().ok());
        Ok(drawn.encode(start, end, longest).into_response())
    })
    .await
}

async fn add_recording(State(studio): Shared, RawQuery(query): RawQuery, body: Bytes) -> Response {
    let name = value(&query, "name").unwrap_or_default();
    work(move || Ok(json(&studio.folder.add(&name, body, &studio.config.options)?))).await
}

fn edit(studio: &Studio, Edit { title, edits }: Edit) -> Result<String, Error> {
    let edits = edits.into_iter().map(|edit| RowEdit::new(edit.before, edit.after)).collect();
    studio.folder.perform(Action::Edit { title, edits })
}

fn teach(studio: &Studio, request: super::lesson::Request) -> Result<(), Error> {
    if let Some(fault) = &studio.folder.contents().fault {
        return Err(Error::Refused(fault.clone()));
    }
    let rig = studio.trainer.latest().model.as_ref().map(|model| model.rig().clone());
    lock(&studio.live).begin(request, &studio.config.setup.camera, rig)
}

fn stop(studio: &Studio, _: IgnoredAny) -> Result<(), Error> {
    lock(&studio.live).stop();
    Ok(())
}

fn suggest(studio: &Studio, request: suggest::Request) -> Result<Vec<suggest::Suggestion>, Error> {
    let trained = studio.trainer.current();
    let why =
        || Error::Refused(trained.failure.clone().unwrap_or("mark a few spans of a gesture first".into()));
    let model = trained.model.as_ref().ok_or_else(why)?;
    suggest::suggest(&request, &studio.folder.contents(), model, &trained.unmarked, &studio.config.reading())
}

fn check(studio: &Studio, _: IgnoredAny) -> Result<serde_json::Value, Error> {
    studio.checker.results(&studio.config, &studio.folder.contents(), studio.trainer.settings())
}
