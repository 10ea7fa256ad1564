//! The trajectory method.
#![allow(unused_variables, dead_code)]

use serde::{Deserialize, Serialize};

use super::{Method, Score};
use crate::skeleton::{Clip, Point, Rig};

/// What the method learned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrajectoryModel {}

impl TrajectoryModel {
    pub(super) fn method(&self) -> Method {
        todo!()
    }

    pub(super) fn classify(&self, clip: Clip<'_>) -> Option<Vec<Score>> {
        todo!()
    }

    pub(super) fn settings(&self) -> Vec<(&'static str, String)> {
        todo!()
    }

    pub(super) fn check(&self, rig: &Rig, classes: usize) -> Result<(), String> {
        todo!()
    }
}

/// One person's sliding state.
pub(crate) struct TrajectoryWindow {}

impl TrajectoryWindow {
    pub(crate) fn new(model: &TrajectoryModel) -> Self {
        todo!()
    }

    /// Takes the next pose, at the model's rate. Short gaps are already bridged.
    pub(crate) fn push(&mut self, model: &TrajectoryModel, pose: &[Option<Point>]) {
        todo!()
    }

    /// Scores the window. Returns how many poses ago the best class's evidence began, or
    /// `None` to abstain (too few poses, joints missing).
    pub(crate) fn score(&mut self, model: &TrajectoryModel, scores: &mut [Score]) -> Option<usize> {
        todo!()
    }

    /// Forgets the poses, after a break in the stream.
    pub(crate) fn clear(&mut self) {
        todo!()
    }
}
