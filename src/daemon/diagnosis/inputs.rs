//! The troubles that belong to no stream: those of an input, and of the daemon itself.

use std::time::Duration;

use crate::daemon::status::{InputStatus, Status};
use crate::daemon::trouble::{Cause, Trouble};

/// So long without a heartbeat is no hiccup.
const STUCK: Duration = Duration::from_secs(2);
/// How long an input's last complaint is shown.
const RECENT: Duration = Duration::from_secs(5);

/// A daemon that is stuck, and then a model that is missing or refused.
pub(in crate::daemon) fn of_daemon(status: &Status) -> Vec<Trouble> {
    let stuck = status.heartbeat_age().filter(|&age| age > STUCK).map(|age| {
        Cause::Stuck
            .because(format!("No heartbeat for {} s. Is an output no longer being read?", age.as_secs()))
    });
    stuck.into_iter().chain(status.model_status().trouble).collect()
}

pub(in crate::daemon) fn of_input(input: &InputStatus) -> Option<Trouble> {
    if let Some((_, trouble)) = input.last_complaint().filter(|(ago, _)| *ago < RECENT) {
        return Some(trouble);
    }
    if input.has_ended() {
        return Some(Cause::Ended.because(format!("{} has been played to its end.", input.source)));
    }
    let (socket, source, messages) = (input.socket.as_ref()?, &input.source, input.messages.get());
    Some(if let Some(why) = socket.last_fault().filter(|_| messages == 0) {
        Cause::NotUnderstood.because(why)
    } else if socket.peers() == 0 && socket.connections() == 0 {
        Cause::NoPublisher.because(format!("None is connected at {source}."))
    } else if socket.peers() == 0 {
        publisher_gone(source)
    } else if messages == 0 {
        Cause::NoFramesYet.because(format!("{source} is connected, but has sent nothing on our topics."))
    } else if messages == input.ignored.get() {
        Cause::OtherTopics.because(format!("{source} sends only other topics, or no skeletons."))
    } else {
        return None;
    })
}

/// Whether work on its messages has lately been shed.
pub(in crate::daemon) fn is_overloaded(input: &InputStatus) -> bool {
    input.last_complaint().is_some_and(|(ago, trouble)| ago < RECENT && trouble.cause == Cause::Behind)
}

/// The trouble of a stream that was asked after, and is not known.
pub(in crate::daemon) fn absent() -> Trouble {
    Cause::Absent.because("None are arriving under this name.")
}

pub(super) fn publisher_gone(source: &str) -> Trouble {
    Cause::PublisherGone.because(format!("Waiting for it to come back at {source}."))
}
