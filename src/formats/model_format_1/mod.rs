//! The migration of model format 1, in which each method had a detector of its own.
//!
//! The classifiers of clips are taken over unchanged. Each live classifier is rewritten as features,
//! one linear layer and gates, so that the one detector gives nearly its decisions.

mod auto;
mod hankel;
mod paper;
mod parts;
mod trajectory;

use std::sync::Arc;

use serde::Deserialize;

use crate::recognizer::model::{Learned, Unchecked};
use crate::recognizer::{Model, Settings};
use crate::skeleton::{MAX_JOINTS, Rig};

use self::auto::Auto;
use self::hankel::HankelModel;
use self::parts::require;
use self::trajectory::TrajectoryModel;

#[derive(Deserialize)]
pub(super) struct Stored {
    rig: Rig,
    labels: Arc<[Arc<str>]>,
    rate: f64,
    classifier: Family,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Family {
    Auto(Box<Auto>),
    Hankel(Box<HankelModel>),
    Trajectory(Box<TrajectoryModel>),
}

impl Stored {
    pub fn migrate(self) -> Result<Model, String> {
        let Self { rig, labels, rate, classifier } = self;
        require(rig.joints.len() <= MAX_JOINTS && !labels.is_empty(), "list of joints or labels")?;
        let (settings, embedding, live, clips) = match classifier {
            Family::Auto(model) => model.migrate(rate)?,
            Family::Hankel(model) => model.migrate(&rig, labels.len(), rate)?,
            Family::Trajectory(model) => model.migrate(&rig, labels.len(), rate)?,
        };
        let (settings, learned) =
            (Settings { rate: Some(rate), ..settings }, Learned { rig, labels, embedding, live, clips });
        Unchecked { settings, camera: None, learned }.try_into()
    }
}
