//! What is measured of the latest figures. Training and live streams share this code.

use serde::{Deserialize, Serialize};

use super::gram::{COMPONENTS, Components, Sliding, View};
use super::linear::Linear;
use super::past::Past;
use super::segments::{POSTURE, STATE, Segments, State, state};
use crate::geometry::fixed_rank::{Alignment, Matcher};

/// Seconds over which activity is averaged.
const ACTIVITY_MEMORY: f32 = 0.25;

/// How many poses at this rate make about so many seconds; at least one.
pub(crate) fn ticks(seconds: f64, rate: f64) -> usize {
    ((seconds * rate).round() as usize).max(1)
}

/// The poses over which a velocity is taken.
pub(crate) fn stride(rate: f64) -> usize {
    ticks(0.13, rate)
}

/// The measurements of a live window: Hankel Gram matrices, and likenesses to trajectory segments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Features {
    pub views: Vec<View>,
    pub segments: Segments,
}

impl Features {
    /// How many numbers the Gram matrices give. The likenesses follow them.
    pub fn of_grams(&self) -> usize {
        self.views.iter().map(View::features).sum()
    }

    pub fn len(&self) -> usize {
        self.of_grams() + self.segments.len()
    }

    /// How many poses back they look.
    pub fn reach(&self) -> usize {
        self.views.iter().map(View::reach).max().unwrap_or(0)
    }

    pub fn is_sound(&self) -> bool {
        self.views.len() <= 16
            && self.views.iter().all(|view| view.is_sound(true))
            && self.segments.is_sound()
    }
}

/// One person's sliding windows.
pub(crate) struct Gauge {
    stride: usize,
    fading: f32,
    past: Past<Components>,
    grams: Vec<Sliding>,
    matcher: Matcher,
    state: State,
    activity: f32,
}

impl Gauge {
    pub fn new(features: &Features, rate: f64) -> Self {
        let depth = features.views.iter().map(View::depth).max().unwrap_or(0);
        Self {
            stride: stride(rate),
            fading: (1.0 / (ACTIVITY_MEMORY * rate as f32)).min(1.0),
            past: Past::new(depth.max(3 * stride(rate))),
            grams: features.views.iter().map(Sliding::new).collect(),
            matcher: Matcher::new(features.segments.templates(), Alignment::Dtw),
            state: [0.0; STATE],
            activity: 0.0,
        }
    }

    pub fn clear(&mut self) {
        self.past.clear();
        self.grams.iter_mut().for_each(Sliding::clear);
        self.matcher.clear();
        self.activity = 0.0;
    }

    pub fn push(&mut self, features: &Features, components: &Components) {
        self.past.push(*components);
        let past = self.past.recent();
        features.views.iter().zip(&mut self.grams).for_each(|(view, gram)| gram.push(view, &past));
        self.state = state(components, past.ago(self.stride));
        self.matcher.push(features.segments.templates(), &self.state);

        // Successive changes agree when a body moves. Jitter makes them disagree, and so cancels.
        let [now, a, b, c] = [0, 1, 2, 3].map(|steps| past.ago(steps * self.stride));
        let agreement: f32 = (0..POSTURE).map(|i| (now[i] - b[i]) * (a[i] - c[i])).sum();
        self.activity += (agreement - self.activity) * self.fading;
    }

    pub fn state(&self) -> State {
        self.state
    }

    /// How far the body has lately moved in a quarter of a second, leaving out jitter.
    pub fn activity(&self) -> f32 {
        self.activity.max(0.0).sqrt()
    }

    /// Writes all the features.
    pub fn measure(&mut self, features: &Features, mut out: &mut [f32]) {
        for (view, gram) in features.views.iter().zip(&mut self.grams) {
            let (own, rest) = out.split_at_mut(view.features());
            gram.logarithm(view, own);
            out = rest;
        }
        let segments = &features.segments;
        for (segment, out) in out.iter_mut().enumerate() {
            *out = segments.likeness(segment, self.matcher.latest(segments.templates(), segment).cost);
        }
    }
}

/// A figure's components.
pub(crate) fn project(lens: &Linear, figure: &[f32]) -> Components {
    let mut components = [0.0; COMPONENTS];
    lens.apply(figure, &mut components);
    components
}
