//! What kind of file this is, by its name or its first bytes.

use std::path::Path;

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
pub(super) fn is_recording(file: &Path) -> bool {
    has_ending(file, &[".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".npy", ".skeleton"])
}

/// Whether a file is named as a video.
pub(super) fn is_video(file: &Path) -> bool {
    has_ending(
        file,
        &[".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".mpg", ".mpeg", ".mts", ".flv"],
    )
}
