//! A whole data set in memory, from which a [`Corpus`] is cut for training or for each fold.

mod joints;
mod load;
mod read;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::{Either, Itertools};

pub(crate) use joints::Sensor;

use super::{Corpus, Span, Take, TrainError};
use crate::formats::{Dataset, ReadOptions};
use crate::skeleton::{Camera, Clip, Motion, Person, PersonId, Rig};

/// How recordings are to be understood.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// What the files themselves may not say.
    pub options: ReadOptions,
    /// How the camera was set up.
    pub camera: Camera,
}

/// What a row of `labels.csv` says of its span.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A performance of the label at this index of [`Collection::labels`].
    Take(usize),
    /// The same, but with no usable frame: it is tested, and never trained on.
    Unusable(usize),
    /// No gesture.
    Background,
    /// Nothing: its label is empty, or it is unclear who performs.
    Unlabelled,
}

/// One row of `labels.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The recording and times as the user knows them.
    pub name: String,
    /// Where it is. The subject is an index into [`Collection::subjects`].
    pub span: Span,
    /// What it is.
    pub role: Role,
    /// Its share of the recording, up to its neighbours' shares. It takes this with it when held out.
    pub reach: Range<f64>,
}

impl Entry {
    /// The gesture that it shows.
    pub fn label(&self) -> Option<usize> {
        match self.role {
            Role::Take(label) | Role::Unusable(label) => Some(label),
            Role::Background | Role::Unlabelled => None,
        }
    }

    /// Whether it is known to be a gesture or to be none.
    pub fn is_labelled(&self) -> bool {
        self.role != Role::Unlabelled
    }
}

/// One performer's recording. A file in which several people perform gives one for each.
#[derive(Clone, Debug)]
pub struct Footage {
    /// As `labels.csv` names it.
    pub name: String,
    /// Where it lies.
    pub path: PathBuf,
    /// The time of its first frame.
    pub first: f64,
    /// The time of its last frame.
    pub last: f64,
    /// Its rows, as indices into [`Collection::entries`].
    pub entries: Vec<usize>,
    /// The performer, in the collection's rig.
    pub motion: Arc<Motion>,
    /// The ids of the file's other performers, whose gestures are not this recording's.
    pub others: Vec<PersonId>,
    /// An index into the data set's recordings.
    source: usize,
    person: Person,
}

impl Footage {
    /// How much of it lies within `times`.
    pub fn seconds_within(&self, times: &Range<f64>) -> f64 {
        (times.end.min(self.last) - times.start.max(self.first)).max(0.0)
    }
}

/// Every row of a data set, and the performer of every recording.
#[derive(Clone, Debug)]
pub struct Collection {
    /// The joints that all recordings have and the takes mostly show.
    pub rig: Rig,
    /// The gestures, sorted.
    pub labels: Vec<Arc<str>>,
    /// Short names first, so that 10 follows 9. A recording with no subject stands for its own, at the end.
    pub subjects: Vec<String>,
    /// The recordings.
    pub recordings: Vec<Footage>,
    /// The rows, in order.
    pub entries: Vec<Entry>,
    /// How the recordings were read.
    pub reading: Reading,
    dataset: Dataset,
    visibility: joints::Visibility,
}

impl Collection {
    /// The frames of an entry.
    pub fn clip(&self, entry: usize) -> Clip<'_> {
        let Span { recording, start, end, .. } = self.entries[entry].span;
        self.recordings[recording].motion.between(start, end)
    }

    /// Where one of its labels stands. A fold's model, which may lack some, numbers them differently.
    pub(super) fn label_index(&self, label: &str) -> usize {
        self.labels.partition_point(|other| &**other < label)
    }

    /// The recording that a motion of one of its corpora came from.
    pub fn footage_of(&self, motion: &Arc<Motion>) -> Option<&Footage> {
        self.recordings.iter().find(|footage| Arc::ptr_eq(&footage.motion, motion))
    }

    /// All of it, as training data.
    pub fn corpus(&self) -> Result<Corpus, TrainError> {
        self.corpus_of(|_| true)
    }

    /// The entries whose indices pass `keep`, with the background around them. No frame is copied.
    pub fn corpus_of(&self, keep: impl Fn(usize) -> bool) -> Result<Corpus, TrainError> {
        let takes: Vec<Take> = (self.entries.iter().enumerate())
            .filter_map(|(index, entry)| match entry.role {
                Role::Take(label) if keep(index) => {
                    Some(Take { span: entry.span, label, name: entry.name.clone() })
                }
                _ => None,
            })
            .collect();
        if takes.is_empty() {
            return Err(TrainError::Data("there is no usable take of any gesture to train on".into()));
        }
        let runs = self.recordings.iter().flat_map(|footage| self.background(footage, &keep));
        let (background, unmarked) = runs
            .partition_map(|(span, marked)| if marked { Either::Left(span) } else { Either::Right(span) });
        let corpus = Corpus {
            rig: self.rig.clone(),
            labels: self.labels.clone(),
            motions: self.recordings.iter().map(|footage| footage.motion.clone()).collect(),
            takes,
            background,
            unmarked,
        };
        Ok(corpus.subset(|_| true))
    }

    /// The runs of frames that a kept entry reaches, and in which no row sees a gesture, and whether a row says `none`.
    fn background(&self, footage: &Footage, keep: impl Fn(usize) -> bool) -> Vec<(Span, bool)> {
        let times = &footage.motion.times;
        let before = |time: f64| times.partition_point(|&t| t < time);
        let entries = || footage.entries.iter().map(|&index| (keep(index), &self.entries[index]));

        let mut owners = vec![None; times.len()];
        for (_, entry) in entries().filter(|(kept, entry)| *kept && entry.is_labelled()) {
            let owner = (entry.span.recording, entry.span.subject, false);
            owners[before(entry.reach.start)..before(entry.reach.end)].fill(Some(owner));
        }
        for (index, (kept, entry)) in footage.entries.iter().zip(entries()) {
            let own = &mut owners[before(entry.span.start)..][..self.clip(*index).times.len()];
            match kept && entry.role == Role::Background {
                true => own.iter_mut().flatten().for_each(|owner| owner.2 = true),
                false => own.fill(None),
            }
        }

        // A gesture that is nobody's for certain may be this performer's.
        let of_file = &self.recordings[self.recordings.partition_point(|it| it.source < footage.source)];
        for Entry { span, .. } in
            of_file.entries.iter().map(|&it| &self.entries[it]).filter(|it| !it.is_labelled())
        {
            owners[before(span.start)..times.partition_point(|&t| t <= span.end)].fill(None);
        }

        let runs = times.iter().zip(owners).chunk_by(|&(_, owner)| owner);
        (runs.into_iter())
            .filter_map(|(owner, mut run)| {
                let (recording, subject, marked) = owner?;
                let start = *run.next()?.0;
                Some((Span { recording, subject, start, end: *run.last()?.0 }, marked))
            })
            .collect()
    }
}
