//! Plays motions to a detector, and scores what it reports.

use std::sync::Arc;

use gramline::recognizer::{Detector, EndReason, EventKind, Model, Pace};
use gramline::skeleton::Clip;
use gramline::training::evaluation::{Playback, Truth};

/// One reported performance.
pub struct Episode {
    /// An index into the labels that were given.
    pub label: usize,
    pub confidence: f32,
    pub since: f64,
    pub start: f64,
    pub end: f64,
}

/// A stretch of a recording: what was performed, and what was reported.
pub struct Played {
    pub seconds: f64,
    pub truths: Vec<Truth>,
    pub episodes: Vec<Episode>,
}

impl Played {
    pub fn of(model: &Arc<Model>, labels: &[Arc<str>], clip: Clip<'_>, truths: Vec<Truth>) -> Self {
        let (mut detector, mut episodes) = (Detector::new(model.clone()), Vec::<Episode>::new());
        let mut note = |t: f64, event| match event {
            EventKind::Start { label, confidence, since } => {
                let label = labels.iter().position(|own| *own == label).expect("the labels hold the model's");
                episodes.push(Episode { label, confidence, since, start: t, end: t });
            }
            EventKind::End { .. } => episodes.last_mut().expect("an end follows a start").end = t,
            _ => {}
        };
        for (&t, pose) in clip.times.iter().zip(clip.poses) {
            detector.push(t, pose, Pace::Decide, &mut |event| note(t, event));
        }
        let (first, last) = clip.times.first().zip(clip.times.last()).unwrap_or((&0.0, &0.0));
        detector.interrupt(EndReason::Stopped).into_iter().for_each(|event| note(*last, event));
        Self { seconds: last - first, truths, episodes }
    }

    /// Scored by its starts.
    pub fn playback(&self) -> Playback {
        let mut playback =
            Playback { recording: 0, seconds: self.seconds, truths: self.truths.clone(), starts: Vec::new() };
        for &Episode { label, confidence, start, end, .. } in &self.episodes {
            if let Some(truth) = playback.hear(label, start, confidence) {
                truth.end_delay = Some(end - truth.end);
            }
        }
        playback
    }

    /// By the rule of SHREC'21: for each episode that covers over half of an unclaimed span of its label,
    /// their intersection over their union, and `None` for each other.
    pub fn overlaps(&self) -> impl Iterator<Item = Option<f64>> {
        let mut open = self.truths.clone();
        self.episodes.iter().map(move |episode| {
            let common = |truth: &Truth| truth.end.min(episode.end) - truth.start.max(episode.since);
            let is_hit = |truth: &Truth| {
                truth.label == episode.label && common(truth) > (truth.end - truth.start) / 2.0
            };
            let truth = open.remove(open.iter().position(is_hit)?);
            Some(common(&truth) / (truth.end.max(episode.end) - truth.start.min(episode.since)))
        })
    }
}
