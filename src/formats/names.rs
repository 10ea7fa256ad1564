//! When two names are the same: labels, subjects and paths.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

/// A name in Unicode's normal form C, in which an accented letter has one spelling.
pub fn normalised(name: &str) -> String {
    name.nfc().collect()
}

/// A key that is equal for names that differ only in case or in Unicode normal form.
pub fn folded(name: &str) -> String {
    // By way of upper case, so that `ß` meets `SS`.
    normalised(&normalised(name).to_uppercase().to_lowercase())
}

/// Finds files as Windows and macOS do, where a data set may have been written.
#[derive(Default)]
pub(super) struct PathFinder {
    /// The entries of each folder looked into, by their [`folded`] names.
    listings: HashMap<PathBuf, HashMap<String, Vec<OsString>>>,
}

impl PathFinder {
    /// The file of exactly this name or, failing that, the only one that differs from it in case,
    /// normal form or the direction of its slashes.
    pub fn find(&mut self, folder: &Path, name: &str) -> PathBuf {
        let exact = folder.join(name);
        if exact.exists() {
            return exact;
        }
        let name = name.replace('\\', "/");
        let found =
            Path::new(&name).components().try_fold(folder.to_owned(), |at, part| self.step(&at, part));
        found.unwrap_or_else(|| folder.join(name))
    }

    fn step(&mut self, folder: &Path, part: Component<'_>) -> Option<PathBuf> {
        let exact = folder.join(part);
        if exact.exists() {
            return Some(exact);
        }
        let listing = self.listings.entry(folder.canonicalize().ok()?).or_insert_with(|| {
            let names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
            names.into_group_map_by(|name| folded(&name.to_string_lossy()))
        });
        let alike = listing.get(&folded(&part.as_os_str().to_string_lossy()))?;
        Some(folder.join(alike.iter().exactly_one().ok()?))
    }
}
