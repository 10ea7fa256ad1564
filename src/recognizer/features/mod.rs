//! What is measured of the latest poses. Training and live streams share this code.

pub(crate) mod delays;
pub(crate) mod divergences;
mod extractor;
pub(crate) mod history;
pub(crate) mod log_gram;
pub(crate) mod segments;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::delays::Delays;
use self::divergences::Divergences;
use self::extractor::{Extractor, Specification};
use self::history::History;
use self::log_gram::{LogGram, MeanDistances};
use self::segments::Segments;
use super::projection::Embedding;

/// The most groups of features in a model.
const MOST_GROUPS: usize = 32;

/// A group of features. A method is a list of these.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Group {
    LogGram(Arc<LogGram>),
    MeanDistances(Arc<MeanDistances>),
    Divergences(Arc<Divergences>),
    Segments(Arc<Segments>),
    Delays(Arc<Delays>),
}

impl Group {
    fn specification(&self) -> Arc<dyn Specification> {
        match self {
            Self::LogGram(group) => group.clone(),
            Self::MeanDistances(group) => group.clone(),
            Self::Divergences(group) => group.clone(),
            Self::Segments(group) => group.clone(),
            Self::Delays(group) => group.clone(),
        }
    }

    pub fn len(&self) -> usize {
        self.specification().len()
    }
}

/// The groups of one model, in the order of its feature vector.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Features(pub Vec<Group>);

impl Features {
    pub fn len(&self) -> usize {
        self.0.iter().map(Group::len).sum()
    }

    /// How many poses back they look.
    pub fn reach(&self) -> usize {
        self.0.iter().map(|group| group.specification().reach()).max().unwrap_or(0)
    }

    pub fn is_sound(&self, embedding: &Embedding) -> bool {
        let mut groups = self.0.iter().map(Group::specification);
        let add = |earlier, group: Arc<dyn Specification>| {
            group.is_sound(embedding, earlier).then(|| earlier + group.len())
        };
        self.0.len() <= MOST_GROUPS && groups.try_fold(0, add).is_some()
    }
}

/// One person's history and extractors.
pub(crate) struct FeatureStream {
    pub history: History,
    /// Each with the number of its features.
    extractors: Vec<(Box<dyn Extractor>, usize)>,
}

impl FeatureStream {
    /// One whose history reaches at least `reach` poses back, or as far as the features need.
    pub fn new(embedding: &Embedding, features: &Features, reach: usize) -> Self {
        let extractors = features.0.iter().map(|group| (group.specification().extractor(), group.len()));
        Self {
            history: History::new(embedding, features.reach().max(reach)),
            extractors: extractors.collect(),
        }
    }

    pub fn clear(&mut self) {
        self.history.clear();
        self.extractors.iter_mut().for_each(|(extractor, _)| extractor.clear());
    }

    /// Takes the next normalised pose.
    pub fn push(&mut self, embedding: &Embedding, pose: &[f32]) {
        self.history.push(embedding, pose);
        self.extractors.iter_mut().for_each(|(extractor, _)| extractor.push(&self.history));
    }

    /// Writes every feature of the latest pose.
    pub fn write(&mut self, out: &mut [f32]) {
        let mut start = 0;
        for (extractor, len) in &mut self.extractors {
            let (earlier, rest) = out.split_at_mut(start);
            extractor.write(&self.history, earlier, &mut rest[..*len]);
            start += *len;
        }
    }
}
