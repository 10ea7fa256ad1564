//! Positions, in a picture or in space.

use serde::{Deserialize, Serialize};

/// A position. In 2D, `z` is zero.
pub type Point = nalgebra::Vector3<f32>;

/// How many coordinates a joint has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Dims {
    /// Image coordinates.
    #[serde(rename = "2d")]
    Two,
    /// Coordinates in space.
    #[serde(rename = "3d")]
    Three,
}

impl Dims {
    /// 2 or 3.
    pub fn count(self) -> usize {
        match self {
            Self::Two => 2,
            Self::Three => 3,
        }
    }
}

/// The least and the greatest of each coordinate.
pub(super) fn bounds<'a>(mut points: impl Iterator<Item = &'a Point>) -> Option<(Point, Point)> {
    let &first = points.next()?;
    Some(points.fold((first, first), |(low, high), point| (low.inf(point), high.sup(point))))
}
