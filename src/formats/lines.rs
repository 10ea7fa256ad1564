//! Text from a file or a pipe, a bounded line at a time.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::error::Fault;
use super::file_kinds::foreign_kind;
use super::limits;

/// Buffered bytes.
pub(super) type Bytes = BufReader<Box<dyn Read + Send>>;
/// The same, if they are text.
pub(super) type Text = Bytes;

const BUFFER_BYTES: usize = 64 << 10;
const START_BYTES: usize = 16 << 10;

/// A file's contents, which may be gzipped. A video or the like is refused as that.
pub(super) fn unpacked(bytes: impl Read + Send + 'static) -> io::Result<Bytes> {
    let buffered = |bytes: Box<dyn Read + Send>| BufReader::with_capacity(BUFFER_BYTES / 2, bytes);
    let mut bytes = buffered(Box::new(bytes));
    if let [0x1f] | [0x1f, 0x8b, ..] = bytes.fill_buf()? {
        bytes = buffered(Box::new(MultiGzDecoder::new(bytes)));
    }
    match foreign_kind(bytes.fill_buf()?) {
        Some(kind) => Err(io::Error::other(kind)),
        None => Ok(bytes),
    }
}

/// The text in some bytes, which may begin with a byte order mark.
pub(super) fn decoded(bytes: Bytes) -> io::Result<Text> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    // The decoder's first read is only as long as a mark. Joined to the next, it shows the text's form.
    let mut start = vec![0; START_BYTES];
    let mut length = text.read(&mut start)?;
    if (1..=3).contains(&length) {
        length += text.read(&mut start[length..])?;
    }
    start.truncate(length);
    Ok(BufReader::with_capacity(BUFFER_BYTES, Box::new(io::Cursor::new(start).chain(text))))
}

/// The text in a file's contents.
pub(super) fn text(bytes: impl Read + Send + 'static) -> io::Result<Text> {
    unpacked(bytes).and_then(decoded)
}

/// Whether text begins with a remark, or with the fence that stays when it is copied from Markdown.
pub(super) fn is_comment(text: &[u8]) -> bool {
    ["# ", "// ", "```"].iter().any(|mark| text.starts_with(mark.as_bytes()))
}

/// Reads lines that end in LF, CRLF or CR, and counts them.
pub(super) struct Lines {
    text: Text,
    line: Vec<u8>,
    number: u64,
    after_cr: bool,
    ended: bool,
    again: bool,
}

impl Lines {
    pub fn new(text: Text) -> Self {
        Self { text, line: Vec::new(), number: 0, after_cr: false, ended: false, again: false }
    }

    /// Moves to the next line, if there is one.
    pub fn advance(&mut self) -> io::Result<bool> {
        if std::mem::take(&mut self.again) {
            return Ok(true);
        }
        self.line.clear();
        self.ended = false;
        while !self.ended {
            let buffer = match self.text.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result?,
            };
            if buffer.is_empty() {
                break;
            }
            if std::mem::take(&mut self.after_cr) && buffer[0] == b'\n' {
                self.text.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            if self.line.len() + length > limits::MESSAGE_BYTES {
                let (line, limit) = (self.number + 1, limits::MESSAGE_BYTES);
                return Err(io::Error::new(
                    io::ErrorKind::FileTooLarge,
                    format!("line {line} is longer than {limit} bytes"),
                ));
            }
            self.line.extend_from_slice(&buffer[..length]);
            self.ended = end.is_some();
            self.after_cr = buffer.get(length) == Some(&b'\r');
            self.text.consume(length + usize::from(self.ended));
        }
        let found = self.ended || !self.line.is_empty();
        self.number += u64::from(found);
        Ok(found)
    }

    /// Moves to the next line that is not blank.
    pub fn advance_to_text(&mut self) -> io::Result<bool> {
        while self.advance()? {
            if !self.line.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Passes the rest of a line that was too long.
    pub fn skip_long_line(&mut self) -> io::Result<()> {
        self.number += 1;
        self.text.skip_until(b'\n').map(drop)
    }

    /// Makes the next [`advance`](Self::advance) stay on this line.
    pub fn repeat(&mut self) {
        self.again = true;
    }

    /// The line, without its ending.
    pub fn line(&self) -> &[u8] {
        &self.line
    }

    /// The line's number, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Whether the line is a remark of the user's.
    pub fn is_comment(&self) -> bool {
        is_comment(&self.line)
    }

    /// Whether the text stopped before the line's ending.
    pub fn is_unfinished(&self) -> bool {
        !self.ended
    }

    /// A fault that costs only this line.
    pub fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::passing(cause).at(self.number)
    }
}
