//! From a file's names or numbers for its joints to a layout.

use std::sync::Arc;

use itertools::Itertools;

use crate::formats::cells::heading;
use crate::formats::error::quoted;
use crate::formats::joints::{Joints, drop_placeholders};
use crate::formats::{RawFormat, Spelling, limits};
use crate::skeleton::{Axes, Joint, Layout, Layouts};

/// Words that stand beside a joint's name, or in place of it, and say nothing.
pub(super) const FILLERS: &[&str] = &[
    "pose",
    "landmark",
    "landmarks",
    "joint",
    "type",
    "keypoint",
    "keypoints",
    "kp",
    "position",
    "pos",
    "coord",
    "coordinate",
];

/// The name of a joint that has only a number.
pub(super) fn numbered_joint(number: impl std::fmt::Display) -> String {
    format!("joint_{number}")
}

/// `("landmark", 11)` for `landmark_11` or `landmark11`.
pub(super) fn split_number(name: &str) -> Option<(&str, usize)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((stem.trim_end_matches('_'), name[stem.len()..].parse().ok()?))
}

/// The layouts that a file's joints may be of.
#[derive(Clone)]
pub(super) struct JointNames {
    pub layouts: Layouts,
    /// The one that the user named.
    pub declared: Option<Arc<Layout>>,
    pub raw: Option<RawFormat>,
    pub spelling: Spelling,
}

/// Where a file's joints go in their layout.
pub(super) struct JointMap {
    pub layout: Arc<Layout>,
    /// Whether the layout's axes are only a stand-in, for the bodies to correct.
    pub lacks_axes: bool,
    places: Vec<Option<usize>>,
}

impl JointMap {
    /// For joints that are in the layout's order.
    pub fn of(layout: Arc<Layout>) -> Self {
        Self { places: (0..layout.joints().len()).map(Some).collect(), layout, lacks_axes: false }
    }

    /// For frames with nobody in them, before any joint is known.
    pub fn none(names: &JointNames) -> Self {
        let layout = names.declared.iter().chain(names.layouts.iter()).next().expect("layouts are built in");
        Self { layout: layout.clone(), lacks_axes: false, places: Vec::new() }
    }

    /// How many joints the file has.
    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// A person's joints in the layout's order, from the file's order, unless none is seen.
    pub fn arrange(&self, found: impl Iterator<Item = Option<Joint>>) -> Option<Joints> {
        let mut joints = vec![None; self.layout.joints().len()];
        for (place, joint) in self.places.iter().zip(found) {
            if let Some(place) = *place {
                joints[place] = joint;
            }
        }
        drop_placeholders(&mut joints, &self.layout);
        joints.iter().any(Option::is_some).then_some(joints)
    }
}

impl JointNames {
    /// Our name for a joint, given as a [`heading`], that its producer may call `HipCenter`,
    /// `ShoulderLeft`, `LWrist` or `PoseLandmark.NOSE`.
    pub fn known(&self, name: &str) -> Option<String> {
        let own = || {
            // The user's own layout may spell its joints in any way.
            let own = self.layouts.iter().filter(|layout| Layout::named(layout.name()).is_none());
            own.flat_map(|layout| layout.joints()).find(|joint| heading(joint) == name).cloned()
        };
        let plain = || name.split('_').filter(|word| !FILLERS.contains(word)).join("_");
        self.respell(name).or_else(own).or_else(|| self.respell(&plain()))
    }

    fn respell(&self, name: &str) -> Option<String> {
        let known = |name: &str| self.layouts.iter().any(|layout| layout.index(name).is_some());
        match name {
            _ if known(name) => Some(name.into()),
            "hip_center" | "hipcenter" | "spine_base" | "spinebase" | "mid_hip" | "midhip" => {
                Some("pelvis".into())
            }
            "spine_mid" | "spinemid" => Some("spine".into()),
            "shoulder_center" | "shouldercenter" => Some("neck".into()),
            _ => [("left", "l"), ("right", "r")].into_iter().find_map(|(side, initial)| {
                let part = name.strip_suffix(side).or_else(|| name.strip_suffix(initial)?.strip_suffix('_'));
                let part = part.or_else(|| name.strip_prefix(side)).or_else(|| name.strip_prefix(initial))?;
                let part = part.trim_matches('_');
                [format!("{side}_{part}"), format!("{part}_{side}")].into_iter().find(|name| known(name))
            }),
        }
    }

    /// The [`known`](Self::known) name, or else the file's own.
    pub fn spell(&self, name: &str) -> String {
        self.known(name).unwrap_or_else(|| name.to_owned())
    }

