//! The leaves of a message: numbers, names, ids and lists of joints, each bounded as it is read.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, SeqAccess, Unexpected, Visitor};

use crate::formats::joints::{Joints, joint};
use crate::formats::{RawFormat, limits};
use crate::skeleton::{Dims, Joint, PersonId};

/// Room for the joints of any built-in layout, so that their list is allocated once.
pub(super) const USUAL_JOINTS: usize = 33;

/// Lets a visitor read whichever kind of value comes next.
pub(super) struct Any<V>(pub V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Any<V> {
    type Value = V::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        deserializer.deserialize_any(self.0)
    }
}

/// Appends to a list that may have at most `limit` of `what`.
#[inline]
pub(super) fn push<T, E: de::Error>(list: &mut Vec<T>, item: T, limit: usize, what: &str) -> Result<(), E> {
    if list.len() == limit {
        return Err(E::custom(format_args!("there are more than {limit} {what}")));
    }
    list.push(item);
    Ok(())
}

/// A number, perhaps in quotes as .NET writes `"NaN"`. `null` is NaN.
pub(in crate::formats) struct Number(pub f64);

impl<'de> Deserialize<'de> for Number {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(f64::NAN))
    }
}

impl Visitor<'_> for Number {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self, E> {
        Ok(Self(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self, E> {
        Ok(Self(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self, E> {
        Ok(Self(value as f64))
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        text.parse().map(Self).map_err(|_| E::invalid_type(Unexpected::Str(text), &self))
    }
}

/// A key or a name of bounded length, borrowed if it has no escapes. A whole number is its digits.
#[derive(Default)]
pub(super) struct Name<'a>(pub Cow<'a, str>);

impl<'a> Name<'a> {
    fn new<E: de::Error>(text: Cow<'a, str>) -> Result<Self, E> {
        if text.len() > limits::NAME_BYTES {
            return Err(E::custom(format_args!("a name is longer than {} bytes", limits::NAME_BYTES)));
        }
        Ok(Self(text))
    }
}

impl<'de> Deserialize<'de> for Name<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Name<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Self, E> {
        Self::new(text.into())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        Self::new(text.to_owned().into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self(number.to_string().into()))
    }
}

/// Reads a person's id, bare or in OpenPose's list of one. A negative number says "not tracked".
pub(super) struct Id {
    pub in_list: bool,
}

impl<'de> Visitor<'de> for Id {
    type Value = Option<PersonId>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an id: a whole number or a string")
    }

    fn visit_u64<E>(self, id: u64) -> Result<Self::Value, E> {
        Ok(Some(PersonId::Number(id)))
    }

    fn visit_i64<E>(self, id: i64) -> Result<Self::Value, E> {
        Ok(u64::try_from(id).ok().map(PersonId::Number))
    }

    fn visit_f64<E: de::Error>(self, id: f64) -> Result<Self::Value, E> {
        // Past 2^53 a float has lost digits, and two people might get one id.
        if id.fract() == 0.0 && id.abs() <= 2f64.powi(53) {
            self.visit_i64(id as i64)
        } else {
            Err(E::invalid_value(Unexpected::Float(id), &self))
        }
    }

    fn visit_str<E: de::Error>(self, id: &str) -> Result<Self::Value, E> {
        Name::new(id.into()).map(|name| Some(PersonId::Text(name.0.into())))
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        if self.in_list {
            return Err(de::Error::invalid_type(Unexpected::Seq, &self));
        }
        Ok(seq.next_element_seed(Any(Self { in_list: true }))?.flatten())
    }
}

/// Notes the dimensions of a joint or person. Those of one frame must agree.
#[inline]
pub(super) fn agree<E: de::Error>(dims: &mut Option<Dims>, next: Dims) -> Result<(), E> {
    if *dims.get_or_insert(next) == next { Ok(()) } else { Err(E::custom("2D and 3D joints are mixed")) }
}

/// Reads `null`, `[x, y]`, `[x, y, z]` or `[x, y, z, confidence]`.
pub(super) struct OneJoint<'a>(pub &'a mut Option<Dims>);

impl<'de> Visitor<'de> for OneJoint<'_> {
    type Value = Option<Joint>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a joint: [x, y], [x, y, z] or null")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let mut numbers = [f32::NAN, f32::NAN, 0.0, f32::NAN];
        let mut count = 0;
        while let Some(Number(number)) = seq.next_element()? {
            *numbers.get_mut(count).ok_or_else(|| de::Error::custom("a joint has more than 4 numbers"))? =
                number as f32;
            count += 1;
        }
        if count == 1 {
            return Err(de::Error::invalid_length(1, &self));
        }
        let joint = joint(numbers);
        if joint.is_some() {
            agree(self.0, if count == 2 { Dims::Two } else { Dims::Three })?;
        }
        Ok(joint)
    }
}

/// Reads a list of [`OneJoint`].
pub(super) struct NestedJoints<'a>(pub &'a mut Option<Dims>);

impl<'de> Visitor<'de> for NestedJoints<'_> {
    type Value = Joints;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of joints")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Joints, A::Error> {
        let mut joints = Vec::with_capacity(USUAL_JOINTS);
        while let Some(joint) = seq.next_element_seed(Any(OneJoint(self.0)))? {
            push(&mut joints, joint, limits::JOINTS, "joints")?;
        }
        Ok(joints)
    }
}

/// Reads joints from one flat list of numbers.
pub(super) struct FlatJoints(pub RawFormat);

impl<'de> Visitor<'de> for FlatJoints {
    type Value = Joints;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a flat list of keypoints, {} numbers each", self.0.width())
    }

    fn visit_unit<E>(self) -> Result<Joints, E> {
        Ok(Vec::new())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Joints, A::Error> {
        let (mut joints, mut numbers, mut count) = (Vec::new(), [0.0; 4], 0);
        while let Some(Number(number)) = seq.next_element()? {
            numbers[count] = number as f32;
            count += 1;
            if count == self.0.width() {
                if joints.is_empty() {
                    joints.reserve(USUAL_JOINTS);
                }
                push(&mut joints, self.0.joint(numbers), limits::JOINTS, "joints")?;
                count = 0;
            }
        }
        match count {
            0 => Ok(joints),
            _ => Err(de::Error::invalid_length(joints.len() * self.0.width() + count, &self)),
        }
    }
}

/// Reads a list of confidences into space that the caller owns, and returns how many there are.
pub(super) struct Confidences<'a>(pub &'a mut [f32; limits::JOINTS]);

impl<'de> Visitor<'de> for Confidences<'_> {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a confidence for each joint")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let mut count = 0;
        while let Some(Number(number)) = seq.next_element()? {
            *self.0.get_mut(count).ok_or_else(|| de::Error::custom("there are too many confidences"))? =
                number as f32;
            count += 1;
        }
        Ok(Some(count))
    }
}

/// Puts quotes round the `NaN` and `Infinity` that Python writes and JSON forbids, if there are any.
pub(super) fn quote_non_finite(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let (mut quoted, mut copied, mut at, mut in_string) = (String::new(), 0, 0, false);
    while let Some(&byte) = bytes.get(at) {
        let mut words = ["NaN", "Infinity", "-Infinity"].into_iter();
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => at += 1,
            b'N' | b'I' | b'-' if !in_string => {
                if let Some(word) = words.find(|word| bytes[at..].starts_with(word.as_bytes())) {
                    quoted.extend([&text[copied..at], "\"NaN\""]);
                    copied = at + word.len();
                    at = copied - 1;
                }
            }
            _ => {}
        }
        at += 1;
    }
    (copied > 0).then(|| quoted + &text[copied..])
}
