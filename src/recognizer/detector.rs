//! One person: poses in, events out.

use std::sync::Arc;

use super::class::{Class, Kind};
use super::decide::Decider;
use super::event::{EndReason, EventKind, Repetitions, Score};
use super::live::{ScoreStream, WARM_UP};
use super::model::{Learned, Model};
use super::normalise::Normaliser;
use super::projection::ticks;
use super::repetition::CycleCounter;
use super::smooth::MovingAverage;
use super::stillness::Stillness;
use crate::skeleton::{Point, Resampler, Tick};

/// A score of this share of the usual level, for one pose, is a sign of its label.
const SIGN: f32 = 0.4;
/// After so many seconds without a decision, earlier scores say nothing of the present.
const STALE: f64 = 1.0;
/// The weight of the newest step in the mean time between frames.
const PERIOD_SHARE: f64 = 0.35;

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
    stages: Stages,
}

/// All that follows the resampler.
struct Stages {
    model: Arc<Model>,
    normaliser: Normaliser,
    stream: ScoreStream,
    smoothers: Vec<MovingAverage>,
    evidence: Vec<f32>,
    decider: Decider,
    counter: CycleCounter,
    /// Only if a label ends at rest.
    stillness: Option<Stillness>,
    scores: Vec<Score>,
    scored: bool,
    seen: Vec<bool>,
    /// The normalised poses in all, and those since the last decision.
    poses: usize,
    undecided: usize,
    /// The time of the first of them, and the onset of the active label.
    first: f64,
    since: f64,
    /// The time of the last frame, and the running mean of the seconds between frames.
    last: Option<f64>,
    period: f64,
}

impl Detector {
    /// A detector that has seen nothing.
    pub fn new(model: Arc<Model>) -> Self {
        let Learned { rig, embedding, live, .. } = model.learned();
        let stages = Stages {
            normaliser: Normaliser::new(&embedding.skeleton, embedding.rate),
            stream: ScoreStream::new(embedding, live),
            smoothers: live
                .classes
                .iter()
                .map(|class| MovingAverage::new(class.smoothing, embedding.rate))
                .collect(),
            evidence: vec![0.0; live.classes.len()],
            decider: Decider::new(model.rules()),
            counter: CycleCounter::new(embedding),
            stillness: (live.classes.iter().any(|class| class.ends_at_rest))
                .then(|| Stillness::new(rig.joints.len(), embedding.rate)),
            scores: vec![Score::default(); live.classes.len()],
            scored: false,
            seen: vec![true; rig.joints.len()],
            poses: 0,
            undecided: 0,
            first: 0.0,
            since: 0.0,
            last: None,
            period: 0.0,
            model: model.clone(),
        };
        Self { resampler: Resampler::new(embedding.rate), stages }
    }

    /// Takes the pose at time `t`, which rises strictly. Events happen at `t`.
    pub fn push(&mut self, t: f64, pose: &[Option<Point>], pace: Pace, emit: &mut dyn FnMut(EventKind)) {
        let stages = &mut self.stages;
        let step = stages.last.replace(t).map_or(0.0, |last| (t - last).min(STALE));
        stages.period += (step - stages.period) * PERIOD_SHARE;
        self.resampler.push(t, pose, &mut |tick| match tick {
            Tick::Break => {
                stages.seen.fill(false);
                stages.forget(EndReason::Lost).into_iter().for_each(&mut *emit);
            }
            Tick::Pose(at, pose) => {
                if stages.poses == 0 {
                    stages.first = at.min(t);
                }
                stages.push(pose);
                stages.decide(at.min(t), pace, emit);
            }
        });
        // A frame that falls between two ticks decides on those that were skipped before it.
        if stages.undecided > 0 {
            stages.decide(t, pace, emit);
        }
    }

    /// Ends the active performance, if there is one, and forgets the poses.
    pub fn interrupt(&mut self, reason: EndReason) -> Option<EventKind> {
        self.resampler.clear();
        self.stages.forget(reason)
    }

    /// The label being performed.
    pub fn active(&self) -> Option<&Arc<str>> {
        self.stages.decider.active().map(|label| &self.stages.model.labels()[label])
    }

    /// The cycles so far of the label being performed, if it is a repeated one and has been seen to repeat.
    pub fn repetitions(&self) -> Option<Repetitions> {
        self.stages.counter.repetitions()
    }

    /// The labels of which there is some sign, though it may be far too weak to start them.
    pub fn suspected(&self) -> impl Iterator<Item = &Arc<str>> {
        let Stages { model, smoothers, scored, .. } = &self.stages;
        let each = itertools::izip!(model.labels().iter(), &model.learned().live.classes, smoothers);
        each.filter(move |(_, class, own)| *scored && own.latest() >= SIGN * class.level).map(|own| own.0)
    }

    /// The joints that a label needs and that are out of view. It cannot start while there is one.
    pub fn missing_joints(&self, label: usize) -> impl Iterator<Item = &str> {
        let Learned { rig, live, .. } = self.stages.model.learned();
        let needs = live.classes.get(label).into_iter().flat_map(|class| &class.needs);
        needs.filter(|&&joint| !self.stages.seen[joint]).map(|&joint| rig.joints[joint].as_str())
    }

