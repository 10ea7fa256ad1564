//! A trained model. One can only be had from training or from a file, and both check it.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::class::Kind;
use super::clips::ClipClassifier;
use super::decide::Rule;
use super::event::Score;
use super::live::LiveModel;
use super::projection::Embedding;
use super::settings::{Method, Settings, Strictness};
use crate::skeleton::{Camera, Clip, MAX_JOINTS, Point, Rig, stands_straight};

/// Why a label cannot be given a strictness or a threshold.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LevelError {
    /// The model lacks the label.
    #[error("a {setting} is set for {label:?}, but the model's labels are {known}")]
    Label {
        /// "strictness" or "threshold".
        setting: &'static str,
        /// The label that was named.
        label: String,
        /// The model's own.
        known: String,
    },
    /// A strictness is out of [`Strictness::RANGE`].
    #[error("a strictness is {0}, and must be {low} to {high}", low = Strictness::RANGE.start(), high = Strictness::RANGE.end())]
    Strictness(f32),
    /// No performance has so much confidence.
    #[error(
        "{label:?} can never reach the threshold {threshold}: this model's confidence is at most {highest}; \
         a strictness can always be reached"
    )]
    Unreachable {
        /// The label.
        label: String,
        /// What was asked.
        threshold: f32,
        /// The most that may be, rounded down.
        highest: f32,
    },
}

/// What training found.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Learned {
    pub rig: Rig,
    pub labels: Arc<[Arc<str>]>,
    pub embedding: Embedding,
    pub live: LiveModel,
    pub clips: ClipClassifier,
}

/// A model whose parts may not fit each other.
#[derive(Deserialize)]
pub(crate) struct Unchecked {
    pub settings: Settings,
    pub camera: Option<Camera>,
    pub learned: Learned,
}

/// Everything needed to label clips and streams. A clone shares what was learned.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Model {
    settings: Settings,
    camera: Option<Camera>,
    learned: Arc<Learned>,
    /// The evidence at which each label starts.
    #[serde(skip)]
    levels: Vec<f32>,
}

impl TryFrom<Unchecked> for Model {
    type Error = String;

    fn try_from(Unchecked { settings, camera, learned }: Unchecked) -> Result<Self, String> {
        let Learned { rig, labels, embedding, live, clips } = &learned;
        if labels.is_empty() || !(1..=MAX_JOINTS).contains(&rig.joints.len()) {
            return Err(format!("it has {} labels and {} joints", labels.len(), rig.joints.len()));
        }
        let unsound = match embedding.is_sound(rig.joints.len()) {
            true => live.unsound_part(embedding, labels.len()),
            false => Some("reference skeleton or projection"),
        };
        if let Some(part) = unsound {
            return Err(format!("its {part} is unsound"));
        }
        clips.check(rig, embedding, labels.len())?;
        camera.iter().try_for_each(Camera::check)?;
        let model = Self { settings, camera, learned: Arc::new(learned), levels: Vec::new() };
        model.with_strictness(&Strictness::default()).map_err(|error| error.to_string())
    }
}

impl Model {
    /// The joints that it needs.
    pub fn rig(&self) -> &Rig {
        &self.learned.rig
    }

    /// The classes, in the order of every list of scores.
    pub fn labels(&self) -> &Arc<[Arc<str>]> {
        &self.learned.labels
    }

    /// The rate in Hz to which live frames are resampled.
    pub fn rate(&self) -> f64 {
        self.learned.embedding.rate
    }

    /// The method that it was trained with.
    pub fn method(&self) -> Method {
        self.settings.method
    }

    /// What the user chose when it was trained, and its present strictness.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The camera that its recordings were read with, if that is known.
    pub fn camera(&self) -> Option<&Camera> {
        self.camera.as_ref()
    }

