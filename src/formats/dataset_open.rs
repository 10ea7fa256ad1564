//! Opens a data set, from its `labels.csv` or from its folders.

use std::fs::File;
use std::io::Cursor;
use std::path::Path;

use super::dataset::{LABELS_FILE, labels_in};
use super::{Dataset, ReadError, label_folders, labels};

impl Dataset {
    /// Reads the `labels.csv` of a folder, or a file like it. The recordings are not yet opened.
    ///
    /// A folder without one may have a subfolder of recordings for each label.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let file = if path.is_dir() { labels_in(path) } else { path.to_owned() };
        match File::open(&file) {
            Ok(bytes) if bytes.metadata().is_ok_and(|found| found.is_file() && found.len() == 0) => {
                Err(ReadError::new(&file, "the file is empty"))
            }
            Ok(bytes) => Self::from_reader(bytes, &file),
            Err(_) if path.is_dir() && !file.exists() => {
                let rows = label_folders::rows(path)?;
                if rows.is_empty() {
                    return Err(ReadError::new(path, label_folders::why_none(path)));
                }
                label_folders::warn_of_unused(path, &rows);
                let text = labels::text_of(&rows).map_err(|error| ReadError::new(path, error))?;
                let read = labels::read(Cursor::new(text), &file);
                read.map(|(dataset, _)| dataset).map_err(|fault| ReadError::new(path, fault.cause))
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
            labels_in(path).is_file() || label_folders::rows(path).is_ok_and(|rows| !rows.is_empty())
        } else {
            let named = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(LABELS_FILE));
            path.is_file() && (named || File::open(path).is_ok_and(labels::has_header))
        }
    }
}