    /// The labels for which the frames are too far apart, each with the frames a second that it needs.
    pub fn too_slow(&self) -> impl Iterator<Item = (&Arc<str>, f64)> {
        let Stages { model, period, .. } = &self.stages;
        let rates = model.learned().live.classes.iter().map(|class| class.least_rate);
        model.labels().iter().zip(rates).filter(move |(_, rate)| rate * period > 1.0)
    }

    /// The scores of the last decision, or why there was none.
    pub fn scores(&self) -> Result<&[Score], Silence> {
        let Stages { model, scores, scored, seen, .. } = &self.stages;
        if *scored {
            return Ok(scores);
        }
        let missing = model.rig().joints.iter().zip(seen).filter(|(_, seen)| !**seen);
        let names: Vec<String> = missing.map(|(name, _)| name.clone()).collect();
        Err(if names.is_empty() { Silence::WarmingUp } else { Silence::MissingJoints(names) })
    }
}

impl Stages {
    fn push(&mut self, pose: &[Option<Point>]) {
        let embedding = &self.model.learned().embedding;
        self.seen.iter_mut().zip(pose).for_each(|(seen, joint)| *seen = joint.is_some());
        if let Some(pose) = self.normaliser.normalise(&embedding.skeleton, pose) {
            self.stream.push(embedding, pose);
            self.stillness.iter_mut().for_each(|stillness| stillness.push(pose));
            self.counter.push(&self.stream.history().state()[..embedding.posture]);
            self.poses += 1;
            self.undecided += 1;
        }
    }

    fn decide(&mut self, t: f64, pace: Pace, emit: &mut dyn FnMut(EventKind)) {
        if pace == Pace::Skip {
            return;
        }
        let at_rest = self.stillness.as_ref().is_some_and(Stillness::is_at_rest);
        self.scored = self.score(at_rest);
        if !self.scored {
            return self.abandon(EndReason::Lost).into_iter().for_each(emit);
        }
        if pace == Pace::Report {
            emit(EventKind::Scores { labels: self.model.labels().clone(), scores: self.scores.clone() });
        }
        let change = self.decider.decide(t, &self.evidence, at_rest);
        if let Some(label) = change.ended {
            emit(self.end(label, EndReason::Finished));
        }
        if let Some(label) = change.started {
            emit(self.start(label, t));
        }
        let classes = &self.model.learned().live.classes;
        if self.decider.active().is_some_and(|label| self.smoothers[label].latest() >= classes[label].level) {
            self.counter.confirm();
        }
    }

    /// Brings the evidence up to date, unless too little has been seen for any label.
    fn score(&mut self, at_rest: bool) -> bool {
        let Learned { embedding, live, .. } = self.model.learned();
        let visible = |class: &Class| {
            class.least_rate * self.period <= 1.0 && class.needs.iter().all(|&joint| self.seen[joint])
        };
        let mut poses = std::mem::take(&mut self.undecided).max(1);
        let ready = self.poses > ticks(WARM_UP, embedding.rate) && live.classes.iter().any(visible);
        if !ready || !self.scored || poses > ticks(STALE, embedding.rate) {
            self.smoothers.iter_mut().for_each(MovingAverage::clear);
            poses = 1;
        }
        if ready {
            for (label, (class, &input)) in live.classes.iter().zip(self.stream.score(live)).enumerate() {
                let rests = class.ends_at_rest && at_rest;
                if rests {
                    self.smoothers[label].clear();
                }
                let score = if visible(class) && !rests { class.gate.pass(input) } else { 0.0 };
                let value = self.smoothers[label].push(score, poses);
                self.evidence[label] = value;
                self.scores[label] =
                    Score { value, confidence: live.calibration.confidence(value), bound: false };
            }
        }
        ready
    }

    fn start(&mut self, label: usize, t: f64) -> EventKind {
        let Learned { labels, embedding, live, .. } = self.model.learned();
        let (class, smoother) = (&live.classes[label], &self.smoothers[label]);
        let poses = (smoother.run() + (class.lead * embedding.rate).round() as usize).min(self.poses - 1);
        self.since = (t - poses as f64 / embedding.rate).max(self.first);
        if class.kind == Kind::Repeated {
            self.counter.start(poses);
        }
        // The evidence has only just reached its level. The latest score says where it is heading.
        let confidence = live.calibration.confidence(self.evidence[label].max(smoother.latest()));
        EventKind::Start { label: labels[label].clone(), confidence, since: self.since }
    }

    fn end(&mut self, label: usize, reason: EndReason) -> EventKind {
        let (label, repetitions) = (self.model.labels()[label].clone(), self.counter.finish());
        EventKind::End { label, since: self.since, reason, repetitions }
    }

    fn abandon(&mut self, reason: EndReason) -> Option<EventKind> {
        self.decider.clear().map(|label| self.end(label, reason))
    }

    fn forget(&mut self, reason: EndReason) -> Option<EventKind> {
        self.normaliser.clear();
        self.stream.clear();
        self.stillness.iter_mut().for_each(Stillness::clear);
        (self.scored, self.poses, self.undecided) = (false, 0, 0);
        self.abandon(reason)
    }
}
