//! Blended cubic splines (Gousenbourger, Massart and Absil 2018), whole and live.
//!
//! In the tangent space of each data point dᵢ, the natural smoothing spline minimises
//! ∫‖γ″‖² + λ Σ‖γ(tⱼ) − Log(dⱼ)‖². Between two points, both their splines are mapped back and blended.
//! A spline's value is a weighted sum of the data, and the weights die off so fast that only
//! neighbours count: time is linear in the length.

use super::{Metric, Trajectory};

/// How many neighbours on each side have a weight above about 1e-4.
///
/// Weights fall by exp(−λ^¼/√2) a point, and for a large λ by the 0.27 of an interpolating spline.
fn reach(lambda: f64) -> usize {
    ((13.0 / lambda.powf(0.25)).ceil() as usize).max(8)
}

/// A smooth curve near some frames. A large λ nears the data, and a small one a geodesic.
#[derive(Clone, Copy, Debug)]
pub struct Spline<'a> {
    metric: Metric,
    lambda: f64,
    times: &'a [f64],
    data: &'a Trajectory,
}

impl<'a> Spline<'a> {
    /// The curve for frames at strictly rising times, counted in frames. A missing frame is a skipped time.
    ///
    /// Panics unless there is a frame, each has a time, and λ is positive.
    pub fn new(metric: Metric, lambda: f64, times: &'a [f64], data: &'a Trajectory) -> Self {
        assert!(!data.is_empty() && times.len() == data.len(), "each frame needs a time");
        assert!(lambda > 0.0, "λ is {lambda}, not positive");
        Self { metric, lambda, times, data }
    }

    /// The curve at time `t`. Outside the data's times it stays at its end.
    pub fn at(&self, t: f64) -> Vec<f32> {
        let t = t.clamp(self.times[0], self.times[self.times.len() - 1]);
        let before = self.times.partition_point(|&time| time <= t) - 1;
        let from = self.seen_from(before, t);
        if t == self.times[before] {
            return from;
        }
        let u = (t - self.times[before]) / (self.times[before + 1] - self.times[before]);
        self.metric.geodesic(&from, &self.seen_from(before + 1, t), u * u * (3.0 - 2.0 * u))
    }

    /// The spline of one data point's tangent space, at time `t`, mapped back.
    fn seen_from(&self, anchor: usize, t: f64) -> Vec<f32> {
        let reach = reach(self.lambda).min(self.times.len());
        let near = anchor.saturating_sub(reach)..(anchor + reach + 1).min(self.times.len());
        let mut point = vec![0.0; self.data.width()];
        for (index, weight) in near.clone().zip(weights(&self.times[near], self.lambda, t)) {
            self.metric.add_turned(self.data.frame(anchor), self.data.frame(index), weight, &mut point);
        }
        point
    }
}

/// The spline of a stream of evenly spaced frames, a few frames late. It allocates only in `new`.
#[derive(Clone, Debug)]
pub struct Smoother {
    metric: Metric,
    lag: usize,
    /// One for each frame of `recent`.
    weights: Vec<f64>,
    /// The latest frames, oldest first.
    recent: Vec<f32>,
    started: bool,
    point: Vec<f32>,
}

impl Smoother {
    /// The most frames before the fitted one that count, however small λ is.
    const MOST_PAST: usize = 64;

    /// A smoother that looks `lag` frames past the one that it fits.
    pub fn new(metric: Metric, width: usize, lambda: f64, lag: usize) -> Self {
        let past = reach(lambda).min(Self::MOST_PAST);
        let times: Vec<f64> = (0..=past + lag).map(|index| index as f64).collect();
        let (weights, recent) = (weights(&times, lambda, past as f64), vec![0.0; times.len() * width]);
        Self { metric, lag, weights, recent, started: false, point: vec![0.0; width] }
    }

