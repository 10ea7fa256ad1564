//! Every publisher's shape, told apart by its keys in one pass over JSON or MessagePack.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::DecodeError;
use super::layout::{LayoutField, LayoutVisitor};
use super::saved::Detection;
use super::values::{
    Any, Confidences, FlatJoints, Id, Name, NestedJoints, Number, OneJoint, USUAL_JOINTS, agree, push,
    quote_non_finite,
};
use crate::formats::joints::joint;
use crate::formats::{RawFormat, limits};
use crate::skeleton::{Body, Dims, PersonId};

/// Whose form a payload has, as far as that bears on its layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::formats) enum Shape {
    /// No key has said.
    #[default]
    Unknown,
    /// `{}`, or ids that have no joints.
    Empty,
    /// The native frame, or raw floats.
    Native,
    /// The flat keypoints of OpenPose, AlphaPose or pose_zmq.
    Keypoints,
    /// kinect_2_server's bodies by id.
    Kinect,
    /// Some of MediaPipe's landmarks, by index.
    Landmarks,
}

/// What a message holds, before its layout is looked up.
#[derive(Default)]
pub(in crate::formats) struct Payload<'a> {
    pub(super) t: Option<f64>,
    pub(super) stream: Option<Cow<'a, str>>,
    pub(super) layout: Option<LayoutField<'a>>,
    pub(super) shape: Shape,
    pub(super) dims: Option<Dims>,
    pub(super) people: Vec<Body>,
}

impl<'a> Payload<'a> {
    pub(super) fn from_json(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        fn parse(text: &str) -> serde_json::Result<Payload<'_>> {
            let mut deserializer = serde_json::Deserializer::from_str(text);
            let payload = deserializer.deserialize_map(Payload::default())?;
            deserializer.end().map(|()| payload)
        }
        // C programs often send the string's terminator too.
        let bytes = bytes.strip_suffix(b"\0").unwrap_or(bytes);
        let text = str::from_utf8(bytes).map_err(|_| DecodeError::malformed("the JSON is not UTF-8"))?;
        parse(text)
            .or_else(|error| match quote_non_finite(text) {
                Some(text) => parse(&text).map(Payload::into_owned),
                None => Err(error),
            })
            .map_err(|error| match error.line() {
                1 => DecodeError::malformed(error.to_string().replace(" at line 1 column ", " at column ")),
                _ => DecodeError::malformed(error),
            })
    }

    pub(super) fn from_message_pack(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
        deserializer.set_max_depth(limits::NESTING);
        deserializer
            .deserialize_map(Self::default())
            .map_err(|error| DecodeError::malformed(format!("in the MessagePack: {error}")))
    }

    /// Reads people of `count` joints each from little-endian float32.
    pub(super) fn from_floats(bytes: &[u8], format: RawFormat, count: usize) -> Result<Self, DecodeError> {
        let (size, record) = (bytes.len(), 4 * format.width() * count);
        if !size.is_multiple_of(record) || size / record > limits::PEOPLE {
            let most = limits::PEOPLE;
            let cause = format!(
                "the message has {size} bytes, but raw float32 has {record} for each of 0 to {most} people"
            );
            return Err(DecodeError::malformed(cause));
        }
        let floats = bytes.as_chunks().0;
        let absurd = |&float| (limits::COORDINATE..f32::MAX).contains(&f32::from_le_bytes(float).abs());
        if floats.iter().any(absurd) {
            return Err(DecodeError::malformed(
                "the numbers are absurd as little-endian float32: are they float64?",
            ));
        }
        let joint = |floats: &[[u8; 4]]| {
            format
                .joint(std::array::from_fn(|i| floats.get(i).map_or(0.0, |&float| f32::from_le_bytes(float))))
        };
        let body = |floats: &[[u8; 4]]| Body {
            id: None,
            joints: floats.chunks(format.width()).map(joint).collect(),
        };
        let people = floats.chunks(record / 4).map(body).collect();
        Ok(Self { shape: Shape::Native, dims: Some(format.dims()), people, ..Self::default() })
    }

    /// The frame of the people whom AlphaPose found in one image.
    pub(in crate::formats) fn from_detections(detections: Vec<Detection>) -> Self {
        let people = detections.into_iter().map(|found| Body { id: None, joints: found.keypoints }).collect();
        Self { shape: Shape::Keypoints, dims: Some(Dims::Two), people, ..Self::default() }
    }

    /// Whether it has the form of kinect_2_server's `face` message.
    pub(super) fn is_faces(&self) -> bool {
        self.shape == Shape::Empty
    }

    fn into_owned(self) -> Payload<'static> {
        let Self { t, stream, layout, shape, dims, people } = self;
        let layout = layout.map(|field| match field {
            LayoutField::Name(name) => LayoutField::Name(name.into_owned().into()),
            LayoutField::Inline(inline) => LayoutField::Inline(inline),
        });
        Payload { t, stream: stream.map(|name| name.into_owned().into()), layout, shape, dims, people }
    }

    fn set_shape<E: de::Error>(&mut self, shape: Shape) -> Result<(), E> {
        if self.shape != shape && !self.people.is_empty() {
            return Err(E::custom("the people are written in different forms"));
        }
        self.shape = shape;
        Ok(())
    }

    fn add<E: de::Error>(&mut self, shape: Shape, body: Body) -> Result<(), E> {
        self.set_shape(shape)?;
        push(&mut self.people, body, limits::PEOPLE, "people")
    }
}

