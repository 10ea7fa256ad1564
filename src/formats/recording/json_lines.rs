//! A message on each line.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::reader::Reader;
use super::timing::FrameCounts;
use crate::formats::error::Fault;
use crate::formats::file_kinds::has_ending;
use crate::formats::lines::Lines;
use crate::formats::{DecodeError, Decoder, Message, limits};

/// Whether a file with this first line and name is JSON Lines.
pub(super) fn begins(line: &[u8], name: &Path) -> bool {
    line.trim_ascii_start().starts_with(b"{")
        || (memchr::memmem::find(line, b" {\"").is_some() && line.trim_ascii_end().ends_with(b"}"))
        || has_ending(name, &[".jsonl", ".ndjson", ".json"])
}

pub(super) struct JsonLines {
    lines: Lines,
    decoder: Decoder,
    path: PathBuf,
    counts: FrameCounts,
    any_frame: bool,
}

impl JsonLines {
    pub fn new(lines: Lines, decoder: Decoder, path: &Path) -> Self {
        Self { lines, decoder, path: path.to_owned(), counts: FrameCounts::default(), any_frame: false }
    }

    /// Gathers an indented object, which ends with a brace in the first column.
    fn indented(&mut self) -> io::Result<Vec<u8>> {
        let mut text = b"{".to_vec();
        while text.len() <= limits::MESSAGE_BYTES && self.lines.advance()? {
            text.push(b'\n');
            text.extend(self.lines.line());
            if self.lines.line().trim_ascii_end() == b"}" {
                break;
            }
        }
        Ok(text)
    }

    /// The writer was stopped in the middle of a frame, which is all that is lost.
    fn cut_off(&self, line: u64) -> Result<Option<Message>, Fault> {
        log::warn!("{}, line {line}: the last frame is cut off, and was left out", self.path.display());
        Ok(None)
    }
}

impl Reader for JsonLines {
    fn line(&self) -> Option<u64> {
        Some(self.lines.number())
    }

    fn next(&mut self) -> Result<Option<Message>, Fault> {
        loop {
            match self.lines.advance_to_text() {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    return self.cut_off(self.lines.number() + 1);
                }
                Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                    self.lines.skip_long_line()?;
                    return Err(self
                        .lines
                        .fault(format!("the line is longer than {} bytes", limits::MESSAGE_BYTES)));
                }
                Err(error) => return Err(error.into()),
            }
            if self.lines.is_comment() {
                continue;
            }
            let line = self.lines.number();
            let decoded = if self.lines.line().trim_ascii() == b"{" {
                let text = self.indented()?;
                self.decoder.decode(&[text], 0.0)
            } else {
                self.decoder.decode(&[self.lines.line()], 0.0)
            };
            let message = match decoded {
                Ok(Some(message)) => message,
                Ok(None) => continue,
                Err(DecodeError::Malformed(_)) if self.any_frame && self.lines.is_unfinished() => {
                    return self.cut_off(line);
                }
                Err(error) => return Err(Fault::passing(error).at(line)),
            };
            self.any_frame = true;
            return self.counts.number(message).map(Some).map_err(|fault| fault.at(line));
        }
    }
}
