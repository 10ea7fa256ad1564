//! One person's poses at a steady rate, with short gaps bridged, from the past only.

use super::{Clip, Motion, Point, Pose, radius};

/// Seconds for which a missing joint is carried along with the body.
const BRIDGE: f64 = 0.4;
/// Seconds without any joint after which the motion is broken in two.
const GAP: f64 = 0.5;
/// A slow camera's frames may lie this many of its own periods apart, up to so many seconds.
const SLOW_GAP: (f64, f64) = (1.5, 1.1);
/// A tick may take a frame that comes this share of a period before it. Frames at the model's own
/// rate then never wait for their successors, though their times are rounded or jitter.
const EARLY: f64 = 0.25;
/// No joint moves further than `JUMP + SPEED × seconds` radii of the body.
const JUMP: f32 = 0.4;
const SPEED: f32 = 18.0;

/// What a [`Resampler`] gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tick<'a> {
    /// The person was unseen for too long: what follows does not continue what came before.
    Break,
    /// The pose at a time, one period after the last.
    Pose(f64, &'a [Option<Point>]),
}

#[derive(Clone, Copy, Default)]
struct JointState {
    /// When the joint was last taken as reported.
    seen: f64,
    /// Whether its last report was set aside as a jump. The next one is believed.
    jumped: bool,
}

/// Turns poses at any times into poses at a fixed rate.
pub struct Resampler {
    rate: f64,
    /// The time of the stretch's first frame, and of its latest.
    stretch: Option<(f64, f64)>,
    ticks: u64,
    /// The time of the last frame, with or without joints, and the time from the frame before it.
    frame: (f64, f64),
    history: Vec<JointState>,
    before: Pose,
    latest: Pose,
    between: Pose,
}

impl Resampler {
    /// A resampler to `rate` Hz.
    pub fn new(rate: f64) -> Self {
        let (history, before, latest, between) = Default::default();
        Self {
            rate,
            stretch: None,
            ticks: 0,
            frame: (f64::NEG_INFINITY, f64::INFINITY),
            history,
            before,
            latest,
            between,
        }
    }

    /// The unbroken stretches of a clip, as a live window would get them.
    pub fn stretches(clip: Clip<'_>, rate: f64) -> Vec<Motion> {
        let mut resampler = Self::new(rate);
        let mut stretches = Vec::new();
        let mut current = Motion::default();
        for (&t, pose) in clip.times.iter().zip(clip.poses) {
            resampler.push(t, pose, &mut |tick| match tick {
                Tick::Break => stretches.push(std::mem::take(&mut current)),
                Tick::Pose(t, pose) => {
                    current.times.push(t);
                    current.poses.push(pose.to_vec());
                }
            });
        }
        stretches.push(current);
        stretches.retain(|stretch| !stretch.times.is_empty());
        stretches
    }

    /// Forgets the past, without a [`Tick::Break`].
    pub fn clear(&mut self) {
        (self.stretch, self.frame) = (None, (f64::NEG_INFINITY, f64::INFINITY));
    }

    /// Takes the pose at `t`, and gives the ticks up to then. A time that does not rise is ignored.
    pub fn push(&mut self, t: f64, pose: &[Option<Point>], emit: &mut dyn FnMut(Tick<'_>)) {
        let gap = (SLOW_GAP.0 * self.frame.1).clamp(GAP, SLOW_GAP.1);
        if t > self.frame.0 {
            self.frame = (t, t - self.frame.0);
        }
        if self.stretch.is_some_and(|(_, last)| t - last > gap + 1e-3) {
            self.stretch = None;
            emit(Tick::Break);
        }
        if pose.iter().all(Option::is_none) || self.stretch.is_some_and(|(_, last)| t <= last) {
            return;
        }
        let (first, last) = self.stretch.unwrap_or_else(|| {
            self.ticks = 0;
            self.history.clear();
            self.history.resize(pose.len(), JointState::default());
            self.latest.clear();
            self.latest.resize(pose.len(), None);
            (t, t)
        });
        self.stretch = Some((first, t));
        self.steady(t, (t - last) as f32, pose);

        while self.ticks as f64 <= (t - first) * self.rate + EARLY {
            let at = first + self.ticks as f64 / self.rate;
            self.ticks += 1;
            let share = if t > last { ((at - last) / (t - last)).min(1.0) as f32 } else { 1.0 };
            self.between.clear();
            self.between.extend(self.before.iter().zip(&self.latest).map(|pair| match pair {
                (Some(before), Some(latest)) => Some(before + (latest - before) * share),
                (_, latest) => *latest,
            }));
            emit(Tick::Pose(at, &self.between));
        }
    }

    /// Makes `pose` the latest, with jumps set aside and missing joints carried along.
    fn steady(&mut self, t: f64, elapsed: f32, pose: &[Option<Point>]) {
        self.before.clone_from(&self.latest);
        // Fewer than four joints say too little of the body's size.
        let sized = self.before.iter().flatten().count() >= 4;
        let reach = if sized { radius(&self.before) * (JUMP + SPEED * elapsed) } else { f32::INFINITY };
        let (mut travel, mut movers) = (Point::zeros(), 0.0);
        for (index, reported) in pose.iter().enumerate() {
            let history = &mut self.history[index];
            let step = reported.zip(self.before[index]).map(|(now, before)| now - before);
            history.jumped = !history.jumped && step.is_some_and(|step| step.norm() > reach);
            self.latest[index] = reported.filter(|_| !history.jumped);
            if self.latest[index].is_some() {
                history.seen = t;
                if let Some(step) = step {
                    travel += step;
                    movers += 1.0;
                }
            }
        }
        travel /= f32::max(movers, 1.0);
        for ((latest, before), history) in self.latest.iter_mut().zip(&self.before).zip(&self.history) {
            if latest.is_none() && t - history.seen <= BRIDGE + 1e-3 {
                *latest = before.map(|before| before + travel);
            }
        }
    }
}
