//! Classifies a stream. Each pose costs one row of distances to a bounded set of templates.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Bank, Machine, Shaper, check_alignment, winner};
use crate::geometry::fixed_rank::{Alignment, Matcher, Smoother};
use crate::recognizer::hankel::gate::{Sighting, motion};
use crate::skeleton::{Point, Rig};

/// The most templates that are kept, however many takes there are, unless there are more classes.
pub(crate) const MOST_TEMPLATES: usize = 96;
/// The most poses in a window, and so in a template.
pub(crate) const MOST_WINDOW: usize = 128;
/// How many poses the live spline runs behind.
const LAG: usize = 2;
/// The fewest poses that are judged.
const FEWEST_POSES: usize = 3;
/// A template is matched whole, and as far as this share, so that a gesture is known before it ends.
const EARLY: f32 = 0.6;
/// Mean squared distances count in proportion up to about this, in m², and by their logarithm beyond.
const NEAR: f32 = 0.1;
/// Less motion than this, in metres over all joints, is the sway of someone who keeps still.
pub(crate) const STILL: f32 = 0.06;
/// The proximities rise and fall together, so motion needs weight to count among them.
const MOTION_WEIGHT: f32 = 0.5;

/// Templates of every class, and how their matches are judged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LiveClassifier {
    pub shaper: Shaper,
    pub alignment: Alignment,
    /// λ of the spline, for poses at the model's rate.
    pub smooth: Option<f64>,
    /// In poses.
    pub window: usize,
    pub bank: Bank,
    /// Each template's class.
    pub labels: Vec<usize>,
    pub classes: usize,
    /// For each class, how much the body must move: nothing, for a held pose.
    pub least_motion: Vec<f32>,
    /// An SVM over [`Watch::evidence`]. Without one, the class of the nearest template wins.
    pub machine: Option<Machine>,
    /// Whether the SVM has one more class, the last, for the background.
    pub background: bool,
}

impl LiveClassifier {
    /// How many poses the shapes run behind the stream.
    pub(crate) fn lag(&self) -> usize {
        if self.smooth.is_some() { LAG } else { 0 }
    }

    /// Motion is measured over half a window, so that it stops soon after the person does.
    fn motion_poses(&self) -> usize {
        self.window.div_ceil(2).max(FEWEST_POSES)
    }

    pub(super) fn settings(&self) -> Vec<(&'static str, String)> {
        vec![
            ("live templates", format!("{} of at most {} poses", self.bank.len(), self.window)),
            ("live lag", format!("{} poses", self.lag())),
        ]
    }

    pub(super) fn check(&self, rig: &Rig, classes: usize) -> Result<(), String> {
        self.shaper.check(rig)?;
        check_alignment(self.alignment, self.smooth)?;
        let outcomes = classes + usize::from(self.background);
        let fits = self.classes == classes
            && (1..=MOST_WINDOW).contains(&self.window)
            && self.bank.is_sound(self.shaper.width())
            && self.bank.trajectories.iter().all(|one| one.len() <= self.window)
            && self.least_motion.len() == classes
            && self.labels.len() == self.bank.len()
            && self.labels.iter().copied().sorted().dedup().eq(0..classes)
            && self
                .machine
                .as_ref()
                .is_none_or(|machine| machine.is_sound(2 * self.bank.len() + 1, outcomes));
        fits.then_some(()).ok_or_else(|| "its live templates do not fit its joints and labels".into())
    }
}

/// Turns a stream of poses into one of shapes, smoothed if there is a λ.
pub(crate) struct Follower {
    shape: Vec<f32>,
    smoother: Option<Smoother>,
}

impl Follower {
    pub(crate) fn new(shaper: &Shaper, smooth: Option<f64>) -> Self {
        let smoother = smooth.map(|lambda| Smoother::new(shaper.metric(), shaper.width(), lambda, LAG));
        Self { shape: vec![0.0; shaper.width()], smoother }
    }

    /// The next shape, or `None` if the pose lacks a joint.
    pub(crate) fn push(&mut self, shaper: &Shaper, pose: &[Option<Point>]) -> Option<&[f32]> {
        shaper.shape(pose, &mut self.shape)?;
        Some(self.smoother.as_mut().map_or(&self.shape, |smoother| smoother.push(&self.shape)))
    }
}

/// What the latest poses look like.
pub(crate) struct Verdict<'a> {
    /// A score for each class, and perhaps one more for the background.
    pub values: &'a [f32],
    /// How many poses ago the best class's match began.
    pub onset: usize,
    /// For each class, its nearest proximity and the length of that match.
    nearest: &'a [(f32, f32)],
    least_motion: &'a [f32],
    motion: f32,
}

