//! Made-up negatives: motion that is put together from the takes and is none of them.
//!
//! They stand in for everything that was never taught. One may happen to be like a take, as a
//! symmetric gesture is when played backwards; those are dropped later.

use nalgebra::{Matrix3, Rotation3};
use rand::RngExt;

use super::excerpt::{Excerpt, Rng, ease, normal, pick};
use super::lessons::{Lesson, Teacher, WINDOWS};
use super::material::Shot;
use crate::skeleton::Point;

/// Seconds at the end of an excerpt from which windows are taken, at most.
const TAIL: f32 = 1.1;
/// Seconds after a gesture has stopped from which its label is no longer wanted.
const STOPPED: f32 = 0.3;

#[derive(Clone, Copy)]
enum Kind {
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

const KINDS: [Kind; 9] = {
    use Kind::*;
    [Frozen, Backwards, OtherArm, OtherStance, Turned, Faint, Passage, Stopped, Return]
};

impl Teacher<'_> {
    /// Where up to two seconds of a take end, and how many figures they are.
    fn stretch(&self, shot: &Shot, rng: &mut Rng) -> (f32, f32) {
        let length = (shot.end - shot.start).min(2.0 * self.second());
        (shot.end - rng.random::<f32>() * (shot.end - shot.start - length), length.max(1.0))
    }

    pub(super) fn made_up(&self, rng: &mut Rng) -> Lesson {
        let (shot, other, second) = (self.shot(rng), self.shot(rng), self.second());
        let ((end, length), (other_end, other_length)) = (self.stretch(shot, rng), self.stretch(other, rng));
        let count = self.history + (TAIL * second) as usize + 1;
        let last = (count - 1) as f32;
        let play = |shot: &Shot, place: &dyn Fn(f32) -> f32| {
            Excerpt::of(&self.material.reels[shot.reel], count, place)
        };
        let arms = &self.body.arms;

        let mut excerpt = play(shot, &|at| end - (last - at));
        let mut tail = 0.55 * length;
        match pick(rng, &KINDS) {
            Kind::Frozen => excerpt = self.still(shot, shot.moment(rng), count),
            Kind::Backwards => excerpt = play(shot, &|at| end - (at - (last - length)).max(0.0)),
            Kind::OtherArm if !arms.is_empty() => {
                excerpt.borrow_arm(
                    &play(other, &|at| other_end - (last - at) * other_length / length),
                    pick(rng, arms),
                );
            }
            Kind::OtherStance if !arms.is_empty() => {
                let own = std::mem::replace(&mut excerpt, play(other, &|at| other_end - (last - at)));
                arms.iter().for_each(|arm| excerpt.borrow_arm(&own, arm));
            }
            Kind::Turned if !arms.is_empty() => {
                let spatial = self.body.build.rigid;
                let axis =
                    Point::from_fn(|axis, _| if spatial || axis == 2 { normal(rng, 1.0) } else { 0.0 });
                let turn =
                    Rotation3::new(axis.try_normalize(0.0).unwrap_or_default() * rng.random_range(0.7..1.6));
                let mirror = Matrix3::from_diagonal(&Point::new(-1.0, 1.0, 1.0));
                let turns = [turn.into_inner(), mirror * turn * mirror];
                arms.iter().zip(turns).for_each(|(arm, turn)| excerpt.turn_arm(arm, turn));
            }
            Kind::Faint => {
                let lost = rng.random_range(0.65..1.0);
                excerpt.blend(&self.still(shot, end - length, count), |_| lost);
            }
            Kind::Stopped => {
                let stop = last - rng.random_range(0.8..1.3) * second;
                excerpt = play(shot, &|at| end - (stop - at).max(0.0));
                let (ramp, far) = (rng.random_range(0.4..0.9) * second, f32::from(rng.random_bool(0.7)));
                excerpt
                    .blend(&self.still(other, other.pose(rng), count), |at| far * ease((at - stop) / ramp));
                tail = last - stop - STOPPED * second;
            }
            Kind::Return => {
                let [ramp, hold, rest] =
                    [0.4..1.0, 0.0..1.0, 0.3..1.2].map(|range| rng.random_range(range) * second);
                let stop = last - ramp - rest;
                excerpt = play(shot, &|at| end - (stop - hold - at).max(0.0));
                excerpt.blend(&self.still(other, other.start, count), |at| ease((at - stop) / ramp));
                tail = last - stop - (STOPPED * second - hold).max(0.0);
            }
            Kind::Passage | Kind::OtherArm | Kind::OtherStance | Kind::Turned => {
                let ramp = rng.random_range(0.4..1.2) * second;
                excerpt = self.still(shot, shot.moment(rng), count);
                let goal = self.still(other, other.moment(rng), count);
                excerpt.blend(&goal, |at| ease((at - (last - ramp - 0.3 * second)) / ramp));
                tail = 0.7 * second;
            }
        }
        let tail = tail.min(TAIL * second);
        let windows =
            (0..WINDOWS).map(|_| ((last - rng.random::<f32>() * tail).ceil() as usize, None)).collect();
        Lesson { excerpt, windows, fold: shot.fold, take: None, made_up: true }
    }
}
