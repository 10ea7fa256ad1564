//! Adds takes to a data set.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::setup::adopt_camera;
use super::{Take, TeachError};
use crate::formats::{BACKGROUND, Dataset, NewRow, RecordingWriter, WriteError, append_rows, folded, limits};
use crate::skeleton::Camera;

/// A subject's name as it is stored, or the rule that it breaks.
pub fn parse_name(text: &str) -> Result<String, String> {
    let name = text.trim();
    if name.is_empty() || name.len() > limits::NAME_BYTES || name.contains(char::is_control) {
        return Err(format!("a name is one line of 1 to {} bytes", limits::NAME_BYTES));
    }
    Ok(name.to_owned())
}

/// A label as it is stored, or the rule that it breaks.
pub fn parse_label(text: &str) -> Result<String, String> {
    parse_name(text)
        .map(|name| if name.eq_ignore_ascii_case(BACKGROUND) { BACKGROUND.to_owned() } else { name })
}

/// Saves a take in the data set in `folder`, which is made if need be, and returns its new file.
///
/// A label that the data set has in another letter case gets that spelling. `subject` may be empty.
/// The row is written last, so that no row ever names half a file.
pub fn add_take(
    folder: &Path,
    take: &Take,
    label: &str,
    subject: &str,
    camera: &Camera,
) -> Result<PathBuf, TeachError> {
    std::fs::create_dir_all(folder).map_err(|cause| WriteError::Io { path: folder.to_owned(), cause })?;
    adopt_camera(folder, camera)?;
    let (name, mut writer) = new_recording(folder, &file_stem(label))?;
    let file = folder.join(&name);
    let write = || {
        take.frames.iter().try_for_each(|frame| writer.write(frame, None))?;
        writer.finish()
    };
    // Half a recording is of no use. A whole one stays, even if its row cannot be written.
    write().inspect_err(|_| drop(std::fs::remove_file(&file)))?;

    let known = taught_labels(folder)?.into_iter().find(|known| folded(known) == folded(label));
    let (label, subject) = (known.unwrap_or_else(|| label.to_owned()), subject.to_owned());
    let (start, end) = take.span.clone().map(|span| span.into_inner()).unzip();
    append_rows(folder, &[NewRow { recording: name, subject, label, start, end }])?;
    Ok(file)
}

/// The label of each row, or none if there is no data set yet.
pub(super) fn taught_labels(folder: &Path) -> Result<Vec<String>, TeachError> {
    let dataset = Dataset::is_at(folder).then(|| Dataset::open(folder)).transpose()?;
    Ok(dataset.into_iter().flat_map(|dataset| dataset.rows).filter_map(|row| row.label).collect())
}

/// Creates the first of `STEM-1.jsonl.gz`, `STEM-2.jsonl.gz` and so on that nobody else has.
fn new_recording(folder: &Path, stem: &str) -> Result<(String, RecordingWriter), WriteError> {
    let mut number = 0_u64;
    loop {
        number += 1;
        let name = format!("{stem}-{number}.jsonl.gz");
        match RecordingWriter::create(&folder.join(&name), false) {
            Err(WriteError::Exists(_)) => {}
            created => return Ok((name, created?)),
        }
    }
}

/// A label's letters and digits, which are safe in a path on any system.
fn file_stem(label: &str) -> String {
    let words = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("_");
    match &words[..words.len().min(40)] {
        "" => "take".to_owned(),
        stem => stem.to_ascii_lowercase(),
    }
}
