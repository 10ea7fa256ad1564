//! What a file holds, as far as a command must know before it writes there.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use memchr::memmem;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::model_file::MAGIC;
use super::{ReadOptions, Recording, WriteError, limits};

/// A kind of file that gramline writes. It is told by the contents, never by the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A model, sound or not.
    Model,
    /// The page of an evaluation.
    Report,
    /// Events as JSON Lines.
    EventLog,
    /// Frames.
    Recording,
}

impl FileKind {
    fn noun(self) -> &'static str {
        match self {
            Self::Model => "a model",
            Self::Report => "a report of gramline's",
            Self::EventLog => "a log of events",
            Self::Recording => "a recording",
        }
    }

    /// Refuses a file that holds anything else. One that is absent or empty, a device and a pipe all pass.
    pub fn check(self, path: &Path) -> Result<(), WriteError> {
        // What the shell has opened for us, such as /dev/stdout, is the shell's to guard.
        if !path.is_file() || ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it))
        {
            return Ok(());
        }
        let mut head = Vec::new();
        File::open(path)
            .and_then(|file| file.take(limits::MESSAGE_BYTES as u64).read_to_end(&mut head))
            .map_err(|cause| WriteError::io(path, cause))?;
        let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head).trim_ascii_start();
        let fits = text.is_empty()
            || match self {
                Self::Model => head.starts_with(MAGIC) || MAGIC.starts_with(&head),
                Self::Report => is_report(text),
                Self::EventLog => is_event_log(text),
                Self::Recording => is_recording(path),
            };
        if fits { Ok(()) } else { Err(WriteError::OtherKind { path: path.to_owned(), kind: self.noun() }) }
    }
}

fn is_report(text: &[u8]) -> bool {
    text.starts_with(b"<!doctype html>") && memmem::find(text, b"gramline evaluation</title>").is_some()
}

fn is_event_log(text: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Event {
        #[serde(rename = "type")]
        _kind: IgnoredAny,
        #[serde(rename = "seq")]
        _seq: IgnoredAny,
    }
    // A crash may have cut the first line short.
    let first = text.split(|&byte| byte == b'\n').next().unwrap_or(text);
    let opens_as = |kind: &&str| {
        let opening = format!(r#"{{"type":"{kind}""#);
        first.starts_with(opening.as_bytes()) || first.len() > 2 && opening.as_bytes().starts_with(first)
    };
    ["start", "end", "lost", "heartbeat", "scores", "suspected"].iter().any(opens_as)
        || first.starts_with(b"{") && serde_json::from_slice::<Event>(first).is_ok()
}

fn is_recording(path: &Path) -> bool {
    let options = ReadOptions { fps: Some(30.0), ..ReadOptions::default() };
    Recording::open(path, &options).is_ok_and(|mut frames| frames.next().is_some_and(|first| first.is_ok()))
}
