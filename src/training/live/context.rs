//! What every step of fitting the live model is given.

use crate::recognizer::Settings;
use crate::recognizer::clips::ClipClassifier;
use crate::recognizer::projection::Embedding;
use crate::training::body::BodyParts;
use crate::training::components::Components;
use crate::training::corpus::Corpus;
use crate::training::recipe::Recipe;
use crate::training::set::Sequence;

pub(in crate::training) struct Context<'a> {
    pub corpus: &'a Corpus,
    pub settings: &'a Settings,
    pub recipe: Recipe,
    pub body: &'a BodyParts,
    pub embedding: &'a Embedding,
    pub components: &'a Components,
    /// Simulated background.
    pub everyday: &'a [Sequence],
    /// A paper's live features take their metric and bandwidth from its classifier of clips.
    pub clips: &'a ClipClassifier,
}
