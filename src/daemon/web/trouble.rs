//! Why there are no labels, in words that say what to do about it.

use std::time::Duration;

use serde::Serialize;

use crate::daemon::status::{InputStatus, PersonView, Status, StreamView};
use crate::recognizer::Silence;

/// So long without a heartbeat is no hiccup.
const STUCK: Duration = Duration::from_secs(2);
/// The age in seconds from which a stream's data is called stale.
const STALE: f64 = 0.75;
/// How long an input's last fault is shown.
const RECENT: Duration = Duration::from_secs(5);

/// One reason for silence.
#[derive(Serialize)]
pub(super) struct Trouble {
    /// Whether something is wrong, as against merely not ready.
    pub fault: bool,
    pub title: &'static str,
    pub detail: String,
}

fn fault(title: &'static str, detail: impl Into<String>) -> Trouble {
    Trouble { fault: true, title, detail: detail.into() }
}

fn waiting(title: &'static str, detail: impl Into<String>) -> Trouble {
    Trouble { fault: false, title, detail: detail.into() }
}

pub(super) fn of_daemon(status: &Status) -> Option<Trouble> {
    let age = status.heartbeat_age().filter(|&age| age > STUCK)?.as_secs();
    Some(fault(
        "The daemon is stuck",
        format!("No heartbeat for {age} s. Is an output no longer being read?"),
    ))
}

pub(super) fn of_input(input: &InputStatus) -> Option<Trouble> {
    if let Some((_, why)) = input.last_fault().filter(|(ago, _)| *ago < RECENT) {
        return Some(fault("Messages are turned away", why));
    }
    let (socket, source, messages) = (input.socket.as_ref()?, &input.source, input.messages.get());
    if let Some(why) = socket.last_fault().filter(|_| messages == 0) {
        Some(fault("The publisher is not understood", why))
    } else if socket.peers() == 0 && socket.connections() == 0 {
        Some(waiting("Waiting for a publisher", format!("None is connected at {source}.")))
    } else if socket.peers() == 0 {
        Some(fault("The publisher has gone", format!("Waiting for it to come back at {source}.")))
    } else if messages == 0 {
        Some(waiting("No frames yet", format!("{source} is connected, but has sent nothing on our topics.")))
    } else if messages == input.ignored.get() {
        Some(fault("No frames yet", format!("{source} sends only other topics, or no skeletons.")))
    } else {
        None
    }
}

/// What is wrong with the frames themselves, whoever is in them.
fn of_frames(stream: &StreamView) -> Option<Trouble> {
    let StreamView { age, late, delay, .. } = *stream;
    match &stream.refusal {
        // One bad frame among good ones is only counted.
        Some(why) if stream.frames == 0 || age > STALE => Some(fault("Frames are refused", why)),
        _ if age <= STALE => None,
        _ if delay > STALE / 2.0 => {
            Some(fault("The daemon is behind", format!("Frames wait {delay:.1} s for it.")))
        }
        _ if late > STALE => {
            Some(fault("Frames arrive late", format!("They are {late:.1} s behind their own times.")))
        }
        _ => Some(fault("No fresh frames", format!("The camera has been silent or frozen for {age:.0} s."))),
    }
}

/// The first of these streams that gives no fresh, usable frames.
pub(super) fn of_streams(status: &Status, names: &[String]) -> Option<Trouble> {
    let streams = if names.is_empty() { Vec::new() } else { status.streams() };
    names.iter().find_map(|name| {
        let trouble = match streams.iter().find(|stream| *stream.name == **name) {
            Some(stream) => of_frames(stream)?,
            None => fault("No frames", "None are arriving."),
        };
        Some(Trouble { detail: format!("stream {name:?}: {}", trouble.detail), ..trouble })
    })
}

/// `None` if at least one of its people is being scored.
pub(super) fn of_stream(stream: &StreamView) -> Option<Trouble> {
    of_frames(stream).or_else(|| match stream.people.first() {
        None => Some(waiting("Nobody in view", "Frames are arriving, with no body to follow.")),
        Some(first) if stream.people.iter().all(|person| person.scores.is_err()) => of_person(first),
        Some(_) => None,
    })
}

pub(super) fn of_person(person: &PersonView) -> Option<Trouble> {
    Some(match person.scores.as_ref().err()? {
        _ if person.body.is_none() => waiting("Out of sight", "The person is not in the latest frame."),
        Silence::WarmingUp => waiting("Warming up", "Collecting enough frames to decide on."),
        Silence::MissingJoints(names) => {
            fault("Joints are missing", format!("Not seen: {}.", names.join(", ")))
        }
    })
}
