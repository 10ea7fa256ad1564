//! A data set: recordings, and what is performed when in them.

use std::fs::File;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::error::Fault;
use super::write::folder;
use super::{ReadError, ReadOptions, labels, read_frames};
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
    /// What is performed, or [`BACKGROUND`].
    pub label: Option<String>,
    /// Seconds on the recording's clock. `None` is its beginning.
    pub start: Option<f64>,
    /// Seconds on the recording's clock. `None` is its end.
    pub end: Option<f64>,
}

/// A recording that a data set names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// As it is first written in `labels.csv`.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
}

/// The contents of a `labels.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    /// The `labels.csv`.
    pub file: PathBuf,
    /// Each recording once, in the order of their first rows.
    pub recordings: Vec<Source>,
    /// The rows, in order.
    pub rows: Vec<Row>,
}

impl Dataset {
    /// Reads the `labels.csv` of a folder, or a file like it. The recordings are not yet opened.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let file = if path.is_dir() { labels_in(path) } else { path.to_owned() };
        match File::open(&file) {
            Ok(bytes) => Self::from_reader(bytes, &file),
            Err(_) if path.is_dir() && !file.exists() => {
                Err(ReadError::new(path, "it is not a data set, as it has no labels.csv"))
            }
            Err(error) => Err(ReadError::new(&file, error)),
        }
    }

    /// Reads the contents of a `labels.csv` that lies at `file`.
    pub fn from_reader(bytes: impl std::io::Read + Send + 'static, file: &Path) -> Result<Self, ReadError> {
        labels::read(bytes, file).map(|(dataset, _)| dataset).map_err(|fault| fault.in_file(file))
    }

    /// Whether a path names a data set, and not a recording.
    pub fn is_at(path: &Path) -> bool {
        if path.is_dir() {
            labels_in(path).is_file()
        } else {
            let named = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(LABELS_FILE));
            path.is_file() && (named || File::open(path).is_ok_and(labels::has_header))
        }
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
        if let Some(row) = self.rows.iter().find(|row| !self.recordings[row.recording].path.exists()) {
            let path = self.recordings[row.recording].path.display();
            return Err(Fault::fatal(format!("the recording {path} does not exist"))
                .at(row.line)
                .in_file(&self.file));
        }
        let load = |(index, source): (usize, &Source)| {
            let frames = read_frames(&source.path, options)?;
            Ok((frames.last().map(|frame| frame.t), each(index, frames)))
        };
        // Collected in two steps, so that the fault reported is the first and not the fastest.
        let loaded: Vec<Result<_, ReadError>> = self.recordings.par_iter().enumerate().map(load).collect();
        let (ends, loaded): (Vec<_>, _) = loaded.into_iter().collect::<Result<_, _>>()?;
        self.check_unit(&ends)?;
        Ok(loaded)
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
pub(super) fn labels_in(folder: &Path) -> PathBuf {
    let usual = folder.join(LABELS_FILE);
    if usual.exists() {
        return usual;
    }
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .find(|entry| entry.file_name().eq_ignore_ascii_case(LABELS_FILE))
        .map_or(usual, |entry| entry.path())
}
