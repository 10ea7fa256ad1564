//! Random inputs, and the slow literal formulas.

use gramline::geometry::fixed_rank::{Alignment, Metric, Trajectory};
use nalgebra::DMatrix;
use pulp::Arch;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

pub const METRICS: [Metric; 4] = [Metric::Euclidean, Metric::Shape2, Metric::Rotation2, Metric::Shape3];
pub const ALIGNMENTS: [Alignment; 3] =
    [Alignment::Dtw, Alignment::Gak { sigma: 0.3 }, Alignment::Gak { sigma: 4.0 }];
/// Whole points under every metric.
pub const WIDTH: usize = 12;

/// Every set of instructions that this processor can run.
pub fn arches() -> Vec<Arch> {
    #[cfg(target_arch = "x86_64")]
    let narrower = pulp::x86::V3::try_new().map(Arch::V3);
    #[cfg(not(target_arch = "x86_64"))]
    let narrower = None;
    [Arch::Scalar, Arch::new()].into_iter().chain(narrower).collect()
}

pub struct Dice(Pcg64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Pcg64::seed_from_u64(seed))
    }

    /// Numbers from -1 to 1.
    pub fn frame(&mut self, width: usize) -> Vec<f32> {
        (0..width).map(|_| self.0.random_range(-1.0..1.0)).collect()
    }

    pub fn trajectory(&mut self, frames: usize) -> Trajectory {
        Trajectory::from_frames(WIDTH, (0..frames).map(|_| self.frame(WIDTH)))
    }

    /// The same shape in another position: turned, and perhaps reflected if the metric allows it.
    pub fn turned(&mut self, metric: Metric, frame: &[f32]) -> Vec<f32> {
        let dims = metric.point_width();
        let mut q = matrix(dims, &self.frame(dims * dims)).qr().q();
        if q.determinant() < 0.0 && matches!(metric, Metric::Euclidean | Metric::Rotation2) {
            q.column_mut(0).neg_mut();
        }
        flat(&(matrix(dims, frame) * q))
    }
}

/// Z, with a row for each point.
pub fn matrix(dims: usize, frame: &[f32]) -> DMatrix<f64> {
    DMatrix::from_row_slice(frame.len() / dims, dims, frame).cast()
}

pub fn flat(points: &DMatrix<f64>) -> Vec<f32> {
    points.transpose().iter().map(|&value| value as f32).collect()
}

/// The squared distance, by singular values.
pub fn local_cost(metric: Metric, a: &[f32], b: &[f32]) -> f64 {
    let (z, y) = (matrix(metric.point_width(), a), matrix(metric.point_width(), b));
    let cross = z.transpose() * &y;
    let values = cross.singular_values();
    let trace = match metric {
        Metric::Euclidean => cross.trace(),
        Metric::Rotation2 => values[0] + values[1] * cross.determinant().signum(),
        Metric::Shape2 | Metric::Shape3 => values.sum(),
    };
    (z.norm_squared() + y.norm_squared() - 2.0 * trace).max(0.0)
}

/// The weight of one pair of frames, as a cost to add up.
fn pair_cost(alignment: Alignment, squared: f64) -> f64 {
    match alignment {
        Alignment::Dtw => squared,
        Alignment::Gak { sigma } => squared / sigma.powi(2) + (2.0 - (-squared / sigma.powi(2)).exp()).ln(),
    }
}

/// The cost of every alignment there is, one by one.
pub fn every_alignment(metric: Metric, alignment: Alignment, a: &Trajectory, b: &Trajectory) -> Vec<f64> {
    let costs = DMatrix::from_fn(a.len(), b.len(), |i, j| {
        pair_cost(alignment, local_cost(metric, a.frame(i), b.frame(j)))
    });
    let (mut open, mut done) = (vec![(0, 0, 0.0)], Vec::new());
    while let Some((i, j, before)) = open.pop() {
        let Some(cost) = costs.get((i, j)).map(|cost| before + cost) else { continue };
        if (i + 1, j + 1) == costs.shape() {
            done.push(cost);
        }
        open.extend([(i + 1, j, cost), (i, j + 1, cost), (i + 1, j + 1, cost)]);
    }
    done
}

/// Several alternatives' costs as one: the least for DTW, and -log Σ exp(-cost) for GAK.
pub fn combine(alignment: Alignment, costs: &[f64]) -> f64 {
    let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
    match alignment {
        Alignment::Dtw => least,
        Alignment::Gak { .. } => least - costs.iter().map(|cost| (least - cost).exp()).sum::<f64>().ln(),
    }
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs().max(1.0), "{found} is not {expected}");
}
