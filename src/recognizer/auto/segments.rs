//! Stretches of the training takes, against which a stream or a clip is aligned.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::gram::Components;
use crate::geometry::fixed_rank::{Metric, Templates, Trajectory};

/// The whole body's components come first, and these many of them make a trajectory.
pub(crate) const POSTURE: usize = 16;
/// The numbers in a [`State`].
pub(crate) const STATE: usize = 2 * POSTURE;

/// A posture and its velocity.
pub(crate) type State = [f32; STATE];

/// The state of a body that is at `now`, and was at `before` an eighth of a second ago.
pub(crate) fn state(now: &Components, before: &Components) -> State {
    std::array::from_fn(|i| if i < POSTURE { now[i] } else { 2.0 * (now[i - POSTURE] - before[i - POSTURE]) })
}

/// Trajectories of [`State`]s.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Segments {
    pub trajectories: Vec<Trajectory>,
    /// The root of the alignment cost a frame at which a likeness has fallen to 1/e.
    pub scale: f32,
    #[serde(skip)]
    templates: OnceLock<Arc<Templates>>,
}

impl Segments {
    pub fn new(trajectories: Vec<Trajectory>, scale: f32) -> Self {
        Self { trajectories, scale, templates: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.trajectories.len()
    }

    pub fn templates(&self) -> &Templates {
        let lay_out = || Templates::new(Metric::Euclidean, &self.trajectories.iter().collect::<Vec<_>>());
        self.templates.get_or_init(|| Arc::new(lay_out()))
    }

    /// The root mean square distance along an alignment with one of them, from its cost.
    pub fn distance(&self, segment: usize, cost: f32) -> f32 {
        (cost.max(0.0) / self.trajectories[segment].len() as f32).sqrt()
    }

    /// From 0 to 1: how alike an alignment of this cost is.
    pub fn likeness(&self, segment: usize, cost: f32) -> f32 {
        (-self.distance(segment, cost) / self.scale).max(-30.0).exp()
    }

    pub fn is_sound(&self) -> bool {
        (1e-6..1e6).contains(&self.scale) && self.trajectories.iter().all(|one| one.is_sound(STATE))
    }
}
