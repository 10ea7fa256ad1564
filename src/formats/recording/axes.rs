//! Which way is up, for joints whose layout does not say: the way that the bodies stand.

use std::sync::Arc;

use itertools::Itertools;

use crate::skeleton::{Axes, Body, Dims, Frame, Layout, Point};

/// A mean of unit vectors that reaches this along an axis points that way.
const CLEAR: f32 = 0.5;
/// The same for z, along which a depth sensor also sees anyone who lies down.
const VERY_CLEAR: f32 = 0.85;
/// A body whose depth is under this share of its width or height is flat.
const FLAT: f32 = 0.05;

type Joints = &'static [&'static str];
/// Pairs of places, of which the second is above the first in anyone who stands. The best come first.
const UPWARD: [(Joints, Joints); 3] = [
    (&["pelvis", "left_hip", "right_hip"], &["neck", "left_shoulder", "right_shoulder", "head", "nose"]),
    (
        &["left_ankle", "right_ankle", "left_knee", "right_knee"],
        &["pelvis", "left_hip", "right_hip", "neck", "left_shoulder", "right_shoulder"],
    ),
    (&["neck", "left_shoulder", "right_shoulder"], &["head", "nose", "left_eye", "right_eye"]),
];
const LEFTWARD: [(Joints, Joints); 2] =
    [(&["right_shoulder"], &["left_shoulder"]), (&["right_hip"], &["left_hip"])];
const UPPER_ARM: [(Joints, Joints); 2] =
    [(&["left_elbow"], &["left_shoulder"]), (&["right_elbow"], &["right_shoulder"])];

/// Gives frames the axes that their first bodies showed.
pub(super) struct Upright {
    axes: Axes,
    /// Quarter turns about z, where z is up and the bodies face along y.
    turns: u8,
    /// The last layout as it was read, and with these axes.
    layouts: Option<(Arc<Layout>, Arc<Layout>)>,
}

impl Upright {
    /// Whether more frames than this one could tell anything.
    pub fn needs_sample(frame: &Frame) -> bool {
        let mut named = UPWARD.iter().flat_map(|(lower, _)| *lower);
        frame.dims == Dims::Three || named.any(|joint| frame.layout.index(joint).is_some())
    }

    /// Takes the bodies to stand upright and, where that leaves a choice, to face the camera.
    pub fn of(frames: &[&Frame]) -> Self {
        let left = direction(frames, &LEFTWARD).unwrap_or_default();
        let mut turns = 0;
        let axes = match direction(frames, &UPWARD) {
            Some(up) if up.y < -CLEAR => Axes::YDown,
            Some(up) if up.y > CLEAR && left.x > CLEAR => Axes::YUpXRight,
            Some(up) if up.y > CLEAR => Axes::YUp,
            Some(up) if up.z > VERY_CLEAR && frames.iter().any(|frame| !is_picture(frame)) => {
                // In these axes, the left of someone who faces the camera is -y.
                let facing = [-left.y, -left.x, left.y, left.x];
                turns = (0..4)
                    .rev()
                    .max_by(|&a: &u8, &b| facing[usize::from(a)].total_cmp(&facing[usize::from(b)]))
                    .unwrap_or(0);
                Axes::ZUp
            }
            // Nobody stands. Who faces the camera has their left at greater x only if y is down.
            _ if left.x > CLEAR => Axes::YDown,
            _ if left.x < -CLEAR && direction(frames, &UPPER_ARM).is_some_and(|up| up.y > CLEAR) => Axes::YUp,
            _ if 2 * frames.iter().filter(|frame| is_picture(frame)).count() >= frames.len() => Axes::YDown,
            _ => Axes::YUp,
        };
        Self { axes, turns, layouts: None }
    }

    pub fn apply(&mut self, frame: &mut Frame) {
        self.layouts.take_if(|(read, _)| !Arc::ptr_eq(read, &frame.layout));
        let (_, oriented) = self.layouts.get_or_insert_with(|| {
            let read = frame.layout.clone();
            let oriented = Layout::new(read.name(), read.joints().to_vec(), self.axes);
            (read, Arc::new(oriented.expect("the joints are those of a layout")))
        });
        frame.layout = oriented.clone();
        for _ in 0..self.turns {
            for joint in frame.people.iter_mut().flat_map(|body| &mut body.joints).flatten() {
                joint.position = Point::new(-joint.position.y, joint.position.x, joint.position.z);
            }
        }
    }
}

/// The mean unit vector between the first pair of places that any body shows.
fn direction(frames: &[&Frame], pairs: &[(Joints, Joints)]) -> Option<Point> {
    pairs.iter().find_map(|&(from, to)| {
        let bodies = frames.iter().flat_map(|frame| frame.people.iter().map(|body| (&*frame.layout, body)));
        mean(bodies.filter_map(|(layout, body)| {
            (centre(body, layout, to)? - centre(body, layout, from)?).try_normalize(f32::MIN_POSITIVE)
        }))
    })
}

fn centre(body: &Body, layout: &Layout, names: Joints) -> Option<Point> {
    let seen = names.iter().filter_map(|name| body.joints[layout.index(name)?]);
    let believed = seen.filter(|joint| joint.confidence.is_none_or(|sure| sure >= layout.min_confidence()));
    mean(believed.map(|joint| joint.position))
}

fn mean(points: impl Iterator<Item = Point>) -> Option<Point> {
    let (sum, count) = points.fold((Point::zeros(), 0.0), |(sum, count), point| (sum + point, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// Whether the bodies are flat, or lie in the unit square with a depth around 0, as MediaPipe's do.
fn is_picture(frame: &Frame) -> bool {
    frame.people.iter().all(|body| {
        let along = |axis: usize| {
            body.joints.iter().flatten().map(|joint| joint.position[axis]).minmax().into_option()
        };
        let [x, y, z] = [0, 1, 2].map(|axis| along(axis).unwrap_or_default());
        let in_unit = |(least, most): (f32, f32)| least >= 0.0 && most <= 1.0;
        z.1 - z.0 <= FLAT * (x.1 - x.0).max(y.1 - y.0) || (in_unit(x) && in_unit(y) && z.0 <= 0.0)
    })
}
