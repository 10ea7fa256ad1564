//! What the migration of each family gives, or refuses.

use crate::recognizer::Settings;
use crate::recognizer::clips::ClipClassifier;
use crate::recognizer::live::LiveModel;
use crate::recognizer::projection::Embedding;

/// What a family's model becomes.
pub(super) type Parts = (Settings, Embedding, LiveModel, ClipClassifier);

pub(super) fn require(sound: bool, part: &str) -> Result<(), String> {
    sound.then_some(()).ok_or_else(|| format!("its {part} is unsound"))
}
