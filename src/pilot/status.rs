//! Why the rules gave their last order.

use std::sync::Arc;

use super::geofence::Geofence;
use super::progress::Progress;
use super::reason::LEAST_RATE;
use super::{Config, Ending, Order, Reason};
use crate::skeleton::PersonId;

/// The last order, and what led to it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// What the drone is told.
    pub order: Order,
    /// Why.
    pub reason: Reason,
    /// Who has control.
    pub operator: Option<PersonId>,
    /// What the operator signals.
    pub label: Option<Arc<str>>,
    /// Towards a landing if somebody has control, and otherwise the furthest towards taking it.
    pub(super) progress: Progress,
    /// `None` until the drone is handed over.
    pub(super) geofence: Option<Geofence>,
}

impl Status {
    /// The reason, in words.
    pub fn why(&self, config: &Config) -> String {
        match self.reason {
            Reason::Untaken if self.progress.step > 0 => {
                format!("now hold {:?} to take it", config.settings.take.last)
            }
            Reason::Untaken => format!("hold {} to take it", config.settings.take),
            Reason::TwoSignalling => "two people are signalling".into(),
            Reason::Unfit(cause) | Reason::Ended(Ending::Lost(cause)) => cause.into(),
            Reason::Ended(Ending::Released) => "the operator gave it up".into(),
            Reason::Ended(Ending::Landed) => "the operator ordered a landing".into(),
            Reason::NoMove => "no move is signalled".into(),
            Reason::Landing => "it lands if the signal is held".into(),
            Reason::Doubt => format!("there is some sign of {:?}", config.settings.release),
            Reason::SlowCamera => {
                format!("the camera is too slow to stop by, at under {LEAST_RATE} frames a second")
            }
            Reason::TimeUp => "the move has had its time; stop and signal again".into(),
            Reason::Edge => "the drone is at the edge of its box".into(),
            Reason::Floor => "the drone is at its floor".into(),
            Reason::Signalled => format!("{:?} is signalled", self.label.as_deref().unwrap_or_default()),
        }
    }

    /// All of it, as a line for the log.
    pub fn describe(&self, config: &Config) -> String {
        let why = self.why(config);
        match (&self.operator, self.reason) {
            (_, Reason::Ended(_)) => format!("control has ended: {why}"),
            (None, _) => format!("nobody has control: {why}"),
            (Some(operator), reason) => {
                let doing = if reason == Reason::Signalled { "moving" } else { "hovering" };
                format!("person {} has control: {doing}, as {why}", serde_json::json!(operator))
            }
        }
    }
}
