//! The whole daemon in brief: model, inputs, a line for each stream, and new events.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::scene::id_text;
use crate::daemon::diagnosis::inputs::{absent, of_daemon, of_input};
use crate::daemon::status::{InputStatus, RecentEvent, Status, StreamView};
use crate::daemon::trouble::{Cause, Trouble};
use crate::recognizer::EventKind;

#[derive(Serialize)]
pub(super) struct Overview {
    run: String,
    uptime: f64,
    /// Why nothing on the page is current.
    stuck: Option<Trouble>,
    /// What to say of a stream that is not listed.
    absent: Trouble,
    model: Value,
    inputs: Vec<Value>,
    outputs: Vec<Value>,
    streams: Vec<Summary>,
    events: Vec<Value>,
}

#[derive(Serialize)]
struct Summary {
    name: Arc<str>,
    people: usize,
    active: Vec<Arc<str>>,
    awake: bool,
    troubled: bool,
}

/// The overview, with the events whose `seq` is above `after`. Times are seconds of uptime.
pub(super) fn of(status: &Status, after: u64) -> Overview {
    let model = status.model_status();
    let outputs = status.outputs.iter();
    let events = status.recent_events().into_iter().filter(|event| event.seq > after);
    Overview {
        run: status.run.clone(),
        stuck: of_daemon(status).into_iter().find(|trouble| trouble.cause == Cause::Stuck),
        absent: absent(),
        model: json!({
            "name": model.name,
            "method": model.model.method(),
            "labels": model.labels(),
            "dims": model.model.rig().dims,
            "trouble": model.trouble,
        }),
        inputs: status.inputs.iter().map(|source| input(source)).collect(),
        outputs: outputs.map(|to| json!({"sink": to.endpoint, "subscribers": to.socket.peers()})).collect(),
        streams: status.streams().iter().map(summary).collect(),
        events: events.filter_map(|recent| event(status, recent)).collect(),
        uptime: status.started.elapsed().as_secs_f64(),
    }
}

fn input(input: &InputStatus) -> Value {
    json!({
        "source": input.source,
        "messages": input.messages.get(),
        "bad": input.bad.get() + input.socket.as_ref().map_or(0, |socket| socket.oversized()),
        "trouble": of_input(input),
    })
}

fn summary(stream: &StreamView) -> Summary {
    Summary {
        name: stream.name.clone(),
        people: stream.people.len(),
        active: stream.people.iter().filter_map(|person| person.active.clone()).unique().collect(),
        awake: stream.awake,
        troubled: stream.troubles.iter().any(Trouble::is_wrong),
    }
}

fn event(status: &Status, RecentEvent { seq, sent, stream, event }: RecentEvent) -> Option<Value> {
    let mut value = match event.kind {
        EventKind::Start { label, confidence, since } => {
            json!({"type": "start", "label": label, "confidence": confidence, "lasted": event.t - since})
        }
        EventKind::End { label, since, reason, .. } => {
            json!({"type": "end", "label": label, "reason": reason, "lasted": event.t - since})
        }
        EventKind::Lost { last } => json!({"type": "lost", "label": last.map(|(label, _)| label)}),
        EventKind::Scores { .. } => return None,
    };
    value["seq"] = json!(seq);
    value["at"] = json!((sent - status.started).as_secs_f64());
    value["stream"] = json!(stream);
    value["person"] = json!(event.person.as_ref().map(id_text));
    Some(value)
}
