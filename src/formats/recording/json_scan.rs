//! The entries of a long JSON list, one at a time. The list may be a value in an object.

use std::fmt;
use std::io::{self, BufRead};

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::formats::error::{Fault, excerpt};
use crate::formats::limits;
use crate::formats::lines::{Text, is_comment};

/// The keys under which Azure's and MMPose's files have their frames.
const LISTS: [&str; 2] = ["frames", "instance_info"];
/// What MMPose puts before them, at a length that may hide them from [`begins`].
const PREAMBLE: &str = "meta_info";

/// Whether text that begins so is a list of objects, or an object that holds a list of frames.
pub(super) fn begins(text: &[u8]) -> bool {
    /// Notes an object's keys, as far as the text goes.
    struct Keys<'a>(&'a mut Vec<String>);

    impl<'de> Visitor<'de> for Keys<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(key) = map.next_key()? {
                self.0.push(key);
                map.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut text = text.trim_ascii_start();
    while is_comment(text) {
        text = memchr::memchr(b'\n', text).map_or(&[], |end| text[end..].trim_ascii_start());
    }
    if let Some(rest) = text.strip_prefix(b"[") {
        return matches!(rest.trim_ascii_start(), [] | [b'{' | b']', ..]);
    }
    let mut keys = Vec::new();
    let _cut_off = serde_json::Deserializer::from_slice(text).deserialize_map(Keys(&mut keys));
    let has = |wanted: &[&str]| keys.iter().any(|key| wanted.contains(&key.as_str()));
    (has(&LISTS) || has(&[PREAMBLE])) && !has(&["people", "bodies"])
}

pub(super) struct Entries {
    text: Text,
    value: Vec<u8>,
    count: u64,
    in_object: bool,
    closed: bool,
}

impl Entries {
    /// Reads up to the list, and returns MMPose's `meta_info` if that comes before it.
    pub fn open(text: Text) -> Result<(Self, Option<Vec<u8>>), Fault> {
        let mut entries = Self { text, value: Vec::new(), count: 0, in_object: false, closed: false };
        let mut preamble = None;
        entries.in_object = entries.pass(b'{')?;
        while entries.in_object {
            entries.read_value()?;
            let key: String = serde_json::from_slice(&entries.value).unwrap_or_default();
            if !entries.pass(b':')? {
                return Err(Fault::fatal("the object has no list under `frames` or `instance_info`"));
            }
            if LISTS.contains(&key.as_str()) && entries.peek()? == Some(b'[') {
                break;
            }
            entries.read_value()?;
            if key == PREAMBLE {
                preamble = Some(entries.value.clone());
            }
            entries.pass(b',')?;
        }
        Ok((entries, preamble))
    }

    /// Moves to the next entry, if there is one.
    pub fn advance(&mut self) -> Result<bool, Fault> {
        if !self.closed {
            let separated = self.pass(if self.count == 0 { b'[' } else { b',' })?;
            self.closed = self.pass(b']')?;
            if separated && !self.closed {
                self.count += 1;
                return self.read_value().map(|()| true);
            }
        }
        match (self.peek()?, self.closed) {
            (None, false) => Err(self.fault("the file is cut short after it")),
            (None, true) => Ok(false),
            (Some(_), true) if self.in_object => Ok(false),
            (Some(_), _) => Err(self.fault("expected `,` or the end of the list after it")),
        }
    }

    /// The entry's text.
    pub fn entry(&self) -> &[u8] {
        &self.value
    }

    pub fn fault(&self, cause: impl ToString) -> Fault {
        let cause = excerpt(&cause.to_string(), 200);
        Fault::fatal(if self.count == 0 {
            cause
        } else {
            format!("entry {} of the list: {cause}", self.count)
        })
    }

    /// The next byte that is not white space or in a comment, which stays to be read.
    fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.text.fill_buf()?.first() {
                Some(byte) if byte.is_ascii_whitespace() => self.text.consume(1),
                Some(b'#' | b'/' | b'`') => self.text.skip_until(b'\n').map(drop)?,
                byte => return Ok(byte.copied()),
            }
        }
    }

    /// Passes this byte, if it comes next.
    fn pass(&mut self, byte: u8) -> io::Result<bool> {
        let found = self.peek()? == Some(byte);
        self.text.consume(usize::from(found));
        Ok(found)
    }

    /// Copies one value, going only by its brackets and quotes: serde_json would stop at Python's `NaN`.
    fn read_value(&mut self) -> Result<(), Fault> {
        self.value.clear();
        let (mut depth, mut in_string, mut escaped, mut closed) = (0_usize, false, false, false);
        while !closed {
            let buffer = self.text.fill_buf()?;
            if buffer.is_empty() {
                return Err(self.fault("the file is cut short"));
            }
            let mut used = 0;
            for &byte in buffer {
                match byte {
                    _ if in_string => {
                        (in_string, escaped) = (escaped || byte != b'"', !escaped && byte == b'\\')
                    }
                    b'"' => in_string = true,
                    b'{' | b'[' => depth += 1,
                    b',' | b':' | b'}' | b']' if depth == 0 => {
                        closed = true;
                        break;
                    }
                    b'}' | b']' => (depth, closed) = (depth - 1, depth == 1),
                    _ => {}
                }
                used += 1;
                if closed {
                    break;
                }
            }
            self.value.extend_from_slice(&buffer[..used]);
            self.text.consume(used);
            if self.value.len() > limits::MESSAGE_BYTES {
                return Err(self.fault(format!("a value is longer than {} bytes", limits::MESSAGE_BYTES)));
            }
        }
        Ok(())
    }
}
