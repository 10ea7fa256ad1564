//! One message in, one frame out.

mod encode;
mod error;
mod framing;
mod kinect_server;
mod layout;
mod payload;
pub(super) mod saved;
mod values;

pub use error::DecodeError;
use std::sync::Arc;

pub use encode::{Encoding, encode_frame};
pub use framing::topic;
pub(super) use payload::Payload;

use self::framing::Syntax;
use self::kinect_server::Rounds;
use self::layout::LayoutField;
use self::payload::Shape;
use super::joints::drop_placeholders;
use super::{OptionsError, RawFormat, ReadOptions, Spelling, limits};
use crate::skeleton::{Body, Dims, Frame, Layout, Layouts, TimeUnit};

/// A frame, and what its message said about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// The frame's `stream`, or failing that its topic.
    pub stream: Option<Arc<str>>,
    /// Whether the frame brought its own time.
    pub timed: bool,
    /// The frame. If nobody is in it, its layout may be only the last one seen.
    pub frame: Frame,
}

/// Decodes the messages of one input.
#[derive(Clone, Debug)]
pub struct Decoder {
    layouts: Layouts,
    declared: Option<Arc<Layout>>,
    raw: Option<RawFormat>,
    unit: TimeUnit,
    spelling: Spelling,
    /// What the last frame had. The next usually has the same, and then shares it.
    layout: Arc<Layout>,
    dims: Dims,
    stream: Option<Arc<str>>,
    rounds: Rounds,
    /// Whether `stream` is that of the last message.
    named: bool,
}

impl Decoder {
    /// A decoder with these settings.
    pub fn new(options: &ReadOptions) -> Result<Self, OptionsError> {
        let (layouts, declared) = options.check()?;
        let first = declared.clone().or_else(|| Layout::named("body-25")).expect("body-25 is built in");
        Ok(Self {
            layouts,
            layout: first,
            declared,
            raw: options.raw,
            spelling: options.spelling,
            unit: options.time_unit.unwrap_or_default(),
            dims: options.raw.map_or(Dims::Two, RawFormat::dims),
            stream: None,
            rounds: Rounds::default(),
            named: false,
        })
    }

    /// Decodes a message, given as its ZeroMQ parts. A frame with no time gets `arrival`.
    ///
    /// A message that is in order but completes no frame gives `None`: kinect_2_server's `face`, or
    /// all but one of its messages about the same instant.
    pub fn decode(
        &mut self,
        parts: &[impl AsRef<[u8]>],
        arrival: f64,
    ) -> Result<Option<Message>, DecodeError> {
        self.named = false;
        let size = parts.iter().map(|part| part.as_ref().len()).sum();
        if size > limits::MESSAGE_BYTES {
            return Err(DecodeError::TooLarge(size));
        }
        let record =
            self.raw.zip(self.declared.as_ref()).map(|(raw, layout)| 4 * raw.width() * layout.joints().len());
        let (topic, syntax, bytes) = framing::unwrap(parts, record)?;
        let payload = match (syntax, self.raw.zip(self.declared.as_ref())) {
            (Syntax::Json, _) => Payload::from_json(bytes)?,
            (Syntax::MessagePack, _) => Payload::from_message_pack(bytes)?,
            (Syntax::Pickle, _) => return Err(DecodeError::Pickle),
            (Syntax::Other, Some((raw, layout))) => Payload::from_floats(bytes, raw, layout.joints().len())?,
            (Syntax::Other, None) => {
                return Err(DecodeError::malformed(format!(
                    "the message is neither a JSON nor a MessagePack object (raw float32 needs {} and {})",
                    self.spelling.of("raw"),
                    self.spelling.of("layout")
                )));
            }
        };
        if topic == Some("face") && payload.is_faces() {
            return Ok(None);
        }
        let is_kinect = payload.shape == Shape::Kinect;
        let mut message = self.resolve(payload, topic, arrival)?;
        if is_kinect {
            let Some(people) = self.rounds.complete(&message.stream, message.frame.people) else {
                return Ok(None);
            };
            message.frame.people = people;
        }
        Ok(Some(message))
    }

