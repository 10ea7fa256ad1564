//! What the live scorer is taught: varied excerpts of the takes and the background, and made-up negatives.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};

use super::body::Body;
use super::excerpt::{Excerpt, Rng, ease, normal, pick};
use super::material::{Material, Shot, Want};

/// How many windows of one excerpt are learned from.
pub(super) const WINDOWS: usize = 5;
/// The shares of the lessons that are background, where there are `AMPLE` figures of it, and that are made up.
const BACKGROUND: f32 = 0.4;
const AMPLE: f32 = 3000.0;
const MADE_UP: f32 = 0.22;
/// Where there is less, this share of its lessons is made up too.
const INSTEAD: f32 = 0.25;
/// Lively background is drawn up to so many times more than calm.
const LIVELY: f32 = 3.0;
/// The share of the lessons whose view and size are varied.
const VARIED: f32 = 0.8;
/// The standard deviation of the logarithm of the tempo.
const TEMPO: f32 = 0.2;
/// Seconds after a take that are learned with it.
const AFTER: f32 = 0.8;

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
    pub material: &'a Material,
    pub body: &'a Body,
    /// The figures that a window needs before it.
    pub history: usize,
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
                    1 + (LIVELY * (2.0 * moved).min(1.0)) as usize,
                ));
            }
        }
        Self { material, body, history, by_label, labels, background }
    }

    pub fn lesson(&self, number: usize) -> Lesson {
        let rng = &mut Rng::seed_from_u64(number as u64);
        let kind: f32 = rng.random();
        let scarce = (self.background.len() as f32 / AMPLE).min(1.0);
        let (background, made_up) = (BACKGROUND * scarce, MADE_UP + INSTEAD * BACKGROUND * (1.0 - scarce));
        let mut lesson = if kind < background {
            self.of_background(rng)
        } else if kind < background + made_up {
            self.made_up(rng)
        } else {
            self.of_take(rng)
        };
        if rng.random::<f32>() < VARIED {
            lesson.excerpt.vary(self.body.build.rigid, rng);
        }
        lesson.windows.sort_unstable();
        lesson.windows.dedup();
        lesson
    }

    /// The figures in a second.
    pub fn second(&self) -> f32 {
        self.material.rate as f32
    }

    /// Any take.
    pub fn shot(&self, rng: &mut Rng) -> &'a Shot {
        let label = *pick(rng, &self.labels);
        pick::<&Shot>(rng, &self.by_label[label])
    }

    /// The windows that end between two places of a reel, at another tempo.
    fn replay(&self, reel: usize, from: f32, to: f32, rng: &mut Rng) -> Lesson {
        let reel = &self.material.reels[reel];
        let pace = normal(rng, TEMPO).exp();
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
        let (from, to) = (shot.start, shot.end + AFTER * second);
        let length = (to - from).min(2.0 * second);
        let from = from + rng.random::<f32>() * (to - from - length);
        let mut lesson = Lesson {
            fold: shot.fold,
            take: Some(shot.take),
            ..self.replay(shot.reel, from, from + length, rng)
        };

        // A take that was cut out has nothing before it. Live, something else comes first.
        let entry = self.history as f32 - from;
        if entry > 0.0 && rng.random() {
            let other = self.shot(rng);
            let place = other.pose(rng);
            let ramp = rng.random_range(0.3..1.0) * second;
            lesson
                .excerpt
                .blend(&self.still(other, place, lesson.excerpt.len()), |at| ease((entry - at) / ramp));
        }
        lesson
    }

    /// One figure of a take, held.
    pub fn still(&self, shot: &Shot, place: f32, count: usize) -> Excerpt {
        Excerpt::of(&self.material.reels[shot.reel], count, |_| place)
    }
}

impl Shot {
    /// Any place in it.
    pub fn moment(&self, rng: &mut Rng) -> f32 {
        self.start + rng.random::<f32>() * (self.end - self.start)
    }

    /// Its start, which is mostly a pose of rest, or as often any place in it.
    pub fn pose(&self, rng: &mut Rng) -> f32 {
        if rng.random() { self.start } else { self.moment(rng) }
    }
}
