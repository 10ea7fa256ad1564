//! The frames of MMPose's predictions, and of Azure's `offline_processor`.

use std::sync::Arc;

use itertools::Itertools;

use super::joint_names::{JointMap, JointNames};
use crate::formats::cells::heading;
use crate::formats::message::saved::{Instance, MetaInfo, SavedFrame, parse};
use crate::formats::{Message, limits};
use crate::skeleton::{Body, Dims, Frame, Layout, TimeUnit};

/// An entry of a list is such a frame if it has one of these keys.
pub(super) const KEYS: [&str; 2] = ["\"instances\"", "\"timestamp_usec\""];

pub(super) struct Predictions {
    names: JointNames,
    /// It has no joints until the file has named them, or a person has been seen.
    map: JointMap,
    dims: Dims,
    count: u64,
}

impl Predictions {
    pub fn new(names: JointNames, meta_info: Option<&[u8]>) -> Result<Self, String> {
        let meta_info: Option<MetaInfo> =
            meta_info.map(parse).transpose().map_err(|error| format!("in `meta_info`: {error}"))?;
        let spell = |name: String| match heading(&name).as_str() {
            "hip" | "root" => "pelvis".to_owned(),
            name => names.spell(name),
        };
        let named = meta_info.into_iter().flat_map(|meta| meta.keypoint_id2name.into_values());
        let joints = named.take(limits::JOINTS + 1).map(spell).collect_vec();
        let map = if joints.is_empty() { JointMap::none(&names) } else { names.map(&joints)? };
        Ok(Self { names, map, dims: Dims::Two, count: 0 })
    }

    /// In 2D, the joints are always a picture's.
    pub fn lacks_axes(&self) -> bool {
        self.map.lacks_axes && self.dims == Dims::Three
    }

    pub fn frame(&mut self, entry: &[u8]) -> Result<Message, String> {
        self.count += 1;
        let SavedFrame { frame_id, timestamp_usec, instances } =
            parse(entry).map_err(|error| error.to_string())?;
        let instances = instances.unwrap_or_default();
        if instances.len() > limits::PEOPLE {
            return Err(format!("there are more than {} people", limits::PEOPLE));
        }
        match instances.iter().filter_map(|person| person.keypoints.1).all_equal_value() {
            Ok(dims) => self.dims = dims,
            Err(None) => {}
            Err(Some(_)) => return Err("2D and 3D joints are mixed".into()),
        }
        let timed = timestamp_usec.is_some();
        let seconds = timestamp_usec.map(|time| TimeUnit::Microseconds.seconds(time.0));
        let t = seconds.or(frame_id.map(|number| number.0)).unwrap_or((self.count - 1) as f64);
        if !t.is_finite() {
            return Err("the frame's time is not a finite number".into());
        }
        let people =
            instances.into_iter().filter_map(|person| self.body(person, timed).transpose()).try_collect()?;
        Ok(Message {
            stream: None,
            timed,
            frame: Frame { t, layout: self.map.layout.clone(), dims: self.dims, people },
        })
    }

    fn body(&mut self, person: Instance, is_azure: bool) -> Result<Option<Body>, String> {
        let Instance { track_id: id, keypoints: (mut joints, dims), keypoint_scores } = person;
        let (count, Some(_)) = (joints.len(), dims) else { return Ok(None) };
        if self.map.count() == 0 {
            self.map = JointMap::of(self.implied_layout(count, is_azure)?);
        }
        if count != self.map.count() && !self.is_whole_body(count) {
            return Err(format!(
                "a person has {count} joints, but {} has {}",
                self.map.layout.name(),
                self.map.count()
            ));
        }
        if let Some(scores) = keypoint_scores {
            if scores.len() != count {
                return Err(format!("{count} joints have {} scores", scores.len()));
            }
            for (joint, score) in joints.iter_mut().zip(scores) {
                let score = Some(score.0 as f32).filter(|score| score.is_finite());
                joint.iter_mut().for_each(|joint| joint.confidence = score);
            }
        }
        Ok(self.map.arrange(joints.into_iter()).map(|joints| Body { id, joints }))
    }

    /// Whether these are COCO-WholeBody's joints, which begin with COCO's.
    fn is_whole_body(&self, count: usize) -> bool {
        count == 133 && self.map.layout.name() == "coco-17"
    }

    /// The layout of a file that does not name its joints.
    fn implied_layout(&self, count: usize, is_azure: bool) -> Result<Arc<Layout>, String> {
        let fitting = self.names.declared.clone().filter(|layout| layout.joints().len() == count);
        let usual = match (count, self.dims) {
            (32, Dims::Three) if is_azure => Layout::named("azure-kinect"),
            _ if fitting.is_some() => fitting,
            (17 | 133, Dims::Two) => Layout::named("coco-17"),
            (26, Dims::Two) => Layout::named("halpe-26"),
            _ => None,
        };
        usual.map_or_else(|| self.names.require_layout().cloned(), Ok)
    }
}
