//! Joint names, order and axes of each kind of sensor.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Which way a layout's coordinates point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Axes {
    /// x to the camera's right, y down, z away: images and the Azure Kinect.
    YDown,
    /// x to the camera's left, y up, z away: Kinect v1 and v2.
    YUp,
}

/// The joints that a sensor reports.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    name: String,
    joints: Vec<String>,
    axes: Axes,
}

impl Layout {
    /// The name that frames give in `layout`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The joints' names, in order.
    pub fn joints(&self) -> &[String] {
        &self.joints
    }

    /// Which way the coordinates point.
    pub fn axes(&self) -> Axes {
        self.axes
    }
}

/// The built-in layouts and the user's own.
#[derive(Clone, Debug, Default)]
pub struct Layouts {
    known: Vec<Arc<Layout>>,
}

impl Layouts {
    /// The layout of this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Layout>> {
        self.known.iter().find(|layout| layout.name == name)
    }
}
