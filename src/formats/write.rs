//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::WriteError;

/// Replaces a file's contents in one step, so that a crash or a full disk leaves the old ones.
///
/// The file keeps its permissions, and a symbolic link stays one. A device or a pipe is written to.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), WriteError> {
    let write = || {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fs::write(path, bytes);
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let staged = stage(&target, bytes)?;
        if let Some(old) = old {
            staged.as_file().set_permissions(old.permissions())?;
        }
        staged.persist(&target)?;
        // The rename has happened. Not every file system can also be asked to hurry it to disk.
        let _ = File::open(folder(&target)).and_then(|folder| folder.sync_all());
        Ok(())
    };
    write().map_err(|cause| WriteError::io(path, cause))
}

/// Writes a file in one step, unless it exists.
pub(crate) fn write_new(path: &Path, bytes: &[u8]) -> Result<(), WriteError> {
    let write = || Ok(stage(path, bytes)?.persist_noclobber(path).map(drop)?);
    write().map_err(|cause| WriteError::io(path, cause))
}

/// Writes the bytes to disk, under a hidden name beside `path`.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    // Made as any other file is, so that it is not private to its owner as temporary files are.
    let mut staged =
        tempfile::Builder::new().prefix(".gramline-").make_in(folder(path), |path| File::create_new(path))?;
    staged.as_file_mut().write_all(bytes)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

/// The folder that holds a file.
pub(crate) fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Waits for the lock on a folder, and holds it until the result is dropped. Not every file system has locks.
///
/// `append_rows` takes it, and so must not be called meanwhile.
pub(crate) fn lock_folder(folder: &Path) -> Option<File> {
    // Windows cannot lock a folder itself.
    let file = match cfg!(windows) {
        true => File::options().read(true).append(true).create(true).open(folder.join(".gramline.lock")),
        false => File::open(folder),
    };
    file.and_then(|file| file.lock().map(|()| file)).ok()
}
