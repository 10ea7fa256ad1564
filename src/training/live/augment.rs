//! Draws what the scorer is taught: varied excerpts of the takes and the background.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};

use super::context::Context;
use super::excerpt::{Excerpt, Rng, ease, normal, pick};
use crate::recognizer::projection::ticks;
use crate::training::body::BodyParts;
use crate::training::recipe::Part;
use crate::training::set::{Instance, Sequence, Target, TrainingSet};

/// How many windows of one excerpt are learned from.
pub(super) const WINDOWS: usize = 5;
/// Lively background is drawn up to so many times more than calm, by how far a joint moves in so many seconds.
const LIVELY: (f32, f64) = (3.0, 0.33);
/// The share of the samples whose view and size are varied, and of those that a slow camera sees.
const VARIED: f64 = 0.8;
const THINNED: f64 = 0.12;
/// The slowest such camera, in frames a second.
const SLOWEST: f64 = 3.0;
/// The standard deviation of the logarithm of the tempo.
const TEMPO: f32 = 0.2;
/// Seconds after a take that are learned with it.
const AFTER: f32 = 0.8;

/// Where a sample comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provenance {
    /// The instance at this index.
    Take(usize),
    Background,
    Synthetic,
    Everyday,
}

/// An excerpt, and the windows of it that are learned from.
pub(super) struct Sample {
    pub excerpt: Excerpt,
    /// The pose at which each ends, rising, and its label.
    pub windows: Vec<(usize, Option<usize>)>,
    pub fold: usize,
    pub provenance: Provenance,
}

/// Moments of background to draw from. One that is listed several times is drawn as much more often.
pub(super) struct Moments<'a> {
    pub sequences: &'a [Sequence],
    pub provenance: Provenance,
    /// A sequence and a pose.
    pub places: Vec<(u32, u32)>,
    /// Windows are taken up to so many seconds from a moment.
    pub reach: f32,
}

impl<'a> Moments<'a> {
    /// All the background of some sequences, the livelier moments more than once.
    pub fn of(sequences: &'a [Sequence], provenance: Provenance, rate: f64) -> Self {
        let (mut places, lag) = (Vec::new(), ticks(LIVELY.1, rate));
        for (index, sequence) in sequences.iter().enumerate() {
            for at in sequence.targets.iter().positions(|target| target.is_background()) {
                let [now, before] = [at, at.saturating_sub(lag)].map(|at| sequence.poses.frame(at));
                let moved =
                    now.iter().zip(before).rev().skip(3).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
                let times = 1 + (LIVELY.0 * (2.0 * moved).min(1.0)) as usize;
                places.extend(std::iter::repeat_n((index as u32, at as u32), times));
            }
        }
        Self { sequences, provenance, places, reach: 0.6 }
    }
}

pub(super) struct Augmenter<'a> {
    pub set: &'a TrainingSet,
    pub body: &'a BodyParts,
    /// The poses that a window needs before it.
    pub history: usize,
    varies: bool,
    /// How much more often the two ends of a take are drawn, where they are exactly marked.
    edges: f32,
    by_label: Vec<Vec<usize>>,
    /// Labels, each about as often as the root of its share of the takes.
    labels: Vec<usize>,
}

impl<'a> Augmenter<'a> {
    pub fn new(context: &Context<'a>, set: &'a TrainingSet, history: usize) -> Self {
        let by_label = (0..set.durations.len())
            .map(|label| set.instances.iter().positions(|one| one.label == label).collect_vec());
        let by_label = by_label.collect_vec();
        let often = |(label, own): (usize, &Vec<usize>)| {
            std::iter::repeat_n(label, (4.0 * (own.len() as f32).sqrt()) as usize)
        };
        Self {
            set,
            body: context.body,
            history,
            edges: context.recipe.simulated.map_or(0.0, |_| 0.25),
            varies: context.recipe.uses(Part::Augmentation),
            labels: by_label.iter().enumerate().flat_map(often).collect(),
            by_label,
        }
    }

