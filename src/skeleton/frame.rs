//! What a publisher reports: bodies at one instant, in its own layout and axes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Dims, Layout, Point};

/// One joint that the publisher saw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// Finite, in the layout's axes.
    pub position: Point,
    /// The publisher's own figure, if it gives one.
    pub confidence: Option<f32>,
}

/// A person's name within a stream.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PersonId {
    /// A number, from the publisher or from the tracker.
    Number(u64),
    /// A string from the publisher.
    Text(Arc<str>),
}

/// One person in a frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// Without one, the person is tracked by position.
    pub id: Option<PersonId>,
    /// One entry for each joint of the layout, in its order.
    pub joints: Vec<Option<Joint>>,
}

/// Everyone whom one camera sees at one instant.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// Seconds on the publisher's clock.
    pub t: f64,
    /// The names, order and axes of the joints.
    pub layout: Arc<Layout>,
    /// Whether the joints have a depth.
    pub dims: Dims,
    /// The people, in no particular order.
    pub people: Vec<Body>,
}
