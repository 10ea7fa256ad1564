//! The one person in a recording whom its labels are about.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use super::clock::Tick;
use super::{Camera, Frame, Motion, Point, Pose, Rig, Scene, SceneError, TimeError};

/// Movement is measured over steps of this many seconds, so that jitter counts for little.
const STRIDE: f64 = 0.2;
/// A track that shares more frames than this with the performer is someone else.
const SHARED_FRAMES: usize = 5;
/// A first frame that lies so many seconds before the second has a wild time.
const WILD_START: f64 = 60.0;

/// The performer's motion in a recording: every frame in which they have a joint of the rig.
///
/// Times, tracking and mapping follow the rules of a live stream, but no frame is held back for its
/// track's age. Of several people, the performer is the one whose limbs move most. Where their track
/// breaks, it goes on with whoever was not seen beside them.
pub fn performer(
    frames: impl IntoIterator<Item = impl Borrow<Frame>>,
    rig: &Rig,
    camera: &Camera,
) -> Result<Motion, SceneError> {
    let mut scene = Scene::new(rig.clone(), camera.clone());
    let mut cast = Cast::default();
    let mut leap = None;
    let (mut believed, mut wrong_unit, mut unit_error) = (0, 0, None);
    for frame in frames {
        let before = scene.now().unwrap_or_default();
        let t = frame.borrow().t;
        match scene.tick(t) {
            Ok(tick) => {
                if tick == Tick::Restarted && believed > 1 {
                    return Err(SceneError::Restart { from: before, to: t });
                }
                if believed == 1 && !(0.0..WILD_START).contains(&(t - before)) {
                    cast = Cast::default();
                }
                if let Some(frame) = leap.take().filter(|_| tick == Tick::Resumed) {
                    cast.take(&mut scene, Borrow::<Frame>::borrow(&frame));
                }
                cast.take(&mut scene, frame.borrow());
                believed += 1;
            }
            Err(TimeError::Leap { .. }) => leap = Some(frame),
            Err(error @ (TimeError::Unit { .. } | TimeError::Range(_))) => {
                wrong_unit += 1;
                unit_error = Some(error);
                if matches!(error, TimeError::Unit { .. }) {
                    leap = Some(frame);
                }
            }
            Err(_) => {}
        }
    }
    if let Some(error) = unit_error.filter(|_| wrong_unit >= believed) {
        return Err(error.into());
    }
    cast.performer()
}

/// Every track of a recording.
#[derive(Default)]
struct Cast {
    parts: BTreeMap<u64, Part>,
    refusal: Option<SceneError>,
}

#[derive(Default)]
struct Part {
    /// Each pose with its time.
    poses: Vec<(f64, Pose)>,
    came_of_age: bool,
}

impl Cast {
    fn take(&mut self, scene: &mut Scene, frame: &Frame) {
        if let Err(refusal) = scene.observe(frame) {
            self.refusal.get_or_insert(refusal);
        }
        for track in scene.tracks() {
            let Some(body) = track.body else { continue };
            let mut pose = Pose::new();
            scene.pose(Some(&frame.people[body]), &mut pose);
            if pose.iter().any(Option::is_some) {
                let part = self.parts.entry(track.serial).or_default();
                part.poses.push((frame.t, pose));
                part.came_of_age = track.id.is_some();
            }
        }
    }

    fn performer(self) -> Result<Motion, SceneError> {
        if let Some(refusal) = self.refusal.filter(|_| self.parts.is_empty()) {
            return Err(refusal);
        }
        let mut parts: Vec<_> = self.parts.into_values().map(|part| (part.movement(), part)).collect();
        parts.sort_by(|(a, first), (b, second)| {
            b.total_cmp(a).then(second.poses.len().cmp(&first.poses.len()))
        });

        // Keyed by the time in microseconds, which fits for every time that the clock passes.
        let key = |t: f64| (t * 1e6).round() as i64;
        let mut chosen = BTreeMap::new();
        let mut company = false;
        for (_, part) in parts {
            let shared = part.poses.iter().filter(|(t, _)| chosen.contains_key(&key(*t))).count();
            let someone_else = shared > SHARED_FRAMES || 2 * shared > part.poses.len();
            company |= someone_else;
            if !someone_else && (part.came_of_age || !company) {
                for (t, pose) in part.poses {
                    chosen.entry(key(t)).or_insert((t, pose));
                }
            }
        }
        let (times, poses) = chosen.into_values().unzip();
        Ok(Motion { times, poses })
    }
}

impl Part {
    /// How far the joints travel about their common centre, in the publisher's unit: someone near
    /// the camera counts for more than someone far behind, and walking past counts for little.
    fn movement(&self) -> f32 {
        let mut total = 0.0;
        let mut poses = self.poses.iter();
        let Some(mut from) = poses.next() else { return total };
        for to in poses {
            if to.0 - from.0 >= STRIDE {
                let steps = || from.1.iter().zip(&to.1).filter_map(|(&from, &to)| Some(to? - from?));
                let travel = steps().sum::<Point>() / steps().count().max(1) as f32;
                total += steps().map(|step| (step - travel).norm()).sum::<f32>();
                from = to;
            }
        }
        total
    }
}
