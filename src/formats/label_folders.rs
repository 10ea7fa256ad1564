//! A data set with no `labels.csv`, but a subfolder of recordings for each label.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::dataset::LABELS_FILE;
use super::error::quoted;
use super::file_kinds::{has_ending, is_recording, is_video, name};
use super::{NewRow, ReadError};

/// A row for each recording in `LABEL/` or `LABEL/SUBJECT/`. Other files are passed over.
pub(super) fn rows(folder: &Path) -> Result<Vec<NewRow>, ReadError> {
    let mut rows = Vec::new();
    let top = entries(folder)?;
    if holds_frames(&top) {
        return Ok(rows);
    }
    for label in top.iter().filter(|entry| entry.is_dir()) {
        let mut add = |path: &Path, subject: &str| {
            let parts = path.strip_prefix(folder).unwrap_or(path).iter();
            let recording = parts.map(|part| part.to_string_lossy()).join("/");
            rows.push(NewRow {
                recording,
                subject: subject.into(),
                label: name(label).into(),
                ..NewRow::default()
            });
        };
        let within = entries(label)?;
        if holds_frames(&within) {
            add(label, "");
            continue;
        }
        for entry in within {
            if !entry.is_dir() {
                if is_recording(&entry) {
                    add(&entry, "");
                }
                continue;
            }
            let takes = entries(&entry)?;
            if holds_frames(&takes) {
                add(&entry, "");
                continue;
            }
            for take in takes {
                if if take.is_dir() { holds_frames(&entries(&take)?) } else { is_recording(&take) } {
                    add(&take, name(&entry));
                }
            }
        }
    }
    Ok(rows)
}

/// Warns of each subfolder that gave none of these rows, as its label will not be learned.
pub(super) fn warn_of_unused(folder: &Path, rows: &[NewRow]) {
    let used: HashSet<_> = rows.iter().map(|row| row.label.as_str()).collect();
    for label in
        entries(folder).into_iter().flatten().filter(|entry| entry.is_dir() && !used.contains(name(entry)))
    {
        log::warn!("{} holds no recording, such as a .csv or .jsonl file, and is no label", label.display());
    }
}

/// Whatever is named as a recording in a folder and three levels of subfolders, by its relative path.
pub(crate) fn recordings_in(folder: &Path) -> Vec<String> {
    fn visit(paths: &[PathBuf], prefix: &str, depth: usize, found: &mut Vec<String>) {
        for path in paths {
            let relative = format!("{prefix}{}", name(path));
            let within =
                if path.is_dir() && depth > 0 { entries(path).unwrap_or_default() } else { Vec::new() };
            let is_file =
                is_recording(path) && !name(path).eq_ignore_ascii_case(LABELS_FILE) && path.is_file();
            if is_file || holds_frames(&within) {
                found.push(relative);
            } else {
                visit(&within, &format!("{relative}/"), depth.saturating_sub(1), found);
            }
        }
    }
    let mut found = Vec::new();
    visit(&entries(folder).unwrap_or_default(), "", 3, &mut found);
    found
}

/// Why a folder gave no rows.
pub(super) fn why_none(folder: &Path) -> String {
    let list = |folder: &Path| entries(folder).unwrap_or_default();
    let mut files =
        list(folder).into_iter().flat_map(|entry| if entry.is_dir() { list(&entry) } else { vec![entry] });
    match files.find(|file| is_video(file)) {
        Some(video) => format!(
            "it holds videos, such as {}, and no skeletons: run a pose estimator on them first",
            quoted(name(&video))
        ),
        None => "it is not a data set, as it has no labels.csv, nor a subfolder of recordings for each label"
            .into(),
    }
}

/// Whether these are the files of one recording, a frame each.
fn holds_frames(files: &[PathBuf]) -> bool {
    files.iter().any(|file| has_ending(file, &["_keypoints.json"]))
}

/// What a folder holds, in order, without what an operating system or an editor leaves there.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let listed = folder.read_dir().and_then(|entries| entries.map_ok(|entry| entry.path()).try_collect());
    let mut paths: Vec<PathBuf> = listed.map_err(|error| ReadError::new(folder, error))?;
    paths.retain(|path| !["__", ".", "~$", "lost+found"].iter().any(|mark| name(path).starts_with(mark)));
    alphanumeric_sort::sort_path_slice(&mut paths);
    Ok(paths)
}
