//! What the live scorer is taught: varied excerpts of the takes and the background, and made-up negatives.

use itertools::Itertools;
use nalgebra::{Matrix3, Rotation3};
use rand::{RngExt, SeedableRng};

use super::body::Body;
use super::excerpt::{Excerpt, Rng, ease, normal, pick};
use super::material::{Material, Shot, Want};
use crate::skeleton::Point;

/// How many windows of one excerpt are learned from.
pub(super) const WINDOWS: usize = 5;

/// An excerpt, and the windows of it that are learned from.
pub(super) struct Lesson {
    pub excerpt: Excerpt,
    /// The figure at which each ends, rising, and its label.
    pub windows: Vec<(usize, Option<usize>)>,
    pub fold: usize,
    /// The take that it shows, unless it is background or made up.
    pub take: Option<usize>,
    pub made_up: bool,
}

/// Draws lessons. Lesson `n` is the same every time.
pub(super) struct Teacher<'a> {
    material: &'a Material,
    body: &'a Body,
    /// The figures that a window needs before it.
    history: usize,
    by_label: Vec<Vec<&'a Shot>>,
    /// Labels, each about as often as the root of its share of the takes.
    labels: Vec<usize>,
    /// A reel and a place for each moment of background, the livelier ones more than once.
    background: Vec<(u32, u32)>,
}

impl<'a> Teacher<'a> {
    pub fn new(material: &'a Material, body: &'a Body, history: usize) -> Self {
        let mut by_label = vec![Vec::new(); material.durations.len()];
        material.shots.iter().for_each(|shot| by_label[shot.label].push(shot));
        let often = |(label, shots): (usize, &Vec<&Shot>)| {
            std::iter::repeat_n(label, (4.0 * (shots.len() as f32).sqrt()) as usize)
        };
        let labels = by_label.iter().enumerate().flat_map(often).collect();

        let mut background = Vec::new();
        let lively = 3.0f32;
        for (index, reel) in material.reels.iter().enumerate() {
            for at in reel.wants.iter().positions(|&want| want == Want::Nothing) {
                let before = reel.figures.frame(at.saturating_sub(history / 4));
                let moved = reel
                    .figures
                    .frame(at)
                    .iter()
                    .zip(before)
                    .rev()
                    .skip(3)
                    .map(|(a, b)| (a - b).abs())
                    .fold(0.0, f32::max);
                background.extend(std::iter::repeat_n(
                    (index as u32, at as u32),
                    1 + (lively * (2.0 * moved).min(1.0)) as usize,
                ));
            }
        }
        Self { material, body, history, by_label, labels, background }
    }

    pub fn lesson(&self, number: usize) -> Lesson {
        let rng = &mut Rng::seed_from_u64(number as u64 + 1_000_003 * 0.0f32 as u64);
        let kind: f32 = rng.random();
        let scarce = (self.background.len() as f32 / 3000.0).min(1.0);
        let (background, made_up) = (0.3f32 * scarce, 0.3f32);
        let mut lesson = if kind < background {
            self.of_background(rng)
        } else if kind < background + made_up {
            self.made_up(rng)
        } else {
            self.of_take(rng)
        };
        if rng.random::<f32>() < 0.8f32 {
            lesson.excerpt.vary(self.body.build.rigid, rng);
        }
        lesson.windows.sort_unstable();
        lesson.windows.dedup();
        lesson
    }

    fn second(&self) -> f32 {
        self.material.rate as f32
    }