    /// Takes the next frame, and returns the curve `lag` frames before it. The first frame stands in
    /// for those before the stream began. Panics if the frame has another width.
    pub fn push(&mut self, frame: &[f32]) -> &[f32] {
        let (width, newest) = (self.point.len(), self.weights.len() - 1);
        if !std::mem::replace(&mut self.started, true) {
            self.recent.chunks_exact_mut(width).for_each(|slot| slot.copy_from_slice(frame));
        }
        self.recent.copy_within(width.., 0);
        self.recent[newest * width..].copy_from_slice(frame);
        let anchor = &self.recent[(newest - self.lag) * width..][..width];
        self.point.fill(0.0);
        for (other, &weight) in self.recent.chunks_exact(width).zip(&self.weights) {
            self.metric.add_turned(anchor, other, weight, &mut self.point);
        }
        &self.point
    }

    /// Forgets the stream.
    pub fn clear(&mut self) {
        self.started = false;
    }
}

/// The weight of each datum in the natural smoothing spline's value at `t`, which is within `times`.
///
/// In Reinsch's form the second derivatives at the inner knots are γ = (R + QᵀQ/λ)⁻¹Qᵀy, and the
/// values at the knots g = y − Qγ/λ. The value at `t` is aᵀg + bᵀγ, so the weights are
/// a + Q(R + QᵀQ/λ)⁻¹(b − Qᵀa/λ).
fn weights(times: &[f64], lambda: f64, t: f64) -> Vec<f64> {
    let knots = times.len();
    if knots == 1 {
        return vec![1.0];
    }
    let gap = |knot: usize| times[knot + 1] - times[knot];
    let left = times.partition_point(|&time| time <= t).clamp(1, knots - 1) - 1;
    let u = (t - times[left]) / gap(left);
    let (mut a, mut b) = (vec![0.0; knots], vec![0.0; knots]);
    for (knot, share) in [(left, 1.0 - u), (left + 1, u)] {
        a[knot] = share;
        b[knot] = (share.powi(3) - share) * gap(left).powi(2) / 6.0;
    }

    // Column k of Q is a second difference, in rows k to k + 2.
    let q: Vec<[f64; 3]> =
        (0..knots - 2).map(|k| [1.0 / gap(k), -1.0 / gap(k) - 1.0 / gap(k + 1), 1.0 / gap(k + 1)]).collect();
    let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>() / lambda;
    let overlap = |k: usize, shift: usize| q.get(k + shift).map_or(0.0, |next| dot(&q[k][shift..], next));
    let bands = (0..q.len())
        .map(|k| {
            [(gap(k) + gap(k + 1)) / 3.0 + overlap(k, 0), gap(k + 1) / 6.0 + overlap(k, 1), overlap(k, 2)]
        })
        .collect();
    let solution = solve_banded(bands, (0..q.len()).map(|k| b[k + 1] - dot(&q[k], &a[k..])).collect());
    for (k, (column, x)) in q.iter().zip(solution).enumerate() {
        a[k..].iter_mut().zip(column).for_each(|(weight, entry)| *weight += entry * x);
    }
    a
}

/// Solves a positive definite system of five diagonals. `bands[k]` is row k from the diagonal on.
fn solve_banded(mut bands: Vec<[f64; 3]>, mut x: Vec<f64>) -> Vec<f64> {
    let size = x.len();
    for k in 0..size {
        let pivot = bands[k];
        for shift in 1..(size - k).min(3) {
            let factor = pivot[shift] / pivot[0];
            bands[k + shift]
                .iter_mut()
                .zip(&pivot[shift..])
                .for_each(|(entry, above)| *entry -= factor * above);
            x[k + shift] -= factor * x[k];
        }
    }
    for k in (0..size).rev() {
        let known: f64 = bands[k][1..].iter().zip(&x[k + 1..]).map(|(entry, x)| entry * x).sum();
        x[k] = (x[k] - known) / bands[k][0];
    }
    x
}