    /// The stream of the last message, if it was read far enough to tell, whether or not it gave a frame.
    pub fn stream(&self) -> Option<Arc<str>> {
        self.stream.clone().filter(|_| self.named)
    }

    /// The layouts that it knows, and the one that the settings name.
    pub(super) fn layouts(&self) -> (Layouts, Option<Arc<Layout>>) {
        (self.layouts.clone(), self.declared.clone())
    }

    /// Finds the payload's layout, and checks its people against it.
    pub(super) fn resolve(
        &mut self,
        payload: Payload<'_>,
        topic: Option<&str>,
        arrival: f64,
    ) -> Result<Message, DecodeError> {
        let Payload { t, stream, layout, shape, dims, mut people } = payload;
        let stream = stream.as_deref().filter(|name| !name.is_empty()).or(topic).map(|name| self.share(name));
        self.named = stream.is_some();
        let t = t.map(|t| self.unit.seconds(t));
        if t.is_some_and(|t| !t.is_finite()) {
            return Err(DecodeError::malformed("`t` is not a finite number"));
        }
        if shape == Shape::Unknown {
            return Err(DecodeError::malformed("the message has no `people`"));
        }
        let layout = match (layout, people.first()) {
            (Some(field), _) => self.stated_layout(field)?,
            (None, Some(body)) => self.implied_layout(shape, body.joints.len())?,
            (None, None) => self.layout.clone(),
        };
        let count = layout.joints().len();
        for Body { joints, .. } in &mut people {
            if shape == Shape::Landmarks && joints.len() < count {
                joints.resize(count, None);
            }
            if joints.len() != count {
                let (found, name) = (joints.len(), layout.name());
                return Err(DecodeError::Layout(format!(
                    "a person has {found} joints, but {name} has {count}"
                )));
            }
            drop_placeholders(joints, &layout);
        }
        self.layout.clone_from(&layout);
        self.dims = dims.unwrap_or(self.dims);
        let frame = Frame { t: t.unwrap_or(arrival), layout, dims: self.dims, people };
        Ok(Message { stream, timed: t.is_some(), frame })
    }

    fn stated_layout(&self, field: LayoutField<'_>) -> Result<Arc<Layout>, DecodeError> {
        match field {
            LayoutField::Name(name) => self.named(&name),
            LayoutField::Inline(inline) if inline.describes(&self.layout) => Ok(self.layout.clone()),
            LayoutField::Inline(inline) => inline.build().map(Arc::new).map_err(DecodeError::Layout),
        }
    }

    /// The layout of a message that names none. Only a publisher's own shape can imply one: a count
    /// alone cannot, since 25 joints may be BODY_25 or Kinect v2.
    fn implied_layout(&self, shape: Shape, count: usize) -> Result<Arc<Layout>, DecodeError> {
        let declared = self.declared.as_ref();
        let fitting = declared.filter(|layout| layout.joints().len() == count);
        match (shape, count, fitting) {
            (Shape::Kinect, ..) => self.named("kinect-v2"),
            (Shape::Landmarks, ..) => match declared {
                Some(layout) if layout.name() == "mediapipe-hand" => Ok(layout.clone()),
                _ => self.named("mediapipe-pose"),
            },
            (Shape::Keypoints, 18, _) => self.named("coco-18"),
            (Shape::Keypoints, 25, _) => self.named("body-25"),
            (Shape::Keypoints, 17, None) => self.named("coco-17"),
            (Shape::Keypoints, 26, None) => self.named("halpe-26"),
            _ => declared.cloned().ok_or_else(|| {
                DecodeError::Layout(format!(
                    "the frame has {count} joints and no `layout`: add one, or give {}",
                    self.spelling.of("layout")
                ))
            }),
        }
    }

    fn named(&self, name: &str) -> Result<Arc<Layout>, DecodeError> {
        self.layouts.require(name).cloned().map_err(|error| DecodeError::Layout(error.to_string()))
    }

    fn share(&mut self, name: &str) -> Arc<str> {
        match &self.stream {
            Some(last) if **last == *name => last.clone(),
            _ => self.stream.insert(name.into()).clone(),
        }
    }
}