    /// The sample that `draw` makes from a seed, varied. The same seed gives the same one.
    pub fn sample(&self, seed: u64, draw: impl FnOnce(&Self, &mut Rng) -> Sample) -> Sample {
        let rng = &mut Rng::seed_from_u64(seed);
        let mut sample = draw(self, rng);
        if self.varies && rng.random_bool(VARIED) {
            sample.excerpt.vary(self.body.skeleton.rigid, rng);
            sample.excerpt.jitter(self.body.skeleton.rigid, rng);
        }
        if self.varies && rng.random_bool(THINNED) {
            let step = rng.random_range(1..=ticks(SLOWEST.recip(), self.set.rate));
            sample.excerpt.thin(step, rng.random_range(0..step));
        }
        sample.windows.sort_unstable();
        sample.windows.dedup();
        sample
    }

    /// The poses in a second.
    pub fn second(&self) -> f32 {
        self.set.rate as f32
    }

    /// Any instance.
    pub fn instance(&self, rng: &mut Rng) -> &'a Instance {
        &self.set.instances[self.any_index(rng)]
    }

    fn any_index(&self, rng: &mut Rng) -> usize {
        let label = *pick(rng, &self.labels);
        *pick(rng, &self.by_label[label])
    }

    /// The windows that end between two places of a sequence, at another tempo.
    fn replay(
        &self,
        sequence: &Sequence,
        (from, to): (f32, f32),
        provenance: Provenance,
        rng: &mut Rng,
    ) -> Sample {
        let pace = if self.varies { normal(rng, TEMPO).exp() } else { 1.0 };
        let first = from - pace * (self.history as f32 + rng.random::<f32>());
        let count = self.history + ((to - from) / pace) as usize + 2;
        let place = |at: f32| first + at * pace;
        let labelled = |at: usize| match sequence.target(place(at as f32)) {
            Target::Nothing | Target::Unmarked => Some((at, None)),
            Target::Label(label) => Some((at, Some(label))),
            Target::Unknown | Target::Either => None,
        };
        let choices = (self.history..count).filter_map(labelled).collect_vec();
        Sample {
            windows: (0..WINDOWS.min(choices.len())).map(|_| *pick(rng, &choices)).collect(),
            excerpt: Excerpt::of(sequence, count, place),
            fold: sequence.folds[to.clamp(0.0, sequence.last()) as usize],
            provenance,
        }
    }

    pub fn of_background(&self, moments: &Moments<'_>, rng: &mut Rng) -> Sample {
        let (&(sequence, at), reach) = (pick(rng, &moments.places), moments.reach * self.second());
        self.replay(
            &moments.sequences[sequence as usize],
            (at as f32 - reach, at as f32 + reach),
            moments.provenance,
            rng,
        )
    }

    pub fn of_take(&self, rng: &mut Rng) -> Sample {
        let (index, second) = (self.any_index(rng), self.second());
        let take = &self.set.instances[index];
        let (from, to) = (take.start, take.end + AFTER * second);
        let length = (to - from).min(2.0 * second);
        let place = (rng.random::<f32>() * (1.0 + 2.0 * self.edges) - self.edges).clamp(0.0, 1.0);
        let from = from + place * (to - from - length);
        let sequence = &self.set.sequences[take.sequence];
        let mut sample = Sample {
            fold: take.fold,
            ..self.replay(sequence, (from, from + length), Provenance::Take(index), rng)
        };

        // A take that was cut out has nothing before it. Live, something else comes first.
        let entry = self.history as f32 - from;
        if entry > 0.0 && rng.random() {
            let other = self.instance(rng);
            let (place, ramp) = (other.pose(rng), rng.random_range(0.3..1.0) * second);
            sample
                .excerpt
                .blend(&self.still(other, place, sample.excerpt.len()), |at| ease((entry - at) / ramp));
        }
        sample
    }

    /// One pose of a take, held.
    pub fn still(&self, take: &Instance, place: f32, count: usize) -> Excerpt {
        Excerpt::of(&self.set.sequences[take.sequence], count, |_| place)
    }
}

impl Instance {
    /// Any place in it.
    pub(super) fn moment(&self, rng: &mut Rng) -> f32 {
        self.start + rng.random::<f32>() * (self.end - self.start)
    }

    /// Its start, which is mostly a pose of rest, or as often any place in it.
    pub(super) fn pose(&self, rng: &mut Rng) -> f32 {
        if rng.random() { self.start } else { self.moment(rng) }
    }
}
