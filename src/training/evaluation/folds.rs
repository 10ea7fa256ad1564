//! Who trains and who is tested.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::index::sample;
use rand_pcg::Pcg64;

use crate::training::{Collection, TrainError};

/// The most half splits that one evaluation runs.
const MOST_SPLITS: usize = 10_000;

/// What a fold never shares with its training set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    /// A performer.
    #[default]
    Subject,
    /// A file.
    Recording,
    /// A row of labels.csv.
    Clip,
}

impl Unit {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Subject => "subject",
            Self::Recording => "recording",
            Self::Clip => "clip",
        }
    }
}

/// A way to divide a data set, again and again, into training and test rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// Every unit is tested once. Fold k tests units k, k + folds, and so on.
    HoldOut {
        /// What is held out.
        unit: Unit,
        /// By default, one for each unit.
        folds: Option<usize>,
    },
    /// Each split names the subjects who train. The others are tested.
    Splits(Vec<Vec<String>>),
    /// Half of the subjects train, in every possible way.
    Halves {
        /// Run only so many splits, drawn at random but the same each time.
        sample: Option<usize>,
    },
}

/// A [`Protocol`] applied to one [`Collection`].
#[derive(Clone, Debug)]
pub struct Folds {
    /// The unit to which each entry belongs.
    units: Vec<usize>,
    /// For each fold, the units that it tests, rising.
    tested: Vec<Vec<usize>>,
    overlap: bool,
    description: String,
}

impl Folds {
    /// Divides a collection, or says why the protocol does not fit it.
    pub fn new(collection: &Collection, protocol: &Protocol) -> Result<Self, TrainError> {
        let unit = if let Protocol::HoldOut { unit, .. } = protocol { *unit } else { Unit::Subject };
        let units: Vec<usize> = (collection.entries.iter().enumerate())
            .map(|(index, entry)| match unit {
                Unit::Subject => entry.span.subject,
                Unit::Recording => entry.span.recording,
                Unit::Clip => index,
            })
            .collect();
        let count = units.iter().max().map_or(0, |last| last + 1);
        let name = unit.name();
        if count < 2 {
            let advice = match unit {
                Unit::Subject => ": hold out by recording or by clip",
                Unit::Recording => ": hold out by clip",
                Unit::Clip => "",
            };
            return Err(TrainError::Data(format!(
                "there is only one {name}, so none can be held out{advice}"
            )));
        }

        let (tested, kind): (Vec<Vec<usize>>, _) = match protocol {
            Protocol::HoldOut { folds, .. } => {
                let folds = folds.unwrap_or(count);
                if !(2..=count).contains(&folds) {
                    return Err(TrainError::Settings(format!(
                        "{count} {name}s make 2 to {count} folds, not {folds}"
                    )));
                }
                ((0..folds).map(|fold| (fold..count).step_by(folds).collect()).collect(), "folds")
            }
            Protocol::Splits(splits) => {
                (splits.iter().map(|split| all_but(split, &collection.subjects)).try_collect()?, "splits")
            }
            Protocol::Halves { sample } => (halves(count, *sample)?, "half splits"),
        };
        if tested.is_empty() {
            return Err(TrainError::Settings("there are no splits to run".into()));
        }
        let description = format!("{} {kind} of {count} {name}s", tested.len());
        Ok(Self { units, tested, overlap: !matches!(protocol, Protocol::HoldOut { .. }), description })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.tested.len()
    }

    /// Whether a fold tests an entry. If not, it trains on it.
    pub fn tests(&self, fold: usize, entry: usize) -> bool {
        self.tested[fold].binary_search(&self.units[entry]).is_ok()
    }

    /// Whether an entry can be tested by several folds.
    pub fn overlap(&self) -> bool {
        self.overlap
    }
}

impl std::fmt::Display for Folds {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.description)
    }
}

/// The subjects whom a split does not name.
fn all_but(split: &[String], subjects: &[String]) -> Result<Vec<usize>, TrainError> {
    let fault = |what: String| Err(TrainError::Data(format!("the split \"{}\" {what}", split.join(","))));
    if let Some(stranger) = split.iter().find(|name| !subjects.contains(name)) {
        return fault(format!("names {stranger:?}, but the subjects are {}", subjects.join(", ")));
    }
    let rest: Vec<usize> = subjects.iter().positions(|name| !split.contains(name)).collect();
    if rest.is_empty() {
        return fault("leaves nobody to test".into());
    }
    Ok(rest)
}

/// The tested halves. Of an odd number of subjects, the larger half trains.
fn halves(subjects: usize, wanted: Option<usize>) -> Result<Vec<Vec<usize>>, TrainError> {
    let all: Vec<_> = (0..subjects).combinations(subjects / 2).take(MOST_SPLITS + 1).collect();
    let wanted = wanted.unwrap_or(usize::MAX).min(all.len());
    if wanted > MOST_SPLITS {
        return Err(TrainError::Settings(format!(
            "{subjects} subjects have over {MOST_SPLITS} half splits: draw a sample of them, such as 100"
        )));
    }
    if wanted == all.len() {
        return Ok(all);
    }
    let mut random = Pcg64::seed_from_u64(0);
    let mut drawn = BTreeSet::new();
    while drawn.len() < wanted {
        drawn.insert(sample(&mut random, subjects, subjects / 2).into_iter().sorted().collect());
    }
    Ok(drawn.into_iter().collect())
}
