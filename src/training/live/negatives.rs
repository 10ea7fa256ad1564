//! Synthetic negatives: motion that is put together from the takes and is none of them.
//!
//! They stand in for everything that was never taught. One may happen to be like a take, as a
//! symmetric gesture is when played backwards; those are dropped later.

use nalgebra::{Matrix3, Rotation3};
use rand::RngExt;

use super::augment::{Augmenter, Provenance, Sample, WINDOWS};
use super::excerpt::{Excerpt, Rng, ease, normal, pick};
use crate::skeleton::Point;
use crate::training::set::Instance;

/// Seconds at the end of an excerpt from which windows are taken, at most.
const TAIL: f32 = 1.1;
/// Seconds after a gesture has stopped from which its label is no longer wanted.
const STOPPED: f32 = 0.3;

#[derive(Clone, Copy)]
enum Negative {
    /// One moment of a take, held.
    Frozen,
    Backwards,
    /// One arm does something else.
    OtherArm,
    /// The arms are right, and the rest of the body does something else.
    OtherStance,
    /// The arms point elsewhere.
    Turned,
    /// Only hinted at.
    Faint,
    /// From one pose of a take to one of another.
    Passage,
    /// The gesture has stopped short, or given way to another pose.
    Stopped,
    /// The gesture is over, and the body goes back to rest.
    Return,
}

const NEGATIVES: [Negative; 9] = {
    use Negative::*;
    [Frozen, Backwards, OtherArm, OtherStance, Turned, Faint, Passage, Stopped, Return]
};

impl Augmenter<'_> {
    /// Where up to two seconds of a take end, and how many poses they are.
    fn stretch(&self, take: &Instance, rng: &mut Rng) -> (f32, f32) {
        let length = (take.end - take.start).min(2.0 * self.second());
        (take.end - rng.random::<f32>() * (take.end - take.start - length), length.max(1.0))
    }

    pub(super) fn synthetic(&self, rng: &mut Rng) -> Sample {
        let (take, other, second) = (self.instance(rng), self.instance(rng), self.second());
        let ((end, length), (other_end, other_length)) = (self.stretch(take, rng), self.stretch(other, rng));
        let count = self.history + (TAIL * second) as usize + 1;
        let last = (count - 1) as f32;
        let play = |take: &Instance, place: &dyn Fn(f32) -> f32| {
            Excerpt::of(&self.set.sequences[take.sequence], count, place)
        };
        let arms = &self.body.arms;

        let mut excerpt = play(take, &|at| end - (last - at));
        let mut tail = 0.55 * length;
        match pick(rng, &NEGATIVES) {
            Negative::Frozen => excerpt = self.still(take, take.moment(rng), count),
            Negative::Backwards => excerpt = play(take, &|at| end - (at - (last - length)).max(0.0)),
            Negative::OtherArm if !arms.is_empty() => {
                excerpt.borrow_arm(
                    &play(other, &|at| other_end - (last - at) * other_length / length),
                    pick(rng, arms),
                );
            }
            Negative::OtherStance if !arms.is_empty() => {
                let own = std::mem::replace(&mut excerpt, play(other, &|at| other_end - (last - at)));
                arms.iter().for_each(|arm| excerpt.borrow_arm(&own, arm));
            }
            Negative::Turned if !arms.is_empty() => {
                let spatial = self.body.skeleton.rigid;
                let axis =
                    Point::from_fn(|axis, _| if spatial || axis == 2 { normal(rng, 1.0) } else { 0.0 });
                let turn =
                    Rotation3::new(axis.try_normalize(0.0).unwrap_or_default() * rng.random_range(0.7..1.6));
                let mirror = Matrix3::from_diagonal(&Point::new(-1.0, 1.0, 1.0));
                let turns = [turn.into_inner(), mirror * turn * mirror];
                arms.iter().zip(turns).for_each(|(arm, turn)| excerpt.turn_arm(arm, turn));
            }
            Negative::Faint => {
                let lost = rng.random_range(0.65..1.0);
                excerpt.blend(&self.still(take, end - length, count), |_| lost);
            }
            Negative::Stopped => {
                let stop = last - rng.random_range(0.8..1.3) * second;
                excerpt = play(take, &|at| end - (stop - at).max(0.0));
                let (ramp, far) = (rng.random_range(0.4..0.9) * second, f32::from(rng.random_bool(0.7)));
                excerpt
                    .blend(&self.still(other, other.pose(rng), count), |at| far * ease((at - stop) / ramp));
                tail = last - stop - STOPPED * second;
            }
            Negative::Return => {
                let [ramp, hold, rest] =
                    [0.4..1.0, 0.0..1.0, 0.3..1.2].map(|range| rng.random_range(range) * second);
                let stop = last - ramp - rest;
                excerpt = play(take, &|at| end - (stop - hold - at).max(0.0));
                excerpt.blend(&self.still(other, other.start, count), |at| ease((at - stop) / ramp));
                tail = last - stop - (STOPPED * second - hold).max(0.0);
            }
            Negative::Passage | Negative::OtherArm | Negative::OtherStance | Negative::Turned => {
                let ramp = rng.random_range(0.4..1.2) * second;
                excerpt = self.still(take, take.moment(rng), count);
                let goal = self.still(other, other.moment(rng), count);
                excerpt.blend(&goal, |at| ease((at - (last - ramp - 0.3 * second)) / ramp));
                tail = 0.7 * second;
            }
        }
        let tail = tail.min(TAIL * second);
        let windows =
            (0..WINDOWS).map(|_| ((last - rng.random::<f32>() * tail).ceil() as usize, None)).collect();
        Sample { excerpt, windows, fold: take.fold, provenance: Provenance::Synthetic }
    }
}
