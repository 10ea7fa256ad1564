//! A flight as the page draws it. Places are metres to the operator's right, away from them, and up.

use serde_json::{Value, json};

use super::{PAGE_FILES, Snapshot};
use crate::pilot::geofence::Geofence;
use crate::pilot::{Action, Config, DroneAddress, Facing, Order, Position, Reason, Sequence};
use crate::skeleton::PersonId;

pub(super) fn of(config: &Config, Snapshot { at, status, drone, news }: &Snapshot, has_scene: bool) -> Value {
    let settings = &config.settings;
    let sign = if config.faces == Facing::Away { 1.0 } else { -1.0 };
    let place = |position: Position| [sign * position.y, sign * position.x, position.z];
    let geofence = status.geofence.unwrap_or(Geofence::handed_over_at(drone.position));
    let step = if let Order::Move { step, .. } = status.order { Some(place(step.offset())) } else { None };
    let due = if status.operator.is_some() { config.landings.first() } else { Some(&settings.take) };
    let moves = config.commands.iter().filter(|(_, action)| !matches!(action, Action::Hover | Action::Land));
    json!({
        "age": at.elapsed().as_secs_f64(),
        "stream": config.stream,
        "has_scene": has_scene,
        "drone": settings.drone.as_ref().map(|address| match address {
            DroneAddress::MavlinkIn(at) | DroneAddress::MavlinkOut(at) => format!("MAVLink at {at}"),
            DroneAddress::Tello(at) => format!("Tello at {at}"),
        }),
        "faces": config.faces,
        // As text, since JavaScript would round a number above 2^53.
        "operator": status.operator.as_ref().map(|id| match id {
            PersonId::Number(number) => number.to_string(),
            PersonId::Text(text) => text.to_string(),
        }),
        "label": status.label,
        "why": status.why(config),
        "hindered": !matches!(status.reason, Reason::Untaken | Reason::NoMove | Reason::Landing | Reason::Signalled | Reason::Ended(_)),
        "position": place(drone.position),
        "step": step,
        "height": drone.height,
        "centre": place(geofence.centre),
        "reach": [settings.box_level, settings.box_level, settings.box_vertical],
        "floor": drone.position.z - geofence.clearance(settings, drone),
        "sequence": due.iter().flat_map(|due: &&Sequence| due.labels()).map(signal).collect::<Value>(),
        "progress": {"step": status.progress.step, "held": status.progress.held},
        "moves": moves.map(|(label, action)| json!({"signal": signal(label), "action": action})).collect::<Value>(),
        "release": signal(&settings.release),
        "news": news.iter().map(|(at, line)| json!({"ago": at.elapsed().as_secs_f64(), "line": line})).collect::<Value>(),
    })
}

/// A label, and its picture if it is one of the built-in signals.
fn signal(label: &str) -> Value {
    let picture =
        PAGE_FILES.iter().map(|(path, ..)| path).find(|path| path.strip_prefix("/signals/") == Some(label));
    json!({"label": label, "picture": picture.map(|path| &path[1..])})
}
