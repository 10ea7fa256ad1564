//! One person: poses in, events out.

use std::sync::Arc;

use super::auto::AutoWindow;
use super::decider::Decider;
use super::hankel::HankelWindow;
use super::trajectory::TrajectoryWindow;
use super::{Classifier, EndReason, EventKind, Model, Score};
use crate::skeleton::{Point, Resampler, Tick};

/// How much work a frame gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Update the windows, and decide nothing: for catching up.
    Skip,
    /// Decide, and report starts and ends.
    Decide,
    /// Decide, and report every class's score too.
    Report,
}

/// Why nothing can be said of a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Silence {
    /// Too few frames have been seen.
    WarmingUp,
    /// These joints have been missing for too long.
    MissingJoints(Vec<String>),
}

/// Follows one person's poses, and says when a gesture starts and ends.
pub struct Detector {
    resampler: Resampler,
    state: State,
}

/// All that follows the resampler.
struct State {
    model: Arc<Model>,
    window: Window,
    decider: Decider,
    scores: Vec<Score>,
    scored: bool,
    missing: Vec<bool>,
    /// The time of the window's first pose, and the onset of the active label.
    first: Option<f64>,
    since: f64,
}

enum Window {
    Auto(Box<AutoWindow>),
    Hankel(Box<HankelWindow>),
    Trajectory(Box<TrajectoryWindow>),
}

/// Runs `$body` on a window and the classifier that it was made for.
macro_rules! with_method {
    ($state:expr, |$window:ident, $classifier:ident| $body:expr) => {
        match (&mut $state.window, &$state.model.classifier) {
            (Window::Auto($window), Classifier::Auto($classifier)) => $body,
            (Window::Hankel($window), Classifier::Hankel($classifier)) => $body,
            (Window::Trajectory($window), Classifier::Trajectory($classifier)) => $body,
            _ => unreachable!("a window is made from its model"),
        }
    };
}

impl Detector {
    /// A detector that has seen nothing.
    pub fn new(model: Arc<Model>) -> Self {
        let window = match &model.classifier {
            Classifier::Auto(model) => Window::Auto(Box::new(AutoWindow::new(model))),
            Classifier::Hankel(model) => Window::Hankel(Box::new(HankelWindow::new(model))),
            Classifier::Trajectory(model) => Window::Trajectory(Box::new(TrajectoryWindow::new(model))),
        };
        let resampler = Resampler::new(model.rate);
        let scores = vec![Score::default(); model.labels.len()];
        let missing = vec![false; model.rig.joints.len()];
        let decider = Decider::new(model.rules());
        Self {
            resampler,
            state: State { model, window, decider, scores, scored: false, missing, first: None, since: 0.0 },
        }
    }

    /// Takes the pose at time `t`, which rises strictly. Events happen at `t`.
    pub fn push(&mut self, t: f64, pose: &[Option<Point>], pace: Pace, emit: &mut dyn FnMut(EventKind)) {
        let state = &mut self.state;
        self.resampler.push(t, pose, &mut |tick| match tick {
            Tick::Break => {
                state.missing.fill(true);
                state.forget(EndReason::Lost).into_iter().for_each(&mut *emit);
            }
            Tick::Pose(at, pose) => {
                state.first.get_or_insert(at);
                state.missing.iter_mut().zip(pose).for_each(|(missing, joint)| *missing = joint.is_none());
                with_method!(state, |window, classifier| window.push(classifier, pose));
                if pace != Pace::Skip {
                    state.decide(at.min(t), pace, emit);
                }
            }
        });
    }

    /// Ends the active performance, if there is one, and forgets the poses.
    pub fn interrupt(&mut self, reason: EndReason) -> Option<EventKind> {
        self.resampler.clear();
        self.state.forget(reason)
    }

    /// The label being performed.
    pub fn active(&self) -> Option<&Arc<str>> {
        self.state.decider.active().map(|label| &self.state.model.labels[label])
    }

    /// The labels of which there is some sign, though it may be far too weak to start them.
    pub fn suspected(&self) -> impl Iterator<Item = &Arc<str>> {
        let State { model, scores, scored, .. } = &self.state;
        model
            .labels
            .iter()
            .zip(scores)
            .filter(|(_, score)| *scored && score.value > 0.2)
            .map(|(label, _)| label)
    }

    /// The joints that the label at this place needs, and that are now out of view.
    pub fn missing_joints(&self, label: usize) -> impl Iterator<Item = &str> {
        let State { model, missing, .. } = &self.state;
        let needed = move |joint: &usize| match &model.classifier {
            Classifier::Auto(auto) => auto.live.classes[label].needs.contains(joint),
            _ => true,
        };
        (0..missing.len())
            .filter(|&joint| missing[joint])
            .filter(needed)
            .map(|joint| &*model.rig.joints[joint])
    }

    /// The scores of the last decision, or why there was none.
    pub fn scores(&self) -> Result<&[Score], Silence> {
        let State { model, scores, scored, missing, .. } = &self.state;
        if *scored {
            return Ok(scores);
        }
        let names = model.rig.joints.iter().zip(missing).filter(|(_, missing)| **missing);
        let names: Vec<String> = names.map(|(name, _)| name.clone()).collect();
        Err(if names.is_empty() { Silence::WarmingUp } else { Silence::MissingJoints(names) })
    }
}

impl State {
    fn decide(&mut self, t: f64, pace: Pace, emit: &mut dyn FnMut(EventKind)) {
        let onset = with_method!(self, |window, classifier| window.score(classifier, &mut self.scores));
        self.scored = onset.is_some();
        let Some(onset) = onset else {
            return self.abandon(EndReason::Lost).into_iter().for_each(emit);
        };
        if pace == Pace::Report {
            emit(EventKind::Scores { labels: self.model.labels.clone(), scores: self.scores.clone() });
        }
        let change = self.decider.decide(t, &self.scores);
        if let Some(label) = change.ended {
            emit(self.end(label, EndReason::Finished));
        }
        if let Some(label) = change.started {
            self.since = (t - onset as f64 / self.model.rate).max(self.first.unwrap_or(t));
            let confidence = self.scores[label].confidence;
            emit(EventKind::Start { label: self.model.labels[label].clone(), confidence, since: self.since });
        }
    }

    fn end(&self, label: usize, reason: EndReason) -> EventKind {
        EventKind::End { label: self.model.labels[label].clone(), since: self.since, reason }
    }

    fn abandon(&mut self, reason: EndReason) -> Option<EventKind> {
        self.decider.clear().map(|label| self.end(label, reason))
    }

    fn forget(&mut self, reason: EndReason) -> Option<EventKind> {
        with_method!(self, |window, _classifier| window.clear());
        (self.scored, self.first) = (false, None);
        self.abandon(reason)
    }
}
