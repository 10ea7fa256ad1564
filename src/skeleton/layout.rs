//! Joint names, order and axes of each kind of sensor.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use nalgebra::Matrix3;
use serde::{Deserialize, Serialize};

use super::{Dims, Rig};

/// The most joints that a layout may have. MediaPipe Holistic, with its face mesh, has 543.
pub const MAX_JOINTS: usize = 1024;

/// The confidence below which a joint is missing, where a layout does not say.
const MIN_CONFIDENCE: f32 = 0.1;

/// Which way a layout's coordinates point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Axes {
    /// x to the camera's right, y down, z away: images and the Azure Kinect.
    YDown,
    /// x to the camera's left, y up, z away: Kinect v1 and v2.
    YUp,
    /// x to the camera's right, y up, z towards the camera: OpenGL, and a [`Pose`](super::Pose).
    YUpXRight,
    /// x away, y to the camera's left, z up: ROS.
    ZUp,
}

impl Axes {
    /// The rotation from these axes to those of a [`Pose`](super::Pose).
    pub(crate) fn to_pose(self) -> Matrix3<f32> {
        match self {
            Self::YDown => Matrix3::from_diagonal(&[1.0, -1.0, -1.0].into()),
            Self::YUp => Matrix3::from_diagonal(&[-1.0, 1.0, -1.0].into()),
            Self::YUpXRight => Matrix3::identity(),
            Self::ZUp => Matrix3::new(0.0, -1.0, 0.0, 0.0, 0.0, 1.0, -1.0, 0.0, 0.0),
        }
    }
}

/// Why a layout cannot be made or found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LayoutError {
    /// It has no joints, or too many.
    #[error("layout {layout:?} has {count} joints; it must have 1 to {MAX_JOINTS}")]
    Count {
        /// The layout's name.
        layout: String,
        /// How many it has.
        count: usize,
    },
    /// Two joints share a name.
    #[error("layout {layout:?} names the joint {joint:?} twice")]
    Repeated {
        /// The layout's name.
        layout: String,
        /// The joint's name.
        joint: String,
    },
    /// The user's layout has a built-in one's name.
    #[error("layout {0:?} is built in; give yours another name")]
    Taken(String),
    /// No layout has this name.
    #[error("unknown layout {name:?}; the layouts are {known}")]
    Unknown {
        /// The name asked for.
        name: String,
        /// The names that exist.
        known: String,
    },
}

/// A layout of the user's own, as the configuration gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayoutSpec {
    /// The joints' names, in the publisher's order.
    pub joints: Vec<String>,
    /// Which way the coordinates point.
    pub axes: Axes,
}

/// The joints that a sensor reports.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    name: String,
    joints: Vec<String>,
    axes: Axes,
    min_confidence: f32,
    guesses_depth: bool,
}

impl Layout {
    /// A layout with 1 to [`MAX_JOINTS`] joints, all named differently.
    pub fn new(name: &str, joints: Vec<String>, axes: Axes) -> Result<Self, LayoutError> {
        let name = name.to_owned();
        if !(1..=MAX_JOINTS).contains(&joints.len()) {
            return Err(LayoutError::Count { layout: name, count: joints.len() });
        }
        if let Some(joint) = joints.iter().duplicates().next() {
            return Err(LayoutError::Repeated { layout: name, joint: joint.clone() });
        }
        Ok(Self { name, joints, axes, min_confidence: MIN_CONFIDENCE, guesses_depth: false })
    }

    /// A layout of other joints from the same kind of sensor: it keeps the axes and the confidence needed.
    pub fn with_joints(&self, name: &str, joints: Vec<String>) -> Result<Self, LayoutError> {
        let Self { name, joints, .. } = Self::new(name, joints, self.axes)?;
        Ok(Self { name, joints, ..self.clone() })
    }

    /// The built-in layout of this name.
    pub fn named(name: &str) -> Option<Arc<Self>> {
        BUILT_IN.iter().find(|layout| layout.name == name).cloned()
    }

    /// The name that frames give in `layout`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The joints' names, in order.
    pub fn joints(&self) -> &[String] {
        &self.joints
    }

    /// Where the joint of this name stands in a body.
    pub fn index(&self, joint: &str) -> Option<usize> {
        self.joints.iter().position(|name| name == joint)
    }

    /// Which way the coordinates point.
    pub fn axes(&self) -> Axes {
        self.axes
    }

    /// The confidence below which a joint counts as missing.
    pub fn min_confidence(&self) -> f32 {
        self.min_confidence
    }

    /// Whether its `z` is estimated from one image, and far noisier than `x` and `y`.
    pub fn guesses_depth(&self) -> bool {
        self.guesses_depth
    }

    /// Whether frames of these dimensions have a depth that was measured.
    pub fn measures_depth(&self, dims: Dims) -> bool {
        dims == Dims::Three && !self.guesses_depth
    }