impl<'de> Visitor<'de> for Payload<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a frame")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut foreign_keys = false;
        while let Some(Name(key)) = map.next_key()? {
            match &*key {
                "t" => self.t = map.next_value::<Option<Number>>()?.map(|number| number.0),
                "stream" => self.stream = map.next_value::<Option<Name<'_>>>()?.map(|name| name.0),
                "layout" => self.layout = map.next_value_seed(Any(LayoutVisitor))?,
                "people" | "bodies" => {
                    map.next_value_seed(Any(People { payload: &mut self, flat: key == "bodies" }))?
                }
                _ => match key.parse() {
                    Ok(number) => map.next_value_seed(Any(Numbered { payload: &mut self, number }))?,
                    Err(_) => foreign_keys = map.next_value::<IgnoredAny>().map(|_| true)?,
                },
            }
        }
        if self.shape == Shape::Unknown && !foreign_keys && self.t.is_none() {
            self.shape = Shape::Empty;
        }
        Ok(self)
    }
}

/// Reads the list of people. `flat` says that their `joints` are pose_zmq's.
struct People<'p, 'de> {
    payload: &'p mut Payload<'de>,
    flat: bool,
}

impl<'de> Visitor<'de> for People<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of people")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.payload.set_shape(Shape::Native)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        let payload = self.payload;
        payload.set_shape(Shape::Native)?;
        while let Some((shape, dims, body)) = seq.next_element_seed(Any(Person { flat: self.flat }))? {
            // OpenPose triangulates only some of the people, and the others cannot join them.
            match (shape, payload.dims, dims) {
                _ if body.joints.is_empty() => continue,
                (Shape::Keypoints, Some(Dims::Three), Some(Dims::Two)) => continue,
                (Shape::Keypoints, Some(Dims::Two), Some(Dims::Three)) => {
                    payload.people.clear();
                    payload.dims = dims;
                }
                (_, _, Some(dims)) => agree(&mut payload.dims, dims)?,
                (_, _, None) => {}
            }
            payload.add(shape, body)?;
        }
        Ok(())
    }
}

struct Person {
    flat: bool,
}

