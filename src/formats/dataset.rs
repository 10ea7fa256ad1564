//! A data set: recordings, and what is performed when in them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::error::{Fault, quoted};
use super::write::folder;
use super::{ReadError, ReadOptions, read_frames};
use crate::skeleton::Frame;

/// The label of time in which no gesture is performed.
pub const BACKGROUND: &str = "none";

/// The file that makes a folder a data set.
pub(super) const LABELS_FILE: &str = "labels.csv";

/// One row of `labels.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Its line in the file, from 1.
    pub line: u64,
    /// An index into [`Dataset::recordings`].
    pub recording: usize,
    /// Who performs.
    pub subject: Option<String>,
    /// The performer's id among several people in the recording, as events give it.
    pub person: Option<String>,
    /// What is performed, or [`BACKGROUND`].
    pub label: Option<String>,
    /// Seconds on the recording's clock. `None` is its beginning.
    pub start: Option<f64>,
    /// Seconds on the recording's clock. `None` is its end.
    pub end: Option<f64>,
}

impl Row {
    /// The intersection over union from which two spans count as one.
    const SAME_SPAN: f64 = 0.9;

    /// Equal for rows that are about the same body.
    fn performer(&self) -> impl Ord {
        (self.recording, self.person.as_deref())
    }

    fn bounds(&self) -> (f64, f64) {
        (self.start.unwrap_or(f64::NEG_INFINITY), self.end.unwrap_or(f64::INFINITY))
    }

    fn has_span_of(&self, other: &Self) -> bool {
        let (a, b) = (self.bounds(), other.bounds());
        let overlap = (a.1.min(b.1) - a.0.max(b.0)) / (a.1.max(b.1) - a.0.min(b.0));
        self.performer() == other.performer() && (a == b || overlap >= Self::SAME_SPAN)
    }
}

/// A row to add to `labels.csv`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NewRow {
    /// The recording's path, absolute or relative to the data set.
    pub recording: String,
    /// Who performs. It may be empty.
    pub subject: String,
    /// What is performed.
    pub label: String,
    /// Seconds on the recording's clock.
    pub start: Option<f64>,
    /// Seconds on the recording's clock.
    pub end: Option<f64>,
}

/// A recording that a data set names.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// As it is first written in `labels.csv`.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
    /// Its frames, if it is in memory and not in a file.
    pub frames: Option<Arc<Vec<Frame>>>,
}

/// The contents of a `labels.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    /// The `labels.csv`. In a folder with a subfolder for each label, it does not exist.
    pub file: PathBuf,
    /// Each recording once, in the order of their first rows.
    pub recordings: Vec<Source>,
    /// The rows, in order.
    pub rows: Vec<Row>,
}

impl Dataset {
    /// Clips in memory, each with its label and its subject.
    pub fn of_clips(clips: impl IntoIterator<Item = (Vec<Frame>, String, Option<String>)>) -> Self {
        let entry = |(recording, (frames, label, subject))| {
            let source = Source {
                name: format!("clip {recording}"),
                path: PathBuf::new(),
                frames: Some(Arc::new(frames)),
            };
            let line = recording as u64 + 1;
            (
                source,
                Row { line, recording, subject, person: None, label: Some(label), start: None, end: None },
            )
        };
        let (recordings, rows) = clips.into_iter().enumerate().map(entry).unzip();
        Self { file: "the clips".into(), recordings, rows }
    }

    /// The folder to which relative paths refer.
    pub fn folder(&self) -> &Path {
        folder(&self.file)
    }

    /// Reads each recording once, on all cores, and returns what `each` makes of its index and frames.
    pub fn load<T: Send>(
        &self,
        options: &ReadOptions,
        each: impl Fn(usize, Vec<Frame>) -> T + Sync,
    ) -> Result<Vec<T>, ReadError> {
        let is_absent = |source: &Source| source.frames.is_none() && !source.path.exists();
        if let Some(row) = self.rows.iter().find(|row| is_absent(&self.recordings[row.recording])) {
            let path = self.recordings[row.recording].path.display();
            return Err(Fault::fatal(format!("the recording {path} does not exist"))
                .at(row.line)
                .in_file(&self.file));
        }
        let load = |(index, source): (usize, &Source)| {
            let frames =
                source.frames.as_deref().cloned().map_or_else(|| read_frames(&source.path, options), Ok)?;
            Ok((frames.last().map(|frame| frame.t), each(index, frames)))
        };
        // Collected in two steps, so that the fault reported is the first and not the fastest.
        let loaded: Vec<Result<_, ReadError>> = self.recordings.par_iter().enumerate().map(load).collect();
        let (ends, loaded): (Vec<_>, _) = loaded.into_iter().collect::<Result<_, _>>()?;
        self.check_unit(&ends)?;
        Ok(loaded)
    }

    /// Refuses a span that two rows label differently, as nothing can be learned from it.
    pub fn check_labels(&self) -> Result<(), ReadError> {
        let labelled = self.rows.iter().filter_map(|row| Some((row, row.label.as_deref()?)));
        let in_time = labelled.sorted_by(|(a, _), (b, _)| {
            let ((a_start, a_end), (b_start, b_end)) = (a.bounds(), b.bounds());
            a.performer().cmp(&b.performer()).then(a_start.total_cmp(&b_start)).then(a_end.total_cmp(&b_end))
        });
        let mut neighbours = in_time.tuple_windows();
        let Some(((first, one), (second, other))) =
            neighbours.find(|((a, one), (b, other))| one != other && a.has_span_of(b))
        else {
            return Ok(());
        };
        let cause = format!(
            "the same span of {} has two labels, {} here and {} on line {}: keep one of them",
            quoted(&self.recordings[first.recording].name),
            quoted(other),
            quoted(one),
            first.line
        );
        Err(Fault::fatal(cause).at(second.line).in_file(&self.file))
    }

    /// Looks for spans that fit their recordings, which end at these times, only as milliseconds.
    fn check_unit(&self, ends: &[Option<f64>]) -> Result<(), ReadError> {
        let spans = self.rows.iter().filter_map(|row| Some((row, row.end?, ends[row.recording]?)));
        let suspect = |&(row, end, last): &(&Row, f64, f64)| {
            end - row.start.unwrap_or(0.0) >= 100.0 && end > last + 60.0 && end / 1e3 <= last + 1.0
        };
        let Some((row, end, last)) = spans.clone().find(suspect) else { return Ok(()) };
        let cause = format!(
            "the span ends at {end} s, but its recording at {last} s; if these times are milliseconds, head the columns start_ms and end_ms"
        );
        let error = Fault::fatal(cause).at(row.line).in_file(&self.file);
        if spans.clone().all(|span| suspect(&span)) {
            return Err(error);
        }
        log::warn!("{error}");
        Ok(())
    }
}

/// A folder's `labels.csv`, in whatever case its name was saved.
pub(crate) fn labels_in(folder: &Path) -> PathBuf {
    let usual = folder.join(LABELS_FILE);
    if usual.exists() {
        return usual;
    }
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .find(|entry| entry.file_name().eq_ignore_ascii_case(LABELS_FILE))
        .map_or(usual, |entry| entry.path())
}