    /// The layout of joints with these [spelled](Self::spell) names.
    pub fn map(&self, joints: &[String]) -> Result<JointMap, String> {
        if joints.len() > limits::JOINTS || joints.iter().any(|joint| joint.len() > limits::NAME_BYTES) {
            let (most, bytes) = (limits::JOINTS, limits::NAME_BYTES);
            return Err(format!("a person has at most {most} joints, with names of {bytes} bytes"));
        }
        let same = |known: &&Arc<Layout>| {
            known.joints().len() == joints.len() && known.joints().iter().all(|joint| joints.contains(joint))
        };
        if let Some(layout) = self.declared.iter().chain(self.layouts.iter()).find(same) {
            let places = joints.iter().map(|joint| layout.index(joint)).collect();
            return Ok(JointMap { layout: layout.clone(), lacks_axes: false, places });
        }
        let numbers = joints
            .iter()
            .map(|joint| split_number(joint).filter(|_| self.known(joint).is_none()))
            .collect_vec();
        let numbered = 2 * numbers.iter().flatten().count() > joints.len();
        let layout = match &self.declared {
            Some(layout) if numbered => return self.by_number(&numbers, layout),
            Some(layout) => layout.with_joints("table", joints.to_vec()),
            None if numbered => Layout::new(
                &format!("numbered joints (name them with {})", self.spelling.of("layout")),
                joints.to_vec(),
                Axes::YDown,
            ),
            None => Layout::new("table", joints.to_vec(), Axes::YDown),
        };
        let layout = Arc::new(layout.map_err(|error| error.to_string())?);
        Ok(JointMap { lacks_axes: self.declared.is_none(), ..JointMap::of(layout) })
    }

    /// Places numbered joints in a layout. Of several series, as MediaPipe Holistic has, it takes the one that fits.
    fn by_number(&self, numbers: &[Option<(&str, usize)>], layout: &Arc<Layout>) -> Result<JointMap, String> {
        let (name, count) = (layout.name(), layout.joints().len());
        let sizes = numbers.iter().flatten().counts_by(|&(series, _)| series);
        let fitting = sizes.iter().filter(|&(_, &size)| size == count || sizes.len() == 1);
        let Ok((&series, &size)) = fitting.exactly_one() else {
            let all = sizes.keys().sorted().take(4).map(quoted).join(", ");
            return Err(format!(
                "the joints are numbered in several series ({all}): keep the one that is {name}"
            ));
        };
        let own = || numbers.iter().map(|found| found.filter(|found| found.0 == series).map(|found| found.1));
        let (least, most) = own().flatten().minmax().into_option().unwrap_or_default();
        let first = match least {
            0 => 0,
            _ if most == count => 1,
            // MediaPipe's own numbers begin at 0, and scripts often keep only some of its landmarks.
            2.. if layout.guesses_depth() => 0,
            _ => {
                return Err(format!(
                    "the joints are numbered {least} to {most}, and {name} has {count}: it is unclear which they are"
                ));
            }
        };
        let is_upper_body = name == "mediapipe-pose" && size == 25;
        let fits_another = size != count
            && most == size - 1
            && self.layouts.iter().any(|other| other.joints().len() == size);
        if most - first >= count || (fits_another && !is_upper_body) {
            return Err(format!("the joints are numbered {least} to {most}, but {name} has {count}"));
        }
        let places = own().map(|number| Some(number? - first)).collect();
        Ok(JointMap { layout: layout.clone(), lacks_axes: false, places })
    }

    /// The layout of a file that is only numbers.
    pub fn require_layout(&self) -> Result<&Arc<Layout>, String> {
        self.declared
            .as_ref()
            .ok_or_else(|| format!("it does not name its joints: give {}", self.spelling.of("layout")))
    }

    /// What the numbers are, where each joint of the layout has so many.
    pub fn numbers_of_joint(&self, width: usize, layout: &Layout) -> Result<RawFormat, String> {
        let has_depth = layout.guesses_depth() || layout.name().contains("kinect");
        let option = || self.spelling.of("raw");
        match (self.raw, width) {
            (Some(raw), _) if raw.width() == width => Ok(raw),
            (Some(raw), _) => {
                Err(format!("a joint has {width} numbers, and {} names {}", option(), raw.width()))
            }
            (None, 2) => Ok(RawFormat::Xy),
            (None, 3) if has_depth => Ok(RawFormat::Xyz),
            (None, 3) => Err(format!(
                "a joint's third number may be confidence or depth: give {0} xyc or {0} xyz",
                option()
            )),
            (None, 4) => Ok(RawFormat::Xyzc),
            _ => Err(format!("a joint has {width} numbers, and not 2 to 4")),
        }
    }
}
