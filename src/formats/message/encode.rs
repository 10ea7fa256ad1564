//! Writes the native frame.

use serde::{Serialize, Serializer};

use super::layout::InlineLayout;
use crate::skeleton::{Body, Dims, Frame, Layout, PersonId};

/// The syntax in which a frame is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// One line of JSON, without its newline.
    #[default]
    Json,
    /// MessagePack, with the same keys.
    MessagePack,
}

/// Appends the native message for a frame. It decodes to the same frame with no settings, because a
/// layout that is not built in is written out in full.
pub fn encode_frame(frame: &Frame, stream: Option<&str>, encoding: Encoding, out: &mut Vec<u8>) {
    let people = List(frame.people.iter().map(|body| person(body, frame.dims)));
    let native = Native { t: frame.t, stream, layout: layout(&frame.layout), people };
    match encoding {
        Encoding::Json => serde_json::to_writer(out, &native).expect("a frame has only strings as keys"),
        Encoding::MessagePack => {
            rmp_serde::encode::write_named(out, &native).expect("a frame's lists have lengths")
        }
    }
}

#[derive(Serialize)]
struct Native<'a, P> {
    t: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream: Option<&'a str>,
    layout: LayoutField<'a>,
    people: P,
}

#[derive(Serialize)]
#[serde(untagged)]
enum LayoutField<'a> {
    Name(&'a str),
    Inline(InlineLayout),
}

fn layout(layout: &Layout) -> LayoutField<'_> {
    match Layout::named(layout.name()) {
        Some(known) if std::ptr::eq(&*known, layout) || *known == *layout => LayoutField::Name(layout.name()),
        _ => LayoutField::Inline(InlineLayout::of(layout)),
    }
}

#[derive(Serialize)]
struct Person<'a, J, C> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a PersonId>,
    joints: J,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<C>,
}

fn person(body: &Body, dims: Dims) -> impl Serialize {
    let joints = body.joints.iter();
    let positions = joints
        .clone()
        .map(move |joint| joint.as_ref().map(|joint| &joint.position.as_slice()[..dims.count()]));
    let confidences = joints.map(|joint| joint.and_then(|joint| joint.confidence));
    let confidence = confidences.clone().any(|confidence| confidence.is_some()).then_some(List(confidences));
    Person { id: body.id.as_ref(), joints: List(positions), confidence }
}

/// Serialises what an iterator yields, without collecting it.
struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}
