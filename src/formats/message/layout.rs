//! A frame's `layout`: a name, or joints and axes written out.

use std::borrow::Cow;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::formats::limits;
use crate::skeleton::{Axes, Layout};

pub(in crate::formats) enum LayoutField<'a> {
    Name(Cow<'a, str>),
    Inline(InlineLayout),
}

/// A layout that travels in the frame, so that the reader needs no configuration.
#[derive(Serialize, Deserialize)]
pub(in crate::formats) struct InlineLayout {
    name: Option<String>,
    joints: Vec<String>,
    axes: Axes,
}

impl InlineLayout {
    pub(super) fn of(layout: &Layout) -> Self {
        Self { name: Some(layout.name().to_owned()), joints: layout.joints().to_vec(), axes: layout.axes() }
    }

    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("the frame's layout")
    }

    pub(super) fn describes(&self, layout: &Layout) -> bool {
        self.name() == layout.name() && self.joints == layout.joints() && self.axes == layout.axes()
    }

    pub(super) fn build(&self) -> Result<Layout, String> {
        if self.joints.iter().chain(&self.name).any(|name| name.len() > limits::NAME_BYTES) {
            return Err(format!("a name in the layout is longer than {} bytes", limits::NAME_BYTES));
        }
        Layout::new(self.name(), self.joints.clone(), self.axes).map_err(|error| error.to_string())
    }
}

pub(super) struct LayoutVisitor;

impl<'de> Visitor<'de> for LayoutVisitor {
    type Value = Option<LayoutField<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a layout's name, or its `joints` and `axes`")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_borrowed_str<E>(self, name: &'de str) -> Result<Self::Value, E> {
        Ok(Some(LayoutField::Name(name.into())))
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(Some(LayoutField::Name(name.to_owned().into())))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        InlineLayout::deserialize(MapAccessDeserializer::new(map))
            .map(|inline| Some(LayoutField::Inline(inline)))
    }
}
