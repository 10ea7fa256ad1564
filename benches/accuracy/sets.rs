//! The data sets, and who is trained on and who is scored.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use gramline::formats::Dataset;
use gramline::recognizer::Method;
use gramline::training::{Collection, Reading};

/// These draw the same arm path, and body joints cannot tell them apart.
const INDISTINCT: [&str; 2] = ["all_clear", "not_clear"];

/// Every third person of a set, in the order of their names, was kept out of all tuning.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum People {
    /// Everybody, in three folds
    All,
    /// The two thirds that the constants were chosen on, in four folds
    Tuning,
    /// The other third, with models of the two thirds
    Unseen,
}

impl People {
    /// Whether a subject's recordings are scored.
    pub fn scores(self, subject: usize) -> bool {
        self == Self::All || (subject % 3 == 2) == (self == Self::Unseen)
    }

    /// Whether a subject's recordings may be trained on.
    pub fn trains(self, subject: usize) -> bool {
        self == Self::All || subject % 3 != 2
    }

    pub fn folds(self) -> usize {
        match self {
            Self::All => 3,
            Self::Tuning => 4,
            Self::Unseen => 1,
        }
    }

    /// Whether a fold holds a subject out.
    pub fn tests(self, fold: usize, subject: usize) -> bool {
        let place = if self == Self::Tuning { subject - subject / 3 } else { subject };
        self.scores(subject) && place % self.folds() == fold
    }
}

/// Reads each data set once.
pub struct Sets {
    folder: PathBuf,
    pub people: People,
    read: HashMap<&'static str, Arc<Collection>>,
}

impl Sets {
    pub fn new(folder: PathBuf, people: People) -> Self {
        Self { folder, people, read: HashMap::new() }
    }

    pub fn get(&mut self, name: &'static str) -> anyhow::Result<Arc<Collection>> {
        if !self.read.contains_key(name) {
            let mut dataset = Dataset::open(&self.folder.join(name))?;
            for row in &mut dataset.rows {
                row.label.take_if(|label| INDISTINCT.contains(&&label[..]));
            }
            self.read
                .insert(name, Collection::load(&dataset, &Reading::default(), Method::Auto, &())?.into());
        }
        Ok(self.read[name].clone())
    }
}
