//! One JSON list: AlphaPose's results, with an entry for each person in each image, or a list of frames.

use std::io::{self, BufRead, Read};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{FrameCounts, Reader};
use crate::formats::error::{Fault, excerpt, quoted};
use crate::formats::lines::Text;
use crate::formats::message::{Detection, Payload};
use crate::formats::{Decoder, Message, limits};

/// Whether text that begins so is a JSON list of objects.
pub(super) fn begins(text: &[u8]) -> bool {
    let rest = text.trim_ascii_start().strip_prefix(b"[");
    rest.is_some_and(|rest| matches!(rest.trim_ascii_start(), [] | [b'{' | b']', ..]))
}

/// The entries of a list, one at a time.
struct Entries {
    text: Text,
    count: u64,
    closed: bool,
}

impl Entries {
    /// The next byte that is not white space, which stays to be read.
    fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.text.fill_buf()?.first() {
                Some(byte) if byte.is_ascii_whitespace() => self.text.consume(1),
                byte => return Ok(byte.copied()),
            }
        }
    }

    fn next(&mut self) -> Result<Option<Box<RawValue>>, Fault> {
        match (self.peek()?, self.count, self.closed) {
            (None, _, true) => return Ok(None),
            (None, ..) => return Err(self.fault("the file is cut short after it")),
            (Some(b'['), 0, false) | (Some(b','), 1.., false) => self.text.consume(1),
            (Some(b']'), _, false) => {}
            _ => return Err(self.fault("expected `,` or the end of the list after it")),
        }
        if self.peek()? == Some(b']') {
            self.text.consume(1);
            self.closed = true;
            return self.next();
        }
        self.count += 1;
        // An object ends at its brace, so the parser takes no byte that follows it.
        let bounded = self.text.by_ref().take(limits::MESSAGE_BYTES as u64);
        let entry = Deserialize::deserialize(&mut serde_json::Deserializer::from_reader(bounded));
        entry.map(Some).map_err(|error| self.fault(error))
    }

    fn fault(&self, cause: impl ToString) -> Fault {
        Fault::fatal(format!("entry {} of the list: {}", self.count, excerpt(&cause.to_string(), 200)))
    }
}

pub(super) struct JsonList {
    entries: Entries,
    decoder: Decoder,
    counts: FrameCounts,
    /// The first person of the next image.
    ahead: Option<Detection>,
    last_image: Option<u64>,
}

impl JsonList {
    pub fn new(text: Text, decoder: Decoder) -> Self {
        let entries = Entries { text, count: 0, closed: false };
        Self { entries, decoder, counts: FrameCounts::default(), ahead: None, last_image: None }
    }

    fn detection(&self, entry: &RawValue) -> Result<Detection, Fault> {
        serde_json::from_str(entry.get()).map_err(|error| self.entries.fault(error))
    }

    /// The frame of this person and of the others in the same image.
    fn image(&mut self, first: Detection) -> Result<Message, Fault> {
        let image = first.image_id.clone();
        let fault = |cause: String| Fault::fatal(format!("the image {}: {cause}", quoted(&image)));
        let mut people = vec![first];
        while let Some(entry) = self.entries.next()? {
            let next = self.detection(&entry)?;
            if next.image_id != image {
                self.ahead = Some(next);
                break;
            }
            if people.len() == limits::PEOPLE {
                return Err(fault(format!("there are more than {} people", limits::PEOPLE)));
            }
            people.push(next);
        }
        let number = frame_number(&image).unwrap_or(self.last_image.map_or(0, |last| last.saturating_add(1)));
        if let Some(last) = self.last_image.replace(number).filter(|&last| last >= number) {
            return Err(fault(format!(
                "it comes after frame {last}: sort the entries by their images' numbers"
            )));
        }
        let message = self.decoder.resolve(Payload::from_detections(people), None, number as f64);
        message.map_err(|error| fault(error.to_string()))
    }
}

/// The last number in an image's name, before its extension.
fn frame_number(image: &str) -> Option<u64> {
    let stem = image.rsplit_once('.').map_or(image, |(stem, _)| stem);
    stem.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

impl Reader for JsonList {
    fn next(&mut self) -> Result<Option<Message>, Fault> {
        if let Some(first) = self.ahead.take() {
            return self.image(first).map(Some);
        }
        let Some(entry) = self.entries.next()? else { return Ok(None) };
        if entry.get().contains("\"image_id\"") && !entry.get().contains("\"people\"") {
            return self.image(self.detection(&entry)?).map(Some);
        }
        let message = self.decoder.decode(&[entry.get()], 0.0);
        let message = message.map_err(|error| Fault { fatal: false, ..self.entries.fault(error) })?;
        message.map(|message| self.counts.number(message)).transpose()
    }
}
