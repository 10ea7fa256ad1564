//! What kind of file this is, by its name or its first bytes.

use std::path::Path;

use infer::MatcherType;

/// What to tell someone who gave a video.
pub(super) const VIDEO: &str =
    "it is a video, and not skeletons: run a pose estimator such as MediaPipe or OpenPose on it first";

/// What a file that begins with these bytes is, if it is of a kind that is often given in error.
pub(super) fn foreign_kind(start: &[u8]) -> Option<&'static str> {
    // Some signatures are only letters, with which a table could begin.
    let is_binary = start.iter().take(512).any(|&byte| byte < b'\t');
    if !is_binary || encoding_rs::Encoding::for_bom(start).is_some() {
        return None;
    }
    Some(match (start, infer::get(start).map(|kind| kind.matcher_type())) {
        ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
            "it is a workbook or an archive, such as .xlsx or .npz: save it as CSV, or unpack it"
        }
        ([0x80, 2..=5, ..], _) => {
            "it is a Python pickle, which is never loaded: save it as CSV, JSON or .npy"
        }
        ([0x89, b'H', b'D', b'F', ..], _) => "it is an HDF5 file: export it as CSV",
        _ if start.starts_with(b"GRAMLINE") => "it is a gramline model",
        (_, Some(MatcherType::Video)) => VIDEO,
        (_, Some(MatcherType::Image)) => {
            "it is an image, and not skeletons: run a pose estimator on it first"
        }
        _ => return None,
    })
}

/// A file's own name, or nothing if that is not Unicode.
pub(super) fn name(file: &Path) -> &str {
    file.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether a name has one of these endings, in any case, and perhaps `.gz` after it.
pub(super) fn has_ending(file: &Path, endings: &[&str]) -> bool {
    let name = name(file).to_lowercase();
    endings.iter().any(|ending| name.strip_suffix(".gz").unwrap_or(&name).ends_with(ending))
}

/// Whether a file is named as a recording.
pub(crate) fn is_recording(file: &Path) -> bool {
    has_ending(file, &[".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".npy", ".skeleton"])
}

/// Whether a file is named as a video.
pub(super) fn is_video(file: &Path) -> bool {
    has_ending(
        file,
        &[".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".mpg", ".mpeg", ".mts", ".flv"],
    )
}