impl<'de> Visitor<'de> for Person {
    type Value = (Shape, Option<Dims>, Body);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a person")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut id, mut dims, mut nested, mut in_image, mut in_space) = (None, None, None, None, None);
        let (mut confidences, mut confident) = ([0.0; limits::JOINTS], None);
        while let Some(Name(key)) = map.next_key()? {
            match &*key {
                "id" | "person_id" => id = map.next_value_seed(Any(Id { in_list: false }))?,
                "joints" if !self.flat => nested = Some(map.next_value_seed(Any(NestedJoints(&mut dims)))?),
                "confidence" if !self.flat => {
                    confident = map.next_value_seed(Any(Confidences(&mut confidences)))?
                }
                "joints" | "body_parts" | "pose_keypoints" | "pose_keypoints_2d" => {
                    in_image = Some(map.next_value_seed(Any(FlatJoints(RawFormat::Xyc)))?);
                }
                "pose_keypoints_3d" => {
                    in_space = Some(map.next_value_seed(Any(FlatJoints(RawFormat::Xyzc)))?)
                }
                _ => map.next_value::<IgnoredAny>().map(drop)?,
            }
        }
        let (shape, dims, joints) = match (nested, in_space, in_image) {
            (Some(mut joints), ..) => {
                if let Some(count) = confident {
                    if count != joints.len() {
                        let joints = joints.len();
                        return Err(de::Error::custom(format_args!(
                            "{joints} joints have {count} confidences"
                        )));
                    }
                    for (joint, confidence) in joints.iter_mut().zip(confidences) {
                        joint.iter_mut().for_each(|joint| {
                            joint.confidence = confidence.is_finite().then_some(confidence)
                        });
                    }
                }
                (Shape::Native, dims, joints)
            }
            (None, Some(joints), _) if joints.iter().any(Option::is_some) => {
                (Shape::Keypoints, Some(Dims::Three), joints)
            }
            (None, _, Some(joints)) => (Shape::Keypoints, Some(Dims::Two), joints),
            (None, Some(_), None) => (Shape::Keypoints, None, Vec::new()),
            (None, None, None) => return Err(de::Error::missing_field("joints")),
        };
        Ok((shape, dims, Body { id, joints }))
    }
}

/// The joints of the Kinect SDK's `JointType`, in the order of the layout `kinect-v2`.
#[rustfmt::skip]
const KINECT_JOINTS: [&str; 25] = [
    "SpineBase", "SpineMid", "Neck", "Head",
    "ShoulderLeft", "ElbowLeft", "WristLeft", "HandLeft", "ShoulderRight", "ElbowRight", "WristRight", "HandRight",
    "HipLeft", "KneeLeft", "AnkleLeft", "FootLeft", "HipRight", "KneeRight", "AnkleRight", "FootRight",
    "SpineShoulder", "HandTipLeft", "ThumbLeft", "HandTipRight", "ThumbRight",
];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct KinectJoint {
    position: KinectPoint,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct KinectPoint {
    x: Number,
    y: Number,
    z: Number,
}

/// Reads the value of a key that is a number: a MediaPipe landmark, or a Kinect body.
struct Numbered<'p, 'de> {
    payload: &'p mut Payload<'de>,
    number: u64,
}

impl<'de> Visitor<'de> for Numbered<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a MediaPipe landmark or a Kinect body")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<(), A::Error> {
        let Self { payload, number } = self;
        if number >= limits::JOINTS as u64 {
            return Err(de::Error::custom(format_args!("there is no landmark {number}")));
        }
        payload.set_shape(Shape::Landmarks)?;
        if payload.people.is_empty() {
            payload.people.push(Body { id: None, joints: Vec::with_capacity(USUAL_JOINTS) });
        }
        let (joints, index) = (&mut payload.people[0].joints, number as usize);
        joints.resize(joints.len().max(index + 1), None);
        joints[index] = OneJoint(&mut payload.dims).visit_seq(seq)?;
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut joints = Vec::new();
        while let Some(Name(key)) = map.next_key()? {
            let Some(index) = KINECT_JOINTS.iter().position(|&name| name == key) else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let KinectPoint { x, y, z } = map.next_value::<KinectJoint>()?.position;
            joints.resize(KINECT_JOINTS.len(), None);
            joints[index] = joint([x.0 as f32, y.0 as f32, z.0 as f32, f32::NAN]);
        }
        if joints.is_empty() {
            return Ok(());
        }
        agree(&mut self.payload.dims, Dims::Three)?;
        self.payload.add(Shape::Kinect, Body { id: Some(PersonId::Number(self.number)), joints })
    }
}
