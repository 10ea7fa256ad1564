//! Finds a message's topic and payload: the bare payload, `topic payload`, or two parts.

use super::DecodeError;
use crate::formats::limits;

/// What a payload is written in, going by its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    Json,
    MessagePack,
    Pickle,
    Other,
}

fn syntax(payload: &[u8]) -> Syntax {
    match payload {
        [0x80, 2..=5, ..] | [b'(', b'd' | b'l', .., b'.'] | [b'}' | b']', b'q', .., b'.'] => Syntax::Pickle,
        // 0xde and 0xdf also begin letters in UTF-8, but then a continuation byte follows.
        [0x80..=0x8f, ..] | [0xde | 0xdf, 0..0x80, ..] => Syntax::MessagePack,
        _ if payload.trim_ascii_start().starts_with(b"{") => Syntax::Json,
        _ => Syntax::Other,
    }
}

/// Splits one part at the space before its payload. A topic may itself hold spaces.
fn split(part: &[u8]) -> (&[u8], &[u8]) {
    if syntax(part) != Syntax::Other {
        return (&[], part);
    }
    let head = &part[..part.len().min(limits::NAME_BYTES + 1)];
    let spaces = || memchr::memchr_iter(b' ', head);
    let space = spaces().find(|&at| syntax(&part[at + 1..]) != Syntax::Other).or_else(|| spaces().next());
    space.map_or((&[], part), |at| (&part[..at], &part[at + 1..]))
}

/// A message's topic, in any of the framings, found without decoding the payload.
pub fn topic(parts: &[impl AsRef<[u8]>]) -> Option<&[u8]> {
    let topic = match parts {
        [] => return None,
        [part] => split(part.as_ref()).0,
        [topic, ..] => topic.as_ref(),
    };
    Some(topic.trim_ascii_end()).filter(|topic| !topic.is_empty())
}

/// The topic, syntax and payload. `record` is the size of one person, if raw float32 is expected.
pub(super) fn unwrap(
    parts: &[impl AsRef<[u8]>],
    record: Option<usize>,
) -> Result<(Option<&str>, Syntax, &[u8]), DecodeError> {
    // Floats can begin with any byte, but none of a sane size ends in `}`.
    let floats = |bytes: &[u8]| {
        record.is_some_and(|record| bytes.len().is_multiple_of(record))
            && !(syntax(bytes) == Syntax::Json && bytes.trim_ascii_end().ends_with(b"}"))
    };
    let (topic, payload) = match parts {
        [part] => {
            let part = part.as_ref();
            let head = &part[..part.len().min(limits::NAME_BYTES + 1)];
            if floats(part) {
                (&[][..], part)
            } else {
                let space =
                    record.and_then(|_| memchr::memchr_iter(b' ', head).find(|&at| floats(&part[at + 1..])));
                space
                    .filter(|_| !part.starts_with(b"{"))
                    .map_or_else(|| split(part), |at| (&part[..at], &part[at + 1..]))
            }
        }
        [topic, payload] => (topic.as_ref(), payload.as_ref()),
        _ => {
            return Err(DecodeError::malformed(format!(
                "the message has {} parts, not one or two",
                parts.len()
            )));
        }
    };
    let syntax = if floats(payload) { Syntax::Other } else { syntax(payload) };
    if syntax == Syntax::Pickle || (syntax == Syntax::Other && !floats(payload)) {
        // What was taken for a topic may be part of the payload, so the payload's fault comes first.
        return Ok((None, syntax, payload));
    }
    if topic.len() > limits::NAME_BYTES {
        return Err(DecodeError::malformed(format!("the topic is longer than {} bytes", limits::NAME_BYTES)));
    }
    let topic = str::from_utf8(topic.trim_ascii_end())
        .map_err(|_| DecodeError::malformed("the topic is not UTF-8"))?;
    Ok((Some(topic).filter(|topic| !topic.is_empty()), syntax, payload))
}
