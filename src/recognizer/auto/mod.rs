//! The default recogniser.
//!
//! A pose is redrawn as a `figure` on a standard body. Hankel Gram matrices of each
//! arm, of both, and of the legs and trunk say how it has lately moved, and aligned
//! `segments` of the training takes say where in a gesture it is. Each class has one centre among
//! those `features`, which scores the window. The class's gate then takes away the score of a
//! posture that its takes never came near, and what is left is gathered over a few decisions.

pub(crate) mod class;
pub(crate) mod clip;
pub(crate) mod features;
pub(crate) mod figure;
pub(crate) mod gram;
pub(crate) mod linear;
mod past;
pub(crate) mod segments;
pub(crate) mod window;

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::class::{Calibration, Class};
use self::clip::{ClipScorer, Sketch};
use self::features::{Features, project, stride};
use self::figure::{Build, Drafter};
use self::gram::{COMPONENTS, Components};
use self::linear::Linear;
use self::segments::Segments;
pub(crate) use self::window::AutoWindow;
use super::Score;
use super::decider::Rule;
use crate::skeleton::{Clip, Resampler, Rig};

/// What the default recogniser learned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AutoModel {
    pub(crate) rate: f64,
    pub(crate) build: Build,
    /// From a figure to its components.
    pub(crate) lens: Linear,
    pub(crate) live: LiveScorer,
    pub(crate) clips: ClipScorer,
}

/// Scores the windows of a stream. It has no classes in a model that was trained for clips only.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LiveScorer {
    pub features: Features,
    /// From the features to each class's score: about 1 in a performance, and 0 outside one.
    pub centres: Linear,
    pub classes: Vec<Class>,
    pub calibration: Calibration,
}

/// The components of a clip's figures, drawn from that clip alone.
pub(crate) fn components_of(clip: Clip<'_>, build: &Build, lens: &Linear, rate: f64) -> Vec<Components> {
    let mut drafter = Drafter::new(build, rate);
    let stretches = Resampler::stretches(clip, rate);
    let poses = stretches.iter().flat_map(|stretch| &stretch.poses);
    poses.filter_map(|pose| Some(project(lens, drafter.draw(build, pose)?))).collect()
}

impl LiveScorer {
    /// One with no classes, which always abstains.
    pub fn none() -> Self {
        Self {
            features: Features { views: Vec::new(), segments: Segments::new(Vec::new(), 1.0) },
            centres: Linear::default(),
            classes: Vec::new(),
            calibration: Calibration { confidences: vec![0.5], level: 1.0 },
        }
    }
}

impl AutoModel {
    pub(super) fn classify(&self, clip: Clip<'_>) -> Option<Vec<Score>> {
        let components = components_of(clip, &self.build, &self.lens, self.rate);
        if components.is_empty() {
            return None;
        }
        let values = self.clips.score(Sketch::of(&components, &self.clips.views, stride(self.rate)));
        let score = |value: f32| Score { value, confidence: value.clamp(0.0, 1.0), bound: false };
        Some(values.into_iter().map(|value| score(if value.is_finite() { value } else { 0.0 })).collect())
    }

    /// The event rule of a label that is to start at this confidence.
    pub(super) fn rule(&self, label: usize, threshold: f32) -> Rule {
        let Some(class) = self.live.classes.get(label) else { return Rule::plain(threshold) };
        let calibration = &self.live.calibration;
        let usual = class.rule(calibration.level, |evidence| calibration.confidence(evidence));
        Rule { threshold, release: usual.release.min(0.9 * threshold), ..usual }
    }

    pub(super) fn settings(&self, labels: &[Arc<str>]) -> Vec<(&'static str, String)> {
        let LiveScorer { features, classes, calibration, .. } = &self.live;
        let seconds = |poses: usize| format!("{:.2} s", poses as f64 / self.rate);
        let those = |sustained: bool, held: Option<bool>| {
            let fits = |class: &Class| {
                class.sustained == sustained && held.is_none_or(|held| held == (class.gate.activity == 0.0))
            };
            labels.iter().zip(classes).filter(|(_, class)| fits(class)).map(|(label, _)| label).join(", ")
        };
        let mut settings = vec![
            ("windows", features.views.iter().map(|view| seconds(view.reach())).dedup().join(", ")),
            ("trajectory segments", features.segments.len().to_string()),
            ("takes kept for clips", self.clips.takes.len().to_string()),
            ("single gestures", those(false, None)),
            ("repeated gestures", those(true, Some(false))),
            ("held poses", those(true, Some(true))),
            ("evidence needed", format!("{:.2}", calibration.level)),
        ];
        settings.retain(|(_, value)| !value.is_empty());
        settings
    }

    pub(super) fn check(&self, rig: &Rig, classes: usize) -> Result<(), String> {
        let LiveScorer { features, centres, classes: live, calibration } = &self.live;
        let joints = rig.joints.len();
        let require = |sound: bool, part: &str| sound.then_some(()).ok_or(format!("its {part} is unsound"));
        require((1.0..=1000.0).contains(&self.rate), "rate")?;
        require(self.build.is_sound(joints), "standard body")?;
        require(self.lens.outputs() <= COMPONENTS && self.lens.is_sound(self.build.width()), "projection")?;
        require(self.clips.is_sound(classes), "clip classifier")?;
        require(features.is_sound() && centres.is_sound(features.len()), "window")?;
        require(live.len() == centres.outputs() && [0, classes].contains(&live.len()), "list of classes")?;
        require(live.iter().all(|class| class.is_sound(joints)) && calibration.is_sound(), "calibration")
    }
}
