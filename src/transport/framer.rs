//! Cuts a ZMTP 3 byte stream into its greeting, commands and whole messages.
//!
//! ```text
//! stream = greeting (64 bytes), frame*
//! frame  = flags (1 byte), length (1 byte, or 8 with LONG), body
//! ```
//!
//! Memory follows the bytes that have arrived, never a length that was only announced.

use bytes::{BufMut, BytesMut};

use super::MAX_MESSAGE_BYTES;
use super::fault::Fault;

pub(super) const GREETING_BYTES: usize = 64;
/// Flag: another part of the same message follows.
const MORE: u8 = 1;
/// Flag: the length takes eight bytes.
const LONG: u8 = 2;
/// Flag: the frame is a command.
pub(super) const COMMAND: u8 = 4;

const MAX_PARTS: usize = 16;
const MAX_COMMAND_BYTES: u64 = 8 << 10;
/// A frame up to this size is read and thrown away. Waiting out a longer one would silence the peer.
const MAX_SKIPPED_BYTES: u64 = 256 << 20;

/// One whole piece of the stream.
pub(super) enum Piece<'a> {
    Greeting(&'a [u8]),
    /// A command's body.
    Command(&'a [u8]),
    Message {
        /// All its frames with their headers.
        wire: &'a [u8],
        /// Its body, if it has one part.
        single: Option<&'a [u8]>,
    },
    /// The start of a message that is too large or has too many parts. The rest is skipped.
    Oversized,
}

#[derive(Clone, Copy, Debug, Default)]
enum State {
    #[default]
    Greeting,
    Header,
    Body {
        flags: u8,
        left: usize,
    },
}

#[derive(Debug, Default)]
pub(super) struct Framer {
    state: State,
    /// The greeting, header or command that is being read.
    small: Vec<u8>,
    /// The message so far. libzmq may send a heartbeat between its parts.
    message: Vec<u8>,
    parts: usize,
    size: usize,
    skipping: bool,
}

impl Framer {
    /// Takes the next bytes, cut anywhere, and hands over each unit that they complete.
    pub(super) fn feed(
        &mut self,
        mut bytes: &[u8],
        mut each: impl FnMut(Piece<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        loop {
            match self.state {
                State::Body { flags, left: 0 } => self.end_frame(flags, &mut each)?,
                _ if bytes.is_empty() => return Ok(()),
                State::Greeting => {
                    let wanted = GREETING_BYTES - self.small.len();
                    self.small.extend_from_slice(take(&mut bytes, wanted));
                    check_signature(&self.small)?;
                    if self.small.len() == GREETING_BYTES {
                        each(Piece::Greeting(&self.small))?;
                        self.expect_header();
                    }
                }
                State::Header => {
                    let flags = *self.small.first().unwrap_or(&bytes[0]);
                    let size = if flags & LONG == 0 { 2 } else { 9 };
                    let wanted = size - self.small.len();
                    self.small.extend_from_slice(take(&mut bytes, wanted));
                    if self.small.len() == size {
                        self.begin_frame(flags, &mut each)?;
                    }
                }
                State::Body { flags, left } => {
                    let body = take(&mut bytes, left);
                    if flags & COMMAND != 0 {
                        self.small.extend_from_slice(body);
                    } else if !self.skipping {
                        self.message.extend_from_slice(body);
                    }
                    self.state = State::Body { flags, left: left - body.len() };
                }
            }
        }
    }

    /// Whether it has been fed anything.
    pub(super) fn has_begun(&self) -> bool {
        !matches!(self.state, State::Greeting) || !self.small.is_empty()
    }

    /// The bytes kept of unfinished units.
    pub(super) fn held(&self) -> usize {
        self.small.len() + self.message.len()
    }

    fn begin_frame(
        &mut self,
        flags: u8,
        each: &mut impl FnMut(Piece<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let is_command = flags & COMMAND != 0;
        if flags & !(MORE | LONG | COMMAND) != 0 || (is_command && flags & MORE != 0) {
            return Err(Fault::Malformed("frame header"));
        }
        let length = self.small[1..].iter().fold(0, |length, &byte| length << 8 | u64::from(byte));
        if length > if is_command { MAX_COMMAND_BYTES } else { MAX_SKIPPED_BYTES } {
            return Err(Fault::HugeFrame(length));
        }
        let left = length as usize;
        if !is_command && !self.skipping {
            self.parts += 1;
            self.size += left;
            self.message.extend_from_slice(&self.small);
            if self.parts > MAX_PARTS || self.size > MAX_MESSAGE_BYTES {
                self.skipping = true;
                each(Piece::Oversized)?;
            }
        }
        self.small.clear();
        self.state = State::Body { flags, left };
        Ok(())
    }

    fn end_frame(
        &mut self,
        flags: u8,
        each: &mut impl FnMut(Piece<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if flags & COMMAND != 0 {
            each(Piece::Command(&self.small))?;
        } else if flags & MORE == 0 {
            if !self.skipping {
                let wire = &self.message[..];
                let single = (self.parts == 1).then(|| &wire[wire.len() - self.size..]);
                each(Piece::Message { wire, single })?;
            }
            self.message.clear();
            (self.parts, self.size, self.skipping) = (0, 0, false);
        }
        self.expect_header();
        Ok(())
    }

    fn expect_header(&mut self) {
        self.small.clear();
        self.state = State::Header;
    }
}

/// Splits off up to `count` bytes.
fn take<'a>(bytes: &mut &'a [u8], count: usize) -> &'a [u8] {
    let (head, tail) = bytes.split_at(count.min(bytes.len()));
    *bytes = tail;
    head
}

/// Checks as much of a greeting as has come, since other protocols never send all 64 bytes.
fn check_signature(greeting: &[u8]) -> Result<(), Fault> {
    if greeting[0] != 0xff || greeting.get(9).is_some_and(|&byte| byte != 0x7f) {
        return Err(Fault::NotZeroMq);
    }
    match greeting.get(10) {
        Some(0..3) => Err(Fault::OldProtocol),
        _ => Ok(()),
    }
}

/// Appends one frame whose body is the pieces joined.
pub(super) fn put_frame(out: &mut BytesMut, flags: u8, pieces: &[&[u8]]) {
    let length: usize = pieces.iter().map(|piece| piece.len()).sum();
    if let Ok(short) = u8::try_from(length) {
        out.put_slice(&[flags, short]);
    } else {
        out.put_u8(flags | LONG);
        out.put_u64(length as u64);
    }
    pieces.iter().for_each(|piece| out.put_slice(piece));
}