    /// Where the shoulders and then the hips stand, left before right.
    pub(super) fn corners(&self) -> [Option<usize>; 4] {
        ["left_shoulder", "right_shoulder", "left_hip", "right_hip"].map(|name| self.index(name))
    }

    /// A rig of all its joints.
    pub fn rig(&self, dims: Dims) -> Rig {
        Rig { joints: self.joints.clone(), dims }
    }
}

/// The built-in layouts and the user's own.
#[derive(Clone, Debug)]
pub struct Layouts {
    known: Vec<Arc<Layout>>,
}

impl Default for Layouts {
    /// The built-in layouts.
    fn default() -> Self {
        Self { known: BUILT_IN.clone() }
    }
}

impl Layouts {
    /// The built-in layouts and these, by name.
    pub fn with(own: &BTreeMap<String, LayoutSpec>) -> Result<Self, LayoutError> {
        let mut layouts = Self::default();
        for (name, spec) in own {
            if layouts.get(name).is_some() {
                return Err(LayoutError::Taken(name.clone()));
            }
            layouts.known.push(Arc::new(Layout::new(name, spec.joints.clone(), spec.axes)?));
        }
        Ok(layouts)
    }

    /// The layout of this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Layout>> {
        self.known.iter().find(|layout| layout.name == name)
    }

    /// The layout of this name, or an error that lists the names.
    pub fn require(&self, name: &str) -> Result<&Arc<Layout>, LayoutError> {
        self.get(name).ok_or_else(|| LayoutError::Unknown {
            name: name.chars().take(64).collect(),
            known: self.iter().map(|layout| layout.name()).join(", "),
        })
    }

    /// Every layout, the built-in ones first.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Layout>> {
        self.known.iter()
    }
}

static BUILT_IN: LazyLock<Vec<Arc<Layout>>> = LazyLock::new(|| {
    let sided = |side: &str, parts: &str| parts.split(' ').map(|part| format!("{side}_{part}")).join(" ");
    let left_then_right = |parts: &str| format!("{} {}", sided("left", parts), sided("right", parts));
    let right_then_left = |parts: &str| format!("{} {}", sided("right", parts), sided("left", parts));
    let in_pairs = |parts: &str| parts.split(' ').map(left_then_right).join(" ");
    let layout = |name: &str, axes, groups: &[&str]| Layout {
        name: name.to_owned(),
        joints: groups.iter().flat_map(|group| group.split(' ')).map(str::to_owned).collect(),
        axes,
        min_confidence: MIN_CONFIDENCE,
        guesses_depth: false,
    };

    let kinect_legs = left_then_right("hip knee ankle foot");
    let kinect =
        format!("pelvis spine neck head {} {kinect_legs}", left_then_right("shoulder elbow wrist hand"));
    let azure = [
        "pelvis spine_navel spine_chest neck",
        &left_then_right("clavicle shoulder elbow wrist hand hand_tip thumb"),
        &kinect_legs,
        "head nose",
        &left_then_right("eye ear"),
    ];
    let coco = format!("nose {}", in_pairs("eye ear shoulder elbow wrist hip knee ankle"));
    let upper = format!("nose neck {}", right_then_left("shoulder elbow wrist"));
    let lower = format!("{} right_eye left_eye right_ear left_ear", right_then_left("hip knee ankle"));
    let pose = [
        "nose",
        &left_then_right("eye_inner eye eye_outer"),
        "left_ear right_ear mouth_left mouth_right",
        &in_pairs("shoulder elbow wrist pinky index thumb hip knee ankle heel foot_index"),
    ];
    let fingers =
        ["index", "middle", "ring", "pinky"].map(|finger| sided(finger, "mcp pip dip tip")).join(" ");
    let hand = ["wrist", &sided("thumb", "cmc mcp ip tip"), &fingers];

    [
        layout("kinect-v1", Axes::YUp, &[&kinect]),
        layout("kinect-v2", Axes::YUp, &[&kinect, "spine_shoulder", &left_then_right("hand_tip thumb")]),
        layout("azure-kinect", Axes::YDown, &azure),
        layout("coco-17", Axes::YDown, &[&coco]),
        layout("coco-18", Axes::YDown, &[&upper, &lower]),
        layout(
            "body-25",
            Axes::YDown,
            &[&upper, "pelvis", &lower, &left_then_right("big_toe small_toe heel")],
        ),
        layout("halpe-26", Axes::YDown, &[&coco, "head neck pelvis", &in_pairs("big_toe small_toe heel")]),
        // MediaPipe invents the joints that it cannot see. A wrist just outside the picture is still
        // placed well at a visibility of 0.3; ankles far outside it have about 0.06.
        Layout { min_confidence: 0.2, guesses_depth: true, ..layout("mediapipe-pose", Axes::YDown, &pose) },
        // Its hand model leaves every visibility at zero.
        Layout { min_confidence: 0.0, guesses_depth: true, ..layout("mediapipe-hand", Axes::YDown, &hand) },
    ]
    .map(Arc::new)
    .into()
});
