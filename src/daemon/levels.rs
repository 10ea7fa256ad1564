//! What the configuration asks of any model's labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::recognizer::{LevelError, Model, Strictness};

/// The strictness, and the thresholds that come before it.
#[derive(Clone, Debug)]
pub(super) struct Levels {
    pub strictness: Strictness,
    pub thresholds: BTreeMap<String, f32>,
}

impl Levels {
    pub fn apply(&self, model: Arc<Model>) -> Result<Arc<Model>, LevelError> {
        let model = Arc::unwrap_or_clone(model).with_strictness(&self.strictness)?;
        let set = |model: Model, (label, &threshold): (&String, &f32)| model.with_threshold(label, threshold);
        self.thresholds.iter().try_fold(model, set).map(Arc::new)
    }
}