impl Verdict<'_> {
    /// The evidence for the best class, unless the background is better or the body is too still for it.
    pub(crate) fn leader(&self) -> Option<Sighting> {
        let class = winner(self.values);
        (class < self.nearest.len() && self.moves_enough(class)).then(|| self.sighting(class))
    }

    pub(crate) fn moves_enough(&self, class: usize) -> bool {
        self.motion >= self.least_motion[class]
    }

    /// The evidence for a class. Its lead over the others counts only up to the SVM's margin, so that
    /// no lead makes up for a motion that is unlike every template.
    pub(crate) fn sighting(&self, class: usize) -> Sighting {
        // The gate's own test of motion would refuse held poses.
        Sighting { class, fit: self.values[class].min(1.0) - self.nearest[class].0, motion: 1.0 }
    }
}

/// One person's matches. Nothing allocates after `new`.
pub(crate) struct Watch {
    follower: Follower,
    matcher: Matcher,
    /// The shapes that motion is measured on, oldest first.
    recent: Vec<f32>,
    poses: usize,
    motion: f32,
    evidence: Vec<f32>,
    /// How many poses the match of each proximity covers, or its template if that is more.
    lengths: Vec<f32>,
    nearest: Vec<(f32, f32)>,
    values: Vec<f32>,
}

impl Watch {
    pub(crate) fn new(live: &LiveClassifier) -> Self {
        Self {
            follower: Follower::new(&live.shaper, live.smooth),
            matcher: Matcher::new(live.bank.templates(live.shaper.metric()), live.alignment),
            recent: Vec::with_capacity(live.motion_poses() * live.shaper.width()),
            poses: 0,
            motion: 0.0,
            evidence: vec![0.0; 2 * live.bank.len() + 1],
            lengths: vec![0.0; 2 * live.bank.len()],
            nearest: vec![(0.0, 0.0); live.classes],
            values: vec![0.0; live.classes + usize::from(live.background)],
        }
    }

    /// Takes the next pose. One that lacks a joint is a break.
    pub(crate) fn push(&mut self, live: &LiveClassifier, pose: &[Option<Point>]) {
        let Some(shape) = self.follower.push(&live.shaper, pose) else { return self.clear() };
        self.matcher.push(live.bank.templates(live.shaper.metric()), shape);
        if self.poses >= live.motion_poses() {
            self.recent.drain(..shape.len());
        }
        self.recent.extend_from_slice(shape);
        self.poses = self.poses.saturating_add(1);
    }

    /// The proximities, early and whole for each template, and last a measure of the motion.
    /// There is none until enough poses have been seen.
    pub(crate) fn evidence(&mut self, live: &LiveClassifier) -> Option<&[f32]> {
        if self.poses < FEWEST_POSES {
            return None;
        }
        let templates = live.bank.templates(live.shaper.metric());
        let unit = match live.alignment {
            Alignment::Gak { sigma } => (sigma * sigma) as f32,
            Alignment::Dtw => 1.0,
        };
        for (slot, (proximity, length)) in self.evidence.iter_mut().zip(&mut self.lengths).enumerate() {
            let (template, share) = (slot / 2, [EARLY, 1.0][slot % 2]);
            let frames = (share * templates.frames(template) as f32).ceil();
            let found = self.matcher.prefix(templates, template, frames as usize);
            let squared = found.cost * unit / frames;
            (*proximity, *length) =
                ((squared.abs() / NEAR).ln_1p().min(f32::MAX).copysign(squared), found.frames.max(frames));
        }
        self.motion = motion(&self.recent, live.shaper.width());
        let count = self.lengths.len();
        self.evidence[count] = (count as f32).sqrt() * MOTION_WEIGHT * (self.motion / STILL).ln_1p();
        Some(&self.evidence)
    }

    /// How much the body moved, as of the last evidence.
    pub(crate) fn motion(&self) -> f32 {
        self.motion
    }

    /// Judges the latest poses, once there are enough.
    pub(crate) fn judge<'a>(&'a mut self, live: &'a LiveClassifier) -> Option<Verdict<'a>> {
        self.evidence(live)?;
        self.nearest.fill((f32::MAX, 0.0));
        for (slot, (&proximity, &length)) in self.evidence.iter().zip(&self.lengths).enumerate() {
            let nearest = &mut self.nearest[live.labels[slot / 2]];
            if proximity < nearest.0 {
                *nearest = (proximity, length);
            }
        }
        match &live.machine {
            Some(machine) => machine.margins(&self.evidence, &mut self.values),
            None => {
                self.values.iter_mut().zip(&self.nearest).for_each(|(value, nearest)| *value = -nearest.0)
            }
        }
        // A match may dwell on a template's first pose for as long as the person held it.
        let covered =
            (self.nearest[winner(&self.values[..live.classes])].1.round() as usize).clamp(1, live.window);
        Some(Verdict {
            values: &self.values,
            onset: (covered + live.lag()).min(self.poses) - 1,
            nearest: &self.nearest,
            least_motion: &live.least_motion,
            motion: self.motion,
        })
    }

    pub(crate) fn clear(&mut self) {
        if std::mem::take(&mut self.poses) > 0 {
            self.matcher.clear();
            self.recent.clear();
            self.follower.smoother.iter_mut().for_each(Smoother::clear);
        }
    }
}
