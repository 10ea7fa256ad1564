//! The built-in models, which are learned from the signaller alone, and opening a model by its name.

mod corpus;
mod recipe;

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use crate::formats::{ModelError, ModelFault, load_model, model_from_bytes};
use crate::recognizer::Model;
use crate::training::{Corpus, Recipe, Settings, TrainError, train_by};

/// What the name of every built-in model begins with.
const PREFIX: &str = "builtin:";

/// A model that is part of the program. Each runs on every body layout, in 2D and in 3D.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// `builtin:uav`: the eleven marshalling signals.
    Uav,
    /// `builtin:falls`: the one label `fall`.
    Falls,
}

impl Builtin {
    /// Every built-in model.
    pub const ALL: [Self; 2] = [Self::Uav, Self::Falls];

    /// Its name, without `builtin:`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uav => "uav",
            Self::Falls => "falls",
        }
    }

    /// The stored model.
    pub fn model(self) -> Arc<Model> {
        static MODELS: [OnceLock<Arc<Model>>; Builtin::ALL.len()] = [const { OnceLock::new() }; _];
        let bytes: &[u8] = match self {
            Self::Uav => include_bytes!("uav.model"),
            Self::Falls => include_bytes!("falls.model"),
        };
        let read = || Arc::new(model_from_bytes(bytes).expect("the built-in models are tested"));
        MODELS[self as usize].get_or_init(read).clone()
    }

    /// The simulated people that it is learned from.
    pub fn corpus(self) -> Corpus {
        match self {
            Self::Uav => corpus::signals(),
            Self::Falls => corpus::falls(),
        }
    }

    /// Learns the stored model anew.
    pub fn train(self) -> Result<Model, TrainError> {
        let (simulated, window) = match self {
            Self::Uav => recipe::signals(),
            Self::Falls => recipe::falls(),
        };
        let recipe = Recipe { simulated: Some(simulated), ..Recipe::default() };
        Ok(train_by(recipe, &self.corpus(), &Settings { window: Some(window), ..Settings::default() }, &())?
            .model)
    }
}

/// The model that is used when none is named: the UAV signals.
pub fn builtin_model() -> Arc<Model> {
    Builtin::Uav.model()
}

/// The simulated people that [`builtin_model`] is learned from.
pub fn builtin_corpus() -> Corpus {
    Builtin::Uav.corpus()
}

/// Whether this is the name of a built-in model, known or not, rather than a file's path.
pub fn is_builtin(name: &Path) -> bool {
    without_prefix(name).is_some()
}

fn without_prefix(name: &Path) -> Option<&str> {
    name.to_str()?.strip_prefix(PREFIX)
}

/// The model that a user named: a built-in one such as `builtin:uav`, or else a file.
pub fn open_model(name: &Path) -> Result<Arc<Model>, ModelError> {
    let Some(wanted) = without_prefix(name) else { return load_model(name).map(Arc::new) };
    Builtin::ALL.into_iter().find(|model| model.name() == wanted).map(Builtin::model).ok_or_else(|| {
        let known = Builtin::ALL.iter().map(|model| format!("{PREFIX}{}", model.name())).join(" and ");
        let cause = io::Error::new(io::ErrorKind::NotFound, format!("the built-in models are {known}"));
        ModelError { path: name.to_owned(), fault: ModelFault::Io(cause) }
    })
}
