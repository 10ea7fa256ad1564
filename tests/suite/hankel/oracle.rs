//! The literal n × n formulas, and series to try them on.

use gramline::geometry::spd::{Hankel, Metric};
use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

pub type Matrix = DMatrix<f64>;

/// Noisy waves, of numbers that `f32` holds exactly.
pub fn series(seed: u64, width: usize, samples: usize) -> Vec<f64> {
    let mut random = Pcg32::seed_from_u64(seed);
    let pace = random.random_range(0.2..0.9);
    let waves: Vec<(f64, f64)> =
        (0..width).map(|_| (random.random_range(0.1..1.0), random.random_range(0.0..6.0))).collect();
    let number = |i: usize| {
        let (height, phase) = waves[i % width];
        f64::from(
            (height * (pace * (i / width) as f64 + phase).sin() + random.random_range(-0.2..0.2)) as f32,
        )
    };
    (0..width * samples).map(number).collect()
}

/// H Hᵀ / ‖H Hᵀ‖_F + σI.
pub fn gram(hankel: Hankel, series: &[f64]) -> Matrix {
    let (size, columns) = (hankel.size(), series.len() / hankel.width + 1 - hankel.rows);
    let h = Matrix::from_fn(size, columns, |i, j| series[j * hankel.width + i]);
    let outer = &h * h.transpose();
    &outer / outer.norm() + Matrix::identity(size, size) * hankel.sigma
}

fn map(matrix: &Matrix, f: fn(f64) -> f64) -> Matrix {
    let mut eigen = matrix.clone().symmetric_eigen();
    eigen.eigenvalues.apply(|w| *w = f(*w));
    eigen.recompose()
}

fn inverse(matrix: &Matrix) -> Matrix {
    matrix.clone().cholesky().unwrap().inverse()
}

/// f(M^-½ X M^-½).
fn whitened(m: &Matrix, x: &Matrix, f: fn(f64) -> f64) -> Matrix {
    let white = map(m, |w| w.sqrt().recip());
    map(&(&white * x * &white), f)
}

/// M^½ X M^½.
fn coloured(m: &Matrix, x: &Matrix) -> Matrix {
    let root = map(m, f64::sqrt);
    &root * x * &root
}

pub fn divergence(metric: Metric, x: &Matrix, y: &Matrix) -> f64 {
    let log_det = |matrix: &Matrix| matrix.clone().cholesky().unwrap().ln_determinant();
    match metric {
        Metric::Jbld => log_det(&((x + y) / 2.0)) - 0.5 * (log_det(x) + log_det(y)),
        Metric::Airm => whitened(x, y, f64::ln).norm_squared(),
        Metric::Lerm => (map(x, f64::ln) - map(y, f64::ln)).norm_squared(),
        Metric::Kldm => 0.5 * (inverse(x) * y + inverse(y) * x).trace() - x.nrows() as f64,
    }
}

pub fn mean(metric: Metric, points: &[Matrix]) -> Matrix {
    let average = |f: &dyn Fn(&Matrix) -> Matrix| points.iter().map(f).sum::<Matrix>() / points.len() as f64;
    let log_mean = map(&average(&|x| map(x, f64::ln)), f64::exp);
    let iterate = |step: &dyn Fn(&Matrix) -> Matrix| {
        let mut m = log_mean.clone();
        for _ in 0..5000 {
            let next = step(&m);
            if (&next - &m).norm() < 1e-10 * m.norm() {
                return next;
            }
            m = next;
        }
        panic!("the dense {metric:?} mean did not converge");
    };
    match metric {
        Metric::Jbld => iterate(&|m| inverse(&average(&|x| inverse(&((m + x) / 2.0))))),
        Metric::Airm => {
            iterate(&|m| coloured(m, &map(&(average(&|x| whitened(m, x, f64::ln)) * 0.3), f64::exp)))
        }
        Metric::Lerm => log_mean,
        Metric::Kldm => {
            let arithmetic = average(&Matrix::clone);
            coloured(&arithmetic, &whitened(&arithmetic, &inverse(&average(&inverse)), f64::sqrt))
        }
    }
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, within: f64, what: impl std::fmt::Debug) {
    assert!((found - expected).abs() <= within * expected.abs(), "{what:?}: {found}, not {expected}");
}

#[track_caller]
pub fn assert_same_matrix(found: &Matrix, expected: &Matrix, what: impl std::fmt::Debug) {
    let error = (found - expected).norm() / expected.norm();
    assert!(error < 1e-6, "{what:?}: off by {error:e}");
}
