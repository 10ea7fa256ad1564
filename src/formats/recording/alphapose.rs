//! AlphaPose's results: one JSON list, with an entry for each person in each image.

use std::io::{self, BufRead, Read};

use serde::Deserialize;

use super::Reader;
use crate::formats::error::{Fault, excerpt, quoted};
use crate::formats::lines::Text;
use crate::formats::message::{Detection, Payload};
use crate::formats::{Decoder, Message, limits};

/// Whether text that begins so is a JSON list of objects.
pub(super) fn begins(text: &[u8]) -> bool {
    let rest = text.trim_ascii_start().strip_prefix(b"[");
    rest.is_some_and(|rest| matches!(rest.trim_ascii_start(), [] | [b'{' | b']', ..]))
}

pub(super) struct Results {
    text: Text,
    decoder: Decoder,
    entries: u64,
    closed: bool,
    /// The first entry of the next image.
    ahead: Option<Detection>,
    last: Option<u64>,
}

impl Results {
    pub fn new(text: Text, decoder: Decoder) -> Self {
        Self { text, decoder, entries: 0, closed: false, ahead: None, last: None }
    }

    /// The next byte that is not white space, which stays to be read.
    fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.text.fill_buf()?.first() {
                Some(byte) if byte.is_ascii_whitespace() => self.text.consume(1),
                byte => return Ok(byte.copied()),
            }
        }
    }

    fn entry(&mut self) -> Result<Option<Detection>, Fault> {
        let number = self.entries + 1;
        let fault = |cause: &str| {
            Fault::fatal(format!("entry {number} of AlphaPose's results: {}", excerpt(cause, 200)))
        };
        match (self.peek()?, self.entries) {
            (Some(b'['), 0) | (Some(b','), 1..) if !self.closed => self.text.consume(1),
            (Some(b']'), _) | (None, _) if self.closed => return Ok(None),
            (Some(b']'), 1..) => {}
            (None, _) => return Err(fault("the file is cut short")),
            _ => return Err(fault("expected `,` or the end of the list")),
        }
        if self.peek()? == Some(b']') {
            self.text.consume(1);
            self.closed = true;
            return self.entry();
        }
        self.entries = number;
        // An object ends at its brace, so the parser takes no byte that follows it.
        let mut parser =
            serde_json::Deserializer::from_reader(self.text.by_ref().take(limits::MESSAGE_BYTES as u64));
        Detection::deserialize(&mut parser).map(Some).map_err(|error| fault(&error.to_string()))
    }
}

/// The last number in an image's name, before its extension.
fn frame_number(image: &str) -> Option<u64> {
    let stem = image.rsplit_once('.').map_or(image, |(stem, _)| stem);
    stem.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

impl Reader for Results {
    fn next(&mut self) -> Result<Option<Message>, Fault> {
        let Some(first) = self.ahead.take().map_or_else(|| self.entry(), |ahead| Ok(Some(ahead)))? else {
            return Ok(None);
        };
        let image = first.image_id.clone();
        let fault =
            |cause: &dyn std::fmt::Display| Fault::fatal(format!("the image {}: {cause}", quoted(&image)));
        let mut people = vec![first];
        while let Some(next) = self.entry()? {
            if next.image_id != image {
                self.ahead = Some(next);
                break;
            }
            if people.len() == limits::PEOPLE {
                return Err(fault(&format_args!("there are more than {} people", limits::PEOPLE)));
            }
            people.push(next);
        }
        let number = frame_number(&image).unwrap_or(self.last.map_or(0, |last| last.saturating_add(1)));
        if let Some(last) = self.last.replace(number).filter(|&last| last >= number) {
            return Err(fault(&format_args!(
                "it comes after frame {last}: sort the entries by their images' numbers"
            )));
        }
        self.decoder
            .resolve(Payload::from_detections(people), None, number as f64)
            .map(Some)
            .map_err(|error| fault(&error))
    }
}
