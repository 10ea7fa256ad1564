//! A file of events that holds only whole lines, and follows its name.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use serde::de::IgnoredAny;

use crate::formats::FileKind;

/// The longest unfinished line that is looked at.
const LONGEST_LINE: u64 = 8 << 20;

/// Where lines are written: a file, a pipe or a device.
pub(super) struct EventLog {
    file: File,
    is_regular: bool,
    /// Whether it is standard output on a console, which on Windows takes no UTF-8 but through `std`.
    is_console: bool,
    /// The name that is opened anew when it no longer leads to the file, and that file's identity.
    name: Option<(PathBuf, Handle)>,
    /// Whether the last try at that failed.
    astray: bool,
}

impl EventLog {
    /// Opens a file for appending. `-` is standard output.
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let is_stdout = path == "-";
        let mut file =
            if is_stdout { stdout()? } else { File::options().append(true).create(true).open(path)? };
        // On Windows, a pipe or a console has no metadata.
        let is_regular = file.metadata().is_ok_and(|found| found.is_file());
        let mut name = None;
        if is_regular && !is_stdout {
            mend_last_line(path, &mut file)?;
            name = Some((path.to_owned(), Handle::from_file(file.try_clone()?)?));
        }
        Ok(Self { is_console: is_stdout && file.is_terminal(), file, is_regular, name, astray: false })
    }

    /// Writes whole lines. If a file takes only some, it is cut back to the last whole one.
    pub(super) fn write(&mut self, lines: &[u8]) -> io::Result<()> {
        if self.is_console {
            return io::stdout().write_all(lines);
        } else if !self.is_regular {
            return self.file.write_all(lines);
        }
        self.follow_name();
        let file = &mut self.file;
        // A second write could only fail, and past a limit of size it would kill the process.
        let written = file.write(lines)?;
        if written == lines.len() {
            return Ok(());
        }
        let whole = memchr::memrchr(b'\n', &lines[..written]).map_or(0, |end| end + 1);
        let length = file.seek(SeekFrom::Current(whole as i64 - written as i64))?;
        file.set_len(length)?;
        Err(io::Error::new(
            io::ErrorKind::StorageFull,
            "No space left on the disk, or within the limit of a file's size",
        ))
    }

    /// Opens the name anew if the file was renamed or deleted. While that fails, the old file is kept.
    fn follow_name(&mut self) {
        let Some((path, own)) = &self.name else { return };
        if Handle::from_path(path).is_ok_and(|named| named == *own) {
            return;
        }
        match FileKind::EventLog.check(path).map_err(io::Error::other).and_then(|()| Self::open(path)) {
            Ok(log) => {
                log::info!("{} was renamed or deleted, and is opened anew", path.display());
                *self = log;
            }
            Err(error) if !std::mem::replace(&mut self.astray, true) => {
                log::warn!(
                    "events go on into the old file, as {} cannot be opened anew: {error}",
                    path.display()
                );
            }
            Err(_) => {}
        }
    }
}

/// Standard output, with no buffer.
fn stdout() -> io::Result<File> {
    #[cfg(unix)]
    let own = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    own.map(File::from)
}

/// Removes an event that a crash cut short, and ends any other unfinished last line.
fn mend_last_line(path: &Path, file: &mut File) -> io::Result<()> {
    let length = file.metadata()?.len();
    let tail = |bytes: u64| {
        let (mut reader, mut tail) = (File::open(path)?, Vec::new());
        reader.seek(SeekFrom::Start(length.saturating_sub(bytes)))?;
        reader.take(bytes).read_to_end(&mut tail).map(|_| tail)
    };
    if length == 0 || tail(1)? == b"\n" {
        return Ok(());
    }
    let tail = tail(LONGEST_LINE)?;
    let last = &tail[memchr::memrchr(b'\n', &tail).map_or(0, |end| end + 1)..];
    let is_cut = serde_json::from_slice::<IgnoredAny>(last).is_err_and(|error| error.is_eof());
    if is_cut && last.starts_with(b"{") && (last.len() as u64) < LONGEST_LINE {
        log::warn!("{}: removed half an event from its end", path.display());
        return File::options().write(true).open(path)?.set_len(length - last.len() as u64);
    }
    file.write_all(b"\n")
}
