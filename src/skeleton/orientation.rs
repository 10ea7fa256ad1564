//! Whether a camera is upright, judged by the people in it.
//!
//! Someone who lies down looks like someone who stands before a camera on its side. So a camera is
//! doubted only until people have been seen upright in it, or once all of them turn over in one frame.

use nalgebra::Matrix3;

use super::{Camera, Dims, Layout, Point};

/// The cosine of the angle from the vertical within which a trunk is upright: 50°.
const UPRIGHT: f32 = 0.64;
/// The cosine of the angle within which a trunk lies along an axis: 20°.
const ALIGNED: f32 = 0.94;
/// A trunk, or a neck, shorter than this share of the shoulders' width is seen end on, and has no direction.
const SHORTEST: (f32, f32) = (0.6, 0.25);
/// Seconds of turned bodies before the camera is doubted.
const DOUBT_AFTER: f64 = 1.0;
/// The same for bodies that only lean, as people often do.
const ASKEW_AFTER: f64 = 3.0;
/// Seconds of upright bodies that settle it: at the least, and after any amount of doubt.
const SETTLED_AFTER: (f64, f64) = (0.1, 2.0);
/// Nobody falls within so many seconds.
const ABRUPT: f64 = 0.15;
/// A camera that has shown nobody for so many seconds may have been moved.
const FORGET_AFTER: f64 = 30.0;

/// How the people in a stream are turned, if none of them stands straight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tilt {
    /// Within the picture.
    Turned {
        /// The further clockwise turn that would bring them upright.
        degrees: u16,
        /// Whether they would then have their backs to the camera, as when an axis is reversed or two are exchanged.
        reflected: bool,
    },
    /// Within the picture, by less than 50°.
    Askew {
        /// The further clockwise turn that would bring them upright.
        degrees: u16,
    },
    /// Along the camera's line of sight, as when another axis is up.
    InDepth,
}

/// Whether a trunk that points this way, in the axes of a pose, is upright and leans to neither side.
pub(crate) fn stands_straight(up: Point) -> bool {
    up.y > UPRIGHT * up.norm() && up.y > ALIGNED * up.xy().norm()
}

/// The evidence on one camera.
#[derive(Clone, Debug)]
pub(super) struct Orientation {
    corners: [Option<usize>; 4],
    head: Option<usize>,
    to_pose: Matrix3<f32>,
    mirror: bool,
    /// When a trunk was last seen, and the direction of the most upright one then.
    last: Option<(f64, Point)>,
    evidence: Votes,
}

#[derive(Clone, Debug, Default)]
struct Votes {
    /// Seconds with and without an upright body.
    upright: f64,
    turned: f64,
    settled: bool,
    /// The sums, over turned bodies, of the trunk's direction and of how squarely it faces the camera.
    up: Point,
    facing: f32,
    /// Whether anyone has stood straight, and otherwise the seconds and the summed direction of those who lean as a whole.
    straight: bool,
    leaning: f64,
    lean: Point,
}

impl Orientation {
    pub fn new(layout: &Layout, dims: Dims, camera: &Camera) -> Self {
        let mut to_pose = camera.to_pose(layout);
        if !layout.measures_depth(dims) {
            to_pose.row_mut(2).fill(0.0);
        }
        let head = layout.index("head").or(layout.index("nose"));
        Self {
            corners: layout.corners(),
            head,
            to_pose,
            mirror: camera.mirror,
            last: None,
            evidence: Votes::default(),
        }
    }

    /// Takes the joints of everyone who is seen at `t`.
    pub fn observe<'a>(&mut self, t: f64, bodies: impl Iterator<Item = &'a [Option<Point>]>) {
        let most_upright =
            bodies.filter_map(|joints| self.axes(joints)).max_by(|a, b| a.0.y.total_cmp(&b.0.y));
        let Some((up, across)) = most_upright else { return };
        let (then, before) = self.last.replace((t, up)).unwrap_or((t, up));
        let (elapsed, evidence) = (t - then, &mut self.evidence);
        let facing = across.cross(&up).z;
        let knocked_over = elapsed <= ABRUPT
            && before.y > ALIGNED
            && up.x.abs().max(-up.y) > ALIGNED
            && facing.abs() > ALIGNED;
        if knocked_over || !(0.0..FORGET_AFTER).contains(&elapsed) {
            *evidence = Votes::default();
        } else if up.y > UPRIGHT {
            evidence.upright += elapsed.min(1.0);
            evidence.settled |= evidence.upright >= evidence.turned.clamp(SETTLED_AFTER.0, SETTLED_AFTER.1);
            evidence.straight |= stands_straight(up);
            if !evidence.straight && facing.abs() > ALIGNED {
                evidence.leaning += elapsed.min(1.0);
                evidence.lean += up;
            }
        } else if !evidence.settled {
            evidence.turned += elapsed.min(1.0);
            evidence.up += up;
            evidence.facing += facing;
        }
    }

    /// The directions from a body's hips to its shoulders, or else from those to its head, and from right to left.
    fn axes(&self, joints: &[Option<Point>]) -> Option<(Point, Point)> {
        let [left, right, left_hip, right_hip] = self.corners.map(|corner| joints[corner?]);
        let middle = |a: Option<Point>, b: Option<Point>| Some((a.or(b)? + b.or(a)?) / 2.0);
        let shoulders = middle(left, right)?;
        let (up, shortest) = match middle(left_hip, right_hip) {
            Some(hips) => (self.to_pose * (shoulders - hips), SHORTEST.0),
            // A face is well in front of the shoulders.
            None => ((self.to_pose * (joints[self.head?]? - shoulders)).xy().push(0.0), SHORTEST.1),
        };
        let across = left.zip(right).map(|(left, right)| self.to_pose * (left - right)).unwrap_or_default();
        let side = across.try_normalize(0.0).unwrap_or_default() * if self.mirror { -1.0 } else { 1.0 };
        Some((up.try_normalize(shortest * across.norm())?, side))
    }

    /// How the camera seems to be turned, if it is in doubt.
    pub fn tilt(&self) -> Option<Tilt> {
        let Votes { turned, settled, up, facing, straight, leaning, lean, .. } = self.evidence;
        if self.last?.1.y > UPRIGHT || settled {
            return (!straight && leaning >= ASKEW_AFTER)
                .then(|| Tilt::Askew { degrees: self.turn_for(lean) });
        }
        (turned >= DOUBT_AFTER).then(|| match up.z.abs() > up.xy().norm() {
            true => Tilt::InDepth,
            false => Tilt::Turned { degrees: self.turn_for(up), reflected: facing < 0.0 },
        })
    }

    /// The clockwise turn that brings a direction upright: a quarter turn if that is near, or else to 10°.
    fn turn_for(&self, up: Point) -> u16 {
        // The turn comes before the mirror.
        let degrees = if self.mirror { up.x } else { -up.x }.atan2(up.y).to_degrees();
        let nearest = |step: f32| (degrees / step).round() * step;
        let step = if (degrees - nearest(90.0)).abs() < 15.0 { 90.0 } else { 10.0 };
        nearest(step).rem_euclid(360.0) as u16
    }
}
