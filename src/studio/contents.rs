//! What the data set holds at this moment, and the one way in which the studio changes it.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::Serialize;

use super::Error;
use super::history::{Action, History, Summary};
use crate::daemon::lock;
use crate::formats::{
    Dataset, ReadOptions, Recording, RowEdit, RowValues, is_recording, labels_in, recordings_in, write_new,
};
use crate::teaching::parse_name;

/// The folder is listed again after so long, or after so many times as long as the listing took.
const LIST_EVERY: Duration = Duration::from_secs(2);
const REST: u32 = 50;

/// A data set as the page gets it.
#[derive(Serialize)]
pub(super) struct Contents {
    /// Changes with anything here.
    pub revision: String,
    /// Changes with the rows.
    pub version: String,
    pub rows: Vec<RowValues>,
    /// Those that rows name, and the folder's others.
    recordings: Vec<String>,
    /// Why `labels.csv` cannot be read. There are then no rows.
    pub fault: Option<String>,
    #[serde(flatten)]
    history: Summary,
    #[serde(skip)]
    paths: BTreeMap<String, PathBuf>,
}

impl Contents {
    fn read(folder: &Path, files: &[String], revision: String) -> Self {
        let is_blank = std::fs::read(labels_in(folder)).is_ok_and(|bytes| bytes.trim_ascii().is_empty());
        let opened = (Dataset::is_at(folder) && !is_blank).then(|| Dataset::open(folder)).transpose();
        let fault = opened.as_ref().err().map(ToString::to_string);
        let dataset = opened.unwrap_or_default();
        let rows =
            dataset.iter().flat_map(|set| set.rows.iter().map(|row| RowValues::of(row, set))).collect_vec();

        let named =
            dataset.into_iter().flat_map(|set| set.recordings).map(|source| (source.name, source.path));
        let mut paths: BTreeMap<_, _> = named.collect();
        let known: HashSet<_> = paths.values().filter_map(|path| path.canonicalize().ok()).collect();
        let others = files.iter().map(|name| (name.clone(), folder.join(name)));
        paths.extend(others.filter(|(_, path)| path.canonicalize().is_ok_and(|real| !known.contains(&real))));
        let recordings =
            paths.keys().cloned().sorted_by(|a, b| alphanumeric_sort::compare_str(a, b)).collect();

        let history =
            if fault.is_none() { History::open(folder, &rows).summary() } else { Summary::default() };
        let version = digest((serde_json::to_vec(&rows).ok(), &fault));
        Self { revision, version, rows, recordings, fault, history, paths }
    }

    /// Where a recording is. Only those of the data set have a path, so no request can name another file.
    pub(super) fn path(&self, recording: &str) -> Result<&Path, Error> {
        let path = self.paths.get(recording).map(PathBuf::as_path);
        path.ok_or_else(|| Error::Refused(format!("the data set has no recording {recording:?}")))
    }

    pub(super) fn rows_of(&self, recording: &str) -> impl Iterator<Item = &RowValues> {
        self.rows.iter().filter(move |row| row.recording == recording)
    }

    /// Refuses a row that could not have come from the page.
    fn check(&self, RowEdit { before, after, .. }: &RowEdit) -> Result<(), Error> {
        let Some(after) = after else { return Ok(()) };
        self.path(&after.recording)?;
        let names = |row: &RowValues| [row.label.clone(), row.subject.clone(), row.person.clone()];
        let old = before.as_ref().map(names).unwrap_or_default();
        let mut new = names(after).into_iter().filter(|name| !old.contains(name)).flatten();
        new.try_for_each(|name| parse_name(&name).map(drop)).map_err(Error::Refused)
    }
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// A data set's folder.
pub(super) struct Folder {
    path: PathBuf,
    /// Held while the files are read or written, so that the rows and their history are seen together.
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    contents: Option<Arc<Contents>>,
    files: Vec<String>,
    list_after: Option<Instant>,
}

impl Cache {
    fn refresh(&mut self, folder: &Path) -> Arc<Contents> {
        let began = Instant::now();
        if self.list_after.is_none_or(|due| due <= began) {
            self.files = recordings_in(folder);
            self.list_after = Some(Instant::now() + LIST_EVERY.max(began.elapsed() * REST));
        }
        let bytes = [labels_in(folder), History::file(folder)].map(|file| std::fs::read(file).ok());
        let revision = digest((bytes, &self.files));
        self.contents.take_if(|known| known.revision != revision);
        self.contents.get_or_insert_with(|| Arc::new(Contents::read(folder, &self.files, revision))).clone()
    }
}

impl Folder {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, cache: Mutex::default() }
    }

    pub(super) fn contents(&self) -> Arc<Contents> {
        lock(&self.cache).refresh(&self.path)
    }

    /// Changes the rows, and says in a few words what was done.
    pub(super) fn perform(&self, action: Action) -> Result<String, Error> {
        let mut cache = lock(&self.cache);
        let contents = cache.refresh(&self.path);
        if let Some(fault) = &contents.fault {
            return Err(Error::Refused(fault.clone()));
        }
        if let Action::Edit { edits, .. } = &action {
            edits.iter().try_for_each(|edit| contents.check(edit))?;
        }
        History::open(&self.path, &contents.rows).perform(action)
    }

    /// Saves a file as a new recording, if it is one.
    pub(super) fn add(
        &self,
        name: &str,
        bytes: bytes::Bytes,
        options: &ReadOptions,
    ) -> Result<String, Error> {
        let file = self.path.join(name);
        let is_plain = !name.starts_with('.') && !name.contains(['/', '\\', ':']) && parse_name(name).is_ok();
        if !is_plain || !is_recording(&file) || name.eq_ignore_ascii_case("labels.csv") {
            let cause = format!("{name:?} is not named as a recording is, such as walk.csv or walk.jsonl.gz");
            return Err(Error::Refused(cause));
        }
        let frames = Recording::from_reader(Cursor::new(bytes.clone()), name.as_ref(), options)?;
        if frames.process_results(|frames| frames.count())? == 0 {
            return Err(Error::Refused(format!("{name} has no frames")));
        }
        let mut cache = lock(&self.cache);
        write_new(&file, &bytes)?;
        cache.list_after = None;
        Ok(format!("Added {name}"))
    }

    /// Waits for any change that is being written.
    pub(super) fn finish_writing(&self) {
        drop(lock(&self.cache));
    }
}
