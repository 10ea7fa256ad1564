//! Why a file could not be read or written.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

/// A fault in a recording or a data set. It names the file, the line and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ReadError {
    path: PathBuf,
    line: Option<u64>,
    cause: String,
    fatal: bool,
    empty: bool,
}

impl ReadError {
    /// A fault of the whole file.
    pub(super) fn new(path: &Path, cause: impl Display) -> Self {
        Fault::fatal(cause).in_file(path)
    }

    /// Whether reading ends here. If not, only one line is lost.
    pub fn is_fatal(&self) -> bool {
        self.fatal
    }

    /// Whether all that is wrong is that the file holds no frames.
    pub(super) fn is_empty(&self) -> bool {
        self.empty
    }

    /// The line, counted from 1, if the fault has one.
    pub fn line(&self) -> Option<u64> {
        self.line
    }
}

impl Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.path.display(), self.cause),
            None => write!(f, "{}: {}", self.path.display(), self.cause),
        }
    }
}

/// A [`ReadError`] as a parser sees it, which does not know the file's name.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub line: Option<u64>,
    pub cause: String,
    pub fatal: bool,
    pub empty: bool,
}

impl Fault {
    /// Reading cannot go on.
    pub fn fatal(cause: impl Display) -> Self {
        Self { line: None, cause: cause.to_string(), fatal: true, empty: false }
    }

    /// The file holds no frames.
    pub fn empty(cause: &str) -> Self {
        Self { empty: true, ..Self::fatal(cause) }
    }

    /// One frame is lost.
    pub fn passing(cause: impl Display) -> Self {
        Self { fatal: false, ..Self::fatal(cause) }
    }

    pub fn at(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    pub fn in_file(self, path: &Path) -> ReadError {
        ReadError {
            path: path.to_owned(),
            line: self.line,
            cause: self.cause,
            fatal: self.fatal,
            empty: self.empty,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::fatal(error)
    }
}

/// Why a file could not be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The file exists, and was left as it is.
    #[error("{} already exists", .0.display())]
    Exists(PathBuf),
    /// The file holds something else than what was to be written, and was left as it is.
    #[error("{} is not {kind}, and will not be written to", path.display())]
    OtherKind {
        /// The file.
        path: PathBuf,
        /// What was to be written.
        kind: &'static str,
    },
    /// The system refused.
    #[error("cannot write {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// The file that was to be extended is faulty, or would have become so.
    #[error(transparent)]
    Read(#[from] ReadError),
}

impl WriteError {
    pub(super) fn io(path: &Path, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::AlreadyExists => Self::Exists(path.to_owned()),
            _ => Self::Io { path: path.to_owned(), cause },
        }
    }
}

/// Someone else's text, made short and printable enough for a message.
pub(super) fn excerpt(text: &str, length: usize) -> String {
    let mut short: String = text.chars().take(length).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(length).is_some() {
        short.push('…');
    }
    short
}

/// A cell or a name, as a message shows it.
pub(super) fn quoted(text: impl AsRef<[u8]>) -> String {
    format!("`{}`", excerpt(&String::from_utf8_lossy(text.as_ref()), 60))
}
