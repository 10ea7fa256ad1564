//! A folder with one JSON file for each frame, as OpenPose's `--write_json` leaves it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::reader::Reader;
use crate::formats::error::{Fault, quoted};
use crate::formats::file_kinds::{has_ending, is_recording, name};
use crate::formats::lines::{Lines, text};
use crate::formats::{Decoder, Message, limits};

/// The JSON files in a folder, sorted with their numbers by value. If some are named as OpenPose
/// names them, only those.
pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Fault> {
    let mut files: Vec<_> = folder.read_dir()?.map_ok(|entry| entry.path()).try_collect()?;
    files.retain(|file| !name(file).starts_with('.'));
    let named = |file: &PathBuf, ending: &str| has_ending(file, &[ending]);
    let Some(ending) =
        ["_keypoints.json", ".json"].into_iter().find(|ending| files.iter().any(|file| named(file, ending)))
    else {
        let example = files.iter().filter(|file| is_recording(file)).min();
        let example = example.map(|file| format!(", such as {}", quoted(name(file)))).unwrap_or_default();
        return Err(Fault::fatal(format!(
            "the folder has neither OpenPose's JSON files nor a labels.csv: name one recording in it{example}"
        )));
    };
    files.retain(|file| named(file, ending));
    alphanumeric_sort::sort_path_slice(&mut files);
    Ok(files)
}

/// The video and the frame number in a name such as `video_000000000042_keypoints.json`.
fn video_frame(file: &Path) -> Option<(&str, u64)> {
    let (stem, _) = name(file).rsplit_once('_').filter(|_| has_ending(file, &["_keypoints.json"]))?;
    let (video, digits) = stem.rsplit_once('_').unwrap_or(("", stem));
    Some((video, digits.parse().ok().filter(|_| digits.len() == 12)?))
}

pub(super) struct Folder {
    files: std::iter::Enumerate<std::vec::IntoIter<PathBuf>>,
    /// Whether the names give the frame numbers, so that a missing file is a gap in time.
    numbered: bool,
    decoder: Decoder,
    bytes: Vec<u8>,
    any_frame: bool,
}

impl Folder {
    pub fn new(files: Vec<PathBuf>, decoder: Decoder) -> Result<Self, Fault> {
        let mut videos = files.iter().filter_map(|file| video_frame(file)).map(|(video, _)| video).dedup();
        if let Some((first, second)) = videos.next_tuple() {
            let (first, second) = (quoted(first), quoted(second));
            return Err(Fault::fatal(format!(
                "it holds several videos ({first}, {second}): put each in a folder of its own"
            )));
        }
        let numbered = files.iter().all(|file| video_frame(file).is_some());
        Ok(Self {
            files: files.into_iter().enumerate(),
            numbered,
            decoder,
            bytes: Vec::new(),
            any_frame: false,
        })
    }
}

/// Replaces `bytes` by a file's text without its comments, up to just past the limit of a message.
fn read_text(file: &Path, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut lines = Lines::new(text(File::open(file)?)?);
    bytes.clear();
    while bytes.len() <= limits::MESSAGE_BYTES && lines.advance()? {
        if !lines.is_comment() {
            bytes.extend_from_slice(lines.line());
            bytes.push(b'\n');
        }
    }
    Ok(())
}

impl Reader for Folder {
    fn next(&mut self) -> Result<Option<Message>, Fault> {
        let Some((index, file)) = self.files.next() else { return Ok(None) };
        let fault = |cause: &dyn std::fmt::Display| Fault::passing(format!("in {}: {cause}", name(&file)));
        let number = video_frame(&file).filter(|_| self.numbered).map_or(index as u64, |(_, number)| number);
        read_text(&file, &mut self.bytes).map_err(|error| fault(&error))?;
        let message = match self.decoder.decode(&[&self.bytes], number as f64) {
            Err(error) if self.any_frame && self.files.len() == 0 => {
                log::warn!("{}: the last frame was left out, as it may be cut off: {error}", file.display());
                None
            }
            Err(_) if self.bytes.trim_ascii().is_empty() => return Err(fault(&"the file is empty")),
            result => result.map_err(|error| fault(&error))?,
        };
        self.any_frame = true;
        Ok(message)
    }
}
