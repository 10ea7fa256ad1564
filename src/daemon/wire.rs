//! An event as each protocol carries it.

use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use rosc::{OscMessage, OscPacket, OscType};

use super::EventType;
use crate::formats::{HEARTBEAT_TOPIC, Suspicion, event_topic, suspicion_topic};
use crate::recognizer::{EndReason, Event, EventKind};
use crate::skeleton::PersonId;
use crate::transport::Protocol;

/// What is percent-encoded in a topic or an address, so that no name is a level, a wildcard or a pattern.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// What one message is about.
#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    Event { stream: &'a str, event: &'a Event },
    Suspicion { stream: &'a str, suspicion: &'a Suspicion },
    Heartbeat { run: &'a str },
}

impl Content<'_> {
    pub(super) fn kind(self) -> EventType {
        match self {
            Self::Event { event, .. } => match event.kind {
                EventKind::Start { .. } => EventType::Start,
                EventKind::End { .. } => EventType::End,
                EventKind::Lost { .. } => EventType::Lost,
                EventKind::Scores { .. } => EventType::Scores,
            },
            Self::Suspicion { .. } => EventType::Suspected,
            Self::Heartbeat { .. } => EventType::Heartbeat,
        }
    }

    fn stream(&self) -> Option<&str> {
        match self {
            Self::Event { stream, .. } | Self::Suspicion { stream, .. } => Some(stream),
            Self::Heartbeat { .. } => None,
        }
    }

    /// ZeroMQ's topic.
    pub(super) fn topic(self) -> String {
        match self {
            Self::Event { stream, event } => event_topic(stream, event),
            Self::Suspicion { stream, .. } => suspicion_topic(stream),
            Self::Heartbeat { .. } => HEARTBEAT_TOPIC.into(),
        }
    }

    /// The topic and the payload, given the message's number and its JSON.
    pub(super) fn encode(self, protocol: Protocol, seq: u64, json: &[u8]) -> (String, Bytes) {
        match protocol {
            Protocol::ZeroMq => (self.topic(), Bytes::copy_from_slice(json)),
            Protocol::WebSocket => (String::new(), Bytes::copy_from_slice(json)),
            Protocol::Mqtt => (self.path(), Bytes::copy_from_slice(json)),
            Protocol::Osc => {
                let Ok(datagram) = rosc::encoder::encode(&OscPacket::Message(self.osc(seq))) else {
                    unreachable!("writing to a Vec cannot fail")
                };
                (String::new(), datagram.into())
            }
        }
    }

    /// `gramline/TYPE/STREAM`, or `gramline/heartbeat`.
    fn path(self) -> String {
        let topic = self.topic();
        match topic.split('/').next().zip(self.stream()) {
            Some((kind, stream)) => format!("gramline/{kind}/{}", escaped(stream)),
            None => "gramline/heartbeat".into(),
        }
    }

    fn osc(self, seq: u64) -> OscMessage {
        let mut addr = format!("/{}", self.path());
        let seq = OscType::Int((seq % (1 << 31)) as i32);
        let (stream, event) = match self {
            Self::Event { stream, event } => (stream, event),
            Self::Suspicion { stream, suspicion } => {
                let mut args = vec![text(stream), person(&suspicion.person)];
                args.extend(suspicion.labels.iter().map(|label| text(label)));
                args.extend([seq, OscType::Double(suspicion.t)]);
                return OscMessage { addr, args };
            }
            Self::Heartbeat { run } => return OscMessage { addr, args: vec![text(run), seq] },
        };
        let mut args = vec![text(stream), event.person.as_ref().map_or(text(""), person)];
        if let EventKind::Start { label, .. } | EventKind::End { label, .. } = &event.kind {
            addr = format!("{addr}/{}", escaped(label));
            args.push(text(label));
        }
        match &event.kind {
            EventKind::Start { confidence, .. } => args.push(OscType::Float(*confidence)),
            EventKind::End { reason, .. } => args.push(text(match reason {
                EndReason::Finished => "finished",
                EndReason::Lost => "lost",
                EndReason::Model => "model",
                EndReason::Stopped => "stopped",
            })),
            EventKind::Lost { last } => args.push(text(last.as_ref().map_or("", |(label, _)| label))),
            EventKind::Scores { labels, scores } => {
                let pairs = labels.iter().zip(scores);
                args.extend(pairs.flat_map(|(label, score)| [text(label), OscType::Float(score.confidence)]));
            }
        }
        args.extend([seq, OscType::Double(event.t)]);
        OscMessage { addr, args }
    }
}

fn escaped(name: &str) -> PercentEncode<'_> {
    utf8_percent_encode(name, RESERVED)
}

/// Always a string, so that an argument has one type.
fn person(id: &PersonId) -> OscType {
    match id {
        PersonId::Number(number) => text(&number.to_string()),
        PersonId::Text(name) => text(name),
    }
}

/// An OSC string, which a zero byte would end early.
fn text(text: &str) -> OscType {
    OscType::String(text.replace('\0', "\u{fffd}"))
}
