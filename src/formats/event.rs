//! Events and heartbeats on the wire: a topic, then one JSON object.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::de::Error as _;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::recognizer::{EndReason, Event, EventKind, Repetitions, Score};
use crate::skeleton::PersonId;

/// The topic of every heartbeat.
pub const HEARTBEAT_TOPIC: &str = "heartbeat/";

/// What the publisher adds to each message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// Rises by one with each message.
    pub seq: u64,
    /// Unix time.
    pub sent: f64,
}

/// The daemon's sign of life, and what it sees.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    /// New at each start of the daemon.
    pub run: String,
    /// The streams that it follows.
    pub streams: Vec<StreamStatus>,
}

/// One stream in a [`Heartbeat`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StreamStatus {
    /// Its name.
    pub stream: Arc<str>,
    /// Seconds since fresh data.
    pub age: f64,
    /// The time of its newest frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub t: Option<f64>,
    /// Who is in it.
    pub people: Vec<PersonStatus>,
}

/// One person in a [`Heartbeat`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PersonStatus {
    /// Their id.
    pub person: PersonId,
    /// Seconds since fresh data.
    pub age: f64,
    /// The label being performed.
    pub active: Option<Arc<str>>,
    /// Its cycles so far, if it is a repeated gesture that has been seen to repeat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// The labels of which there is some sign, though it may be far too weak to start them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suspected: Vec<Arc<str>>,
    /// The fresh poses of them that were lately decided on, a second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate: Option<f64>,
}

impl PersonStatus {
    /// A person of whom nothing is known but the age of their data.
    pub fn new(person: PersonId, age: f64) -> Self {
        Self { person, age, active: None, count: None, suspected: Vec::new(), rate: None }
    }
}

/// The news that there is some sign of a label of which there was none.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Suspicion {
    /// Who shows it.
    pub person: PersonId,
    /// All the labels of which there is now some sign.
    pub labels: Vec<Arc<str>>,
    /// The time of the frame that showed it.
    pub t: f64,
}

/// A message from the daemon, as a subscriber reads it.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// Something happened in a stream.
    Event {
        /// The stream's name.
        stream: Arc<str>,
        /// What happened.
        event: Event,
    },
    /// Somebody in a stream may be beginning a gesture.
    Suspected {
        /// The stream's name.
        stream: Arc<str>,
        /// Who, and which.
        suspicion: Suspicion,
    },
    /// The daemon is alive.
    Heartbeat(Heartbeat),
    /// A type that this release does not know.
    Other,
}

fn type_name(kind: &EventKind) -> &'static str {
    match kind {
        EventKind::Start { .. } => "start",
        EventKind::End { .. } => "end",
        EventKind::Lost { .. } => "lost",
        EventKind::Scores { .. } => "scores",
    }
}

/// `TYPE/STREAM/`. The last slash keeps a subscription to `cam1` from matching `cam10`.
pub fn event_topic(stream: &str, event: &Event) -> String {
    [type_name(&event.kind), "/", stream, "/"].concat()
}

/// Appends an event's JSON object, with no newline.
pub fn encode_event(stream: &str, event: &Event, stamp: Stamp, out: &mut Vec<u8>) {
    let mut serializer = serde_json::Serializer::new(out);
    let mut write = || {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("type", type_name(&event.kind))?;
        map.serialize_entry("stream", stream)?;
        map.serialize_entry("person", &event.person)?;
        let mut onset = None;
        match &event.kind {
            EventKind::Start { label, confidence, since } => {
                map.serialize_entry("label", label)?;
                map.serialize_entry("confidence", confidence)?;
                onset = Some(Some(since));
            }
            EventKind::End { label, since, reason, repetitions } => {
                map.serialize_entry("label", label)?;
                map.serialize_entry("reason", reason)?;
                if let Some(Repetitions { count, period }) = repetitions {
                    map.serialize_entry("count", count)?;
                    map.serialize_entry("period", period)?;
                }
                onset = Some(Some(since));
            }
            EventKind::Lost { last } => {
                map.serialize_entry("label", &last.as_ref().map(|(label, _)| label))?;
                onset = Some(last.as_ref().map(|(_, time)| time));
            }
            EventKind::Scores { labels, scores } => LabelledScores { labels, scores }.entries(&mut map)?,
        }
        map.serialize_entry("t", &event.t)?;
        if let Some(since) = onset {
            map.serialize_entry("since", &since)?;
        }
        map.serialize_entry("seq", &stamp.seq)?;
        map.serialize_entry("sent", &stamp.sent)?;
        SerializeMap::end(map)
    };
    write().expect("an event has only strings as keys");
}

/// Appends a heartbeat's JSON object, with no newline.
pub fn encode_heartbeat(heartbeat: &Heartbeat, stamp: Stamp, out: &mut Vec<u8>) {
    #[derive(Serialize)]
    #[serde(tag = "type", rename = "heartbeat")]
    struct Stamped<'a> {
        #[serde(flatten)]
        heartbeat: &'a Heartbeat,
        #[serde(flatten)]
        stamp: Stamp,
    }
    serde_json::to_writer(out, &Stamped { heartbeat, stamp }).expect("a heartbeat has only strings as keys");
}