    /// How each label goes on in time. Empty if it was trained for clips only.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.learned.live.classes.iter().map(|class| class.kind)
    }

    /// The confidence at which each label starts.
    pub fn thresholds(&self) -> Vec<f32> {
        self.levels.iter().map(|&level| self.learned.live.calibration.confidence(level)).collect()
    }

    /// The same model, remembering the camera that its recordings were read with.
    pub fn with_camera(self, camera: Camera) -> Self {
        Self { camera: camera.check().is_ok().then_some(camera), ..self }
    }

    /// The same model at another strictness. What that does not set stays as it was, and thresholds are undone.
    pub fn with_strictness(mut self, strictness: &Strictness) -> Result<Self, LevelError> {
        self.settings.strictness.override_with(strictness);
        let strictness = &self.settings.strictness;
        for label in strictness.labels.keys() {
            self.class_of(label, "strictness")?;
        }
        let mut values = strictness.labels.values().chain(&strictness.all);
        if let Some(&value) = values.find(|value| !Strictness::RANGE.contains(value)) {
            return Err(LevelError::Strictness(value));
        }
        let level = |(class, label): (usize, &Arc<str>)| {
            self.learned.live.classes.get(class).map_or(1.0, |class| class.level_at(strictness.of(label)))
        };
        self.levels = self.labels().iter().enumerate().map(level).collect();
        Ok(self)
    }

    /// The same model, with a label that starts at this confidence. A model file does not keep thresholds.
    pub fn with_threshold(mut self, label: &str, threshold: f32) -> Result<Self, LevelError> {
        let (class, calibration) = (self.class_of(label, "threshold")?, &self.learned.live.calibration);
        let highest = (calibration.highest() * 1000.0).floor() / 1000.0;
        let unreachable = || LevelError::Unreachable { label: label.into(), threshold, highest };
        self.levels[class] = calibration.evidence(threshold).ok_or_else(unreachable)?;
        Ok(self)
    }

    /// Whether the people whom it learned from were mostly upright, as far as its joints show.
    pub(super) fn is_upright(&self) -> bool {
        let mut rest = vec![Point::zeros(); self.rig().joints.len()];
        for bone in &self.learned.embedding.skeleton.bones {
            rest[bone.child] = bone.parent.map_or(Point::zeros(), |up| rest[up]) + Point::from(bone.rest);
        }
        let middle = |[a, b]: [&str; 2]| Some(rest[self.rig().index(a)?] + rest[self.rig().index(b)?]);
        let trunk = middle(["left_shoulder", "right_shoulder"]).zip(middle(["left_hip", "right_hip"]));
        trunk.is_none_or(|(shoulders, hips)| stands_straight(shoulders - hips))
    }

    /// Every class's score for a clip in the model's rig, or `None` if it has no usable frame.
    pub fn classify(&self, clip: Clip<'_>) -> Option<Vec<Score>> {
        self.learned.clips.classify(&self.learned.embedding, clip)
    }

    /// What training chose and found, by name, for people to read.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let Learned { labels, live, clips, .. } = &*self.learned;
        let those =
            |kind| labels.iter().zip(self.kinds()).filter(|own| own.1 == kind).map(|own| own.0).join(", ");
        let mut facts = clips.describe();
        facts.extend([
            ("window", format!("{:.2} s", live.features.reach() as f64 / self.rate())),
            ("features", live.features.len().to_string()),
            ("single gestures", those(Kind::Single)),
            ("repeated gestures", those(Kind::Repeated)),
            ("held poses", those(Kind::Held)),
            ("evidence needed", self.levels.iter().map(|level| format!("{level:.2}")).join(", ")),
            ("highest confidence", format!("{:.3}", live.calibration.highest())),
        ]);
        facts.retain(|(_, value)| !value.is_empty());
        facts
    }

    pub(super) fn learned(&self) -> &Learned {
        &self.learned
    }

    /// When each label starts and ends.
    pub(super) fn rules(&self) -> Vec<Rule> {
        self.learned.live.classes.iter().zip(&self.levels).map(|(class, &level)| class.rule(level)).collect()
    }

    fn class_of(&self, label: &str, setting: &'static str) -> Result<usize, LevelError> {
        let known = || self.labels().iter().join(", ");
        let class = self.labels().iter().position(|own| &**own == label);
        class.ok_or_else(|| LevelError::Label { setting, label: label.into(), known: known() })
    }
}
