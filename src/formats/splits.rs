//! A file of splits: each line lists the subjects who train.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use super::cells::whole_number;
use super::csv_reader::{SEPARATORS, split};
use super::error::Fault;
use super::lines::{Lines, text};
use super::{Dataset, ReadError, folded};

/// Reads the splits, with each subject spelled as in the data set. Case and leading zeros do not matter.
///
/// A name that is no subject's stays as it is written. Lines above the first that names a subject are titles.
pub fn read_splits(file: &Path, dataset: &Dataset) -> Result<Vec<Vec<String>>, ReadError> {
    read(file, &Subjects::of(dataset)).map_err(|fault| fault.in_file(file))
}

fn read(file: &Path, subjects: &Subjects<'_>) -> Result<Vec<Vec<String>>, Fault> {
    let mut lines = Lines::new(text(File::open(file)?)?);
    let mut splits = Vec::new();
    while lines.advance_to_text()? {
        let names = |separator| {
            let cells = split(lines.line(), separator).into_iter();
            cells
                .map(|cell| cell.trim().trim_matches('"').to_owned())
                .filter(|name| !name.is_empty())
                .collect()
        };
        let ways = SEPARATORS.into_iter().chain([b' ']).rev().map(names);
        // Of the separators that find the most subjects, the first.
        let names: Vec<String> = ways.max_by_key(|names: &Vec<_>| subjects.count(names)).unwrap_or_default();
        if !lines.is_comment()
            && names.iter().flat_map(|name| name.bytes()).any(|byte| !SEPARATORS.contains(&byte))
        {
            splits.push(names);
        }
    }
    let titles = splits.iter().position(|names| subjects.count(names) > 0).unwrap_or(0);
    for title in splits.drain(..titles) {
        log::warn!("{}: {:?} names no subject, and is taken for a title", file.display(), title.join(","));
    }
    let spell = |name: String| subjects.find(&name).map_or(name, str::to_owned);
    Ok(splits.into_iter().map(|names| names.into_iter().map(spell).collect()).collect())
}

/// A data set's subjects by their [`folded`] names and, where that is unambiguous, by their numbers.
struct Subjects<'a> {
    by_name: HashMap<String, &'a str>,
    by_number: HashMap<u64, Option<&'a str>>,
}

impl<'a> Subjects<'a> {
    fn of(dataset: &'a Dataset) -> Self {
        let names = dataset.rows.iter().filter_map(|row| row.subject.as_deref());
        let by_name: HashMap<_, _> = names.map(|name| (folded(name), name)).collect();
        let mut by_number = HashMap::new();
        for (number, name) in by_name.values().filter_map(|&name| Some((whole_number(name)?, name))) {
            by_number.entry(number).and_modify(|only| *only = None).or_insert(Some(name));
        }
        Self { by_name, by_number }
    }

    fn find(&self, name: &str) -> Option<&'a str> {
        self.by_name.get(&folded(name)).copied().or_else(|| *self.by_number.get(&whole_number(name)?)?)
    }

    fn count(&self, names: &[String]) -> usize {
        names.iter().filter(|name| self.find(name).is_some()).count()
    }
}