/// The topic of a stream's [`Suspicion`]s.
pub fn suspicion_topic(stream: &str) -> String {
    ["suspected/", stream, "/"].concat()
}

/// Appends a suspicion's JSON object, with no newline.
pub fn encode_suspicion(stream: &str, suspicion: &Suspicion, stamp: Stamp, out: &mut Vec<u8>) {
    #[derive(Serialize)]
    #[serde(tag = "type", rename = "suspected")]
    struct Stamped<'a> {
        stream: &'a str,
        #[serde(flatten)]
        suspicion: &'a Suspicion,
        #[serde(flatten)]
        stamp: Stamp,
    }
    serde_json::to_writer(out, &Stamped { stream, suspicion, stamp }).expect("it has only strings as keys");
}

/// Serialises as `scores` and `confidences`, both by label, and `bounds`: the labels whose score is
/// only an upper bound.
#[derive(Clone, Copy, Debug)]
pub struct LabelledScores<'a> {
    /// The model's labels.
    pub labels: &'a [Arc<str>],
    /// One score for each.
    pub scores: &'a [Score],
}

impl LabelledScores<'_> {
    fn entries<M: SerializeMap>(self, map: &mut M) -> Result<(), M::Error> {
        struct ByLabel<'a>(LabelledScores<'a>, fn(&Score) -> f32);
        impl Serialize for ByLabel<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.labels.iter().zip(self.0.scores.iter().map(self.1)))
            }
        }
        struct Bounds<'a>(LabelledScores<'a>);
        impl Serialize for Bounds<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let pairs = self.0.labels.iter().zip(self.0.scores);
                serializer.collect_seq(pairs.filter(|(_, score)| score.bound).map(|(label, _)| label))
            }
        }
        map.serialize_entry("scores", &ByLabel(self, |score| score.value))?;
        map.serialize_entry("confidences", &ByLabel(self, |score| score.confidence))?;
        map.serialize_entry("bounds", &Bounds(self))
    }
}

impl Serialize for LabelledScores<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        self.entries(&mut map)?;
        map.end()
    }
}

/// Every field that a message of any type may have.
#[derive(Deserialize)]
struct Fields {
    r#type: String,
    seq: u64,
    sent: f64,
    stream: Option<Arc<str>>,
    person: Option<PersonId>,
    t: Option<f64>,
    label: Option<Arc<str>>,
    labels: Option<Vec<Arc<str>>>,
    confidence: Option<f32>,
    since: Option<f64>,
    reason: Option<EndReason>,
    count: Option<u32>,
    period: Option<f32>,
    scores: Option<BTreeMap<Arc<str>, f32>>,
    #[serde(default)]
    confidences: BTreeMap<Arc<str>, f32>,
    #[serde(default)]
    bounds: BTreeSet<Arc<str>>,
    run: Option<String>,
    streams: Option<Vec<StreamStatus>>,
}

/// Reads the JSON object of any of the daemon's messages. Scores come sorted by label.
pub fn decode_event(payload: &[u8]) -> Result<(Notice, Stamp), serde_json::Error> {
    fn need<T>(field: Option<T>, name: &'static str) -> Result<T, serde_json::Error> {
        field.ok_or_else(|| serde_json::Error::missing_field(name))
    }
    let fields: Fields = serde_json::from_slice(payload)?;
    let stamp = Stamp { seq: fields.seq, sent: fields.sent };
    let kind = match fields.r#type.as_str() {
        "start" => EventKind::Start {
            label: need(fields.label, "label")?,
            confidence: need(fields.confidence, "confidence")?,
            since: need(fields.since, "since")?,
        },
        "end" => EventKind::End {
            label: need(fields.label, "label")?,
            since: need(fields.since, "since")?,
            reason: need(fields.reason, "reason")?,
            repetitions: fields.count.zip(fields.period).map(|(count, period)| Repetitions { count, period }),
        },
        "lost" => EventKind::Lost { last: fields.label.zip(fields.since) },
        "scores" => {
            let values = need(fields.scores, "scores")?;
            let score = |(label, &value)| Score {
                value,
                confidence: fields.confidences.get::<Arc<str>>(label).copied().unwrap_or_default(),
                bound: fields.bounds.contains::<Arc<str>>(label),
            };
            EventKind::Scores {
                scores: values.iter().map(score).collect(),
                labels: values.keys().cloned().collect(),
            }
        }
        "suspected" => {
            let (person, labels) = (need(fields.person, "person")?, need(fields.labels, "labels")?);
            let suspicion = Suspicion { person, labels, t: need(fields.t, "t")? };
            return Ok((Notice::Suspected { stream: need(fields.stream, "stream")?, suspicion }, stamp));
        }
        "heartbeat" => {
            let heartbeat =
                Heartbeat { run: need(fields.run, "run")?, streams: need(fields.streams, "streams")? };
            return Ok((Notice::Heartbeat(heartbeat), stamp));
        }
        _ => return Ok((Notice::Other, stamp)),
    };
    let event = Event { t: need(fields.t, "t")?, person: fields.person, kind };
    Ok((Notice::Event { stream: need(fields.stream, "stream")?, event }, stamp))
}