    fn shot(&self, rng: &mut Rng) -> &'a Shot {
        let label = *pick(rng, &self.labels);
        pick::<&Shot>(rng, &self.by_label[label])
    }

    /// The windows that end between two places of a reel, at another tempo.
    fn replay(&self, reel: usize, from: f32, to: f32, rng: &mut Rng) -> Lesson {
        let reel = &self.material.reels[reel];
        let pace = normal(rng, 0.2f32).exp();
        let first = from - pace * (self.history as f32 + rng.random::<f32>());
        let count = self.history + ((to - from) / pace) as usize + 2;
        let place = |at: f32| first + at * pace;
        let wanted = |at: usize| match reel.want(place(at as f32)) {
            Want::Nothing => Some((at, None)),
            Want::Label(label) => Some((at, Some(label))),
            Want::Unknown | Want::Either => None,
        };
        let choices = (self.history..count).filter_map(wanted).collect_vec();
        Lesson {
            excerpt: Excerpt::of(reel, count, place),
            windows: (0..WINDOWS.min(choices.len())).map(|_| *pick(rng, &choices)).collect(),
            fold: reel.folds[to.clamp(0.0, reel.last()) as usize],
            take: None,
            made_up: false,
        }
    }

    fn of_background(&self, rng: &mut Rng) -> Lesson {
        let &(reel, at) = pick(rng, &self.background);
        self.replay(reel as usize, at as f32 - 0.6 * self.second(), at as f32 + 0.6 * self.second(), rng)
    }

    fn of_take(&self, rng: &mut Rng) -> Lesson {
        let (shot, second) = (self.shot(rng), self.second());
        let (from, to) = (shot.start + 0.0f32 * second, shot.end + 0.3f32 * second);
        let length = (to - from).min(2.0 * second);
        let from = from + rng.random::<f32>() * (to - from - length);
        let mut lesson = Lesson {
            fold: shot.fold,
            take: Some(shot.take),
            ..self.replay(shot.reel, from, from + length, rng)
        };

        // A take that was cut out has nothing before it. Live, something else comes first.
        let entry = self.history as f32 - from;
        if entry > 0.0 && rng.random::<f32>() < 0.5f32 {
            let other = self.shot(rng);
            let place = if rng.random() { other.start } else { self.moment(other, rng) };
            let ramp = rng.random_range(0.3..1.0) * second;
            lesson
                .excerpt
                .blend(&self.still(other, place, lesson.excerpt.len()), |at| ease((entry - at) / ramp));
        }
        lesson
    }

    fn moment(&self, shot: &Shot, rng: &mut Rng) -> f32 {
        shot.start + rng.random::<f32>() * (shot.end - shot.start)
    }

    fn still(&self, shot: &Shot, place: f32, count: usize) -> Excerpt {
        Excerpt::of(&self.material.reels[shot.reel], count, |_| place)
    }

    /// Where up to two seconds of a take end, and how many figures they are.
    fn stretch(&self, shot: &Shot, rng: &mut Rng) -> (f32, f32) {
        let length = (shot.end - shot.start).min(2.0 * self.second());
        (shot.end - rng.random::<f32>() * (shot.end - shot.start - length), length.max(1.0))
    }

    /// Something that is made of the takes, and is none of them. It may happen to be like one.
    fn made_up(&self, rng: &mut Rng) -> Lesson {
        let (shot, other, second) = (self.shot(rng), self.shot(rng), self.second());
        let (end, length) = self.stretch(shot, rng);
        let (other_end, other_length) = self.stretch(other, rng);
        let count = self.history + (1.1 * second) as usize + 1;
        let last = (count - 1) as f32;
        let reel = &self.material.reels[shot.reel];
        let mut excerpt = Excerpt::of(reel, count, |at| end - (last - at));
        let mut tail = 0.55 * length;
        let kinds = String::from("1234567").into_bytes();
        let arms = &self.body.arms;
        match pick(rng, &kinds) {
            // Frozen at one moment.
            b'1' => excerpt = self.still(shot, self.moment(shot, rng), count),
            // Backwards.
            b'2' => excerpt = Excerpt::of(reel, count, |at| end - (at - (last - length)).max(0.0)),
            // One arm does something else.
            b'3' if !arms.is_empty() => {
                let place = |at: f32| other_end - (last - at) * other_length / length;
                excerpt.borrow_arm(
                    &Excerpt::of(&self.material.reels[other.reel], count, place),
                    pick(rng, arms),
                );
            }
            // Only hinted at.
            b'4' => {
                let lost = rng.random_range(0.65..1.0);
                excerpt.blend(&self.still(shot, end - length, count), |_| lost);
            }
            // The arms point elsewhere.
            b'6' if !arms.is_empty() => {
                let spatial = self.body.build.rigid;
                let axis =
                    Point::from_fn(|axis, _| if spatial || axis == 2 { normal(rng, 1.0) } else { 0.0 });
                let turn = Rotation3::new(
                    axis.try_normalize(0.0).unwrap_or_default() * rng.random_range(0.7f32..1.6),
                )
                .into_inner();
                let mirror = Matrix3::from_diagonal(&Point::new(-1.0, 1.0, 1.0));
                arms.iter()
                    .zip([turn, mirror * turn * mirror])
                    .for_each(|(arm, turn)| excerpt.turn_arm(arm, turn));
            }
            // Over: the body has stopped, or gone to another pose.
            b'7' => {
                let stop = last - rng.random_range(0.8..1.3) * second;
                excerpt = Excerpt::of(reel, count, |at| end - (stop - at).max(0.0));
                let place = if rng.random() { other.start } else { self.moment(other, rng) };
                let (ramp, far) = (rng.random_range(0.4..0.9) * second, f32::from(rng.random_bool(0.7)));
                excerpt.blend(&self.still(other, place, count), |at| far * ease((at - stop) / ramp));
                tail = last - stop - 0.4f32 * second;
            }
            // Back to the start, by the shortest way.
            b'8' => {
                let (ramp, hold) = (rng.random_range(0.4..1.0) * second, rng.random_range(0.0..1.0) * second);
                let stop = last - ramp - 0.5 * second;
                excerpt = Excerpt::of(reel, count, |at| end - (stop - hold - at).max(0.0));
                excerpt.blend(&self.still(other, other.start, count), |at| ease((at - stop) / ramp));
                tail = last - stop - (0.4f32 * second - hold).max(0.0);
            }
            // From one pose to another.
            _ => {
                let ramp = rng.random_range(0.4..1.2) * second;
                excerpt = self.still(shot, self.moment(shot, rng), count);
                let goal = self.still(other, self.moment(other, rng), count);
                excerpt.blend(&goal, |at| ease((at - (last - ramp - 0.3 * second)) / ramp));
                tail = 0.7 * second;
            }
        }
        let tail = tail.min(1.1 * second);
        let windows =
            (0..WINDOWS).map(|_| ((last - rng.random::<f32>() * tail).ceil() as usize, None)).collect();
        Lesson { excerpt, windows, fold: shot.fold, take: None, made_up: true }
    }
}
