//! Sliding windows, in single precision.

use gramline::geometry::spd::{Bank, Divergence, Gram, Hankel, Metric, TOLERANCE, Window};
use nalgebra::DMatrix;

use super::oracle::{self, assert_near, series};

struct Bench {
    hankel: Hankel,
    means: Vec<Gram>,
    bank: Bank,
    window: Window,
    found: Vec<Divergence>,
}

impl Bench {
    fn new(metric: Metric, hankel: Hankel, classes: u64, samples: usize) -> Self {
        let gram = |seed| hankel.gram(&series(seed, hankel.width, samples + 2)).unwrap();
        let mean = |class| metric.mean(&[&gram(class), &gram(class + 100)], TOLERANCE).unwrap();
        let means: Vec<_> = (0..classes).map(mean).collect();
        let bank = Bank::new(metric, hankel, &means).unwrap();
        let found = vec![Divergence::default(); means.len()];
        Self { hankel, window: Window::new(&bank, samples), means, bank, found }
    }

    fn score(&mut self) -> f64 {
        self.window.score(&self.bank, &mut self.found).unwrap()
    }

    /// Scores the window, which should hold just this series.
    #[track_caller]
    fn assert_holds(&mut self, metric: Metric, series: &[f64]) {
        let gram = self.hankel.gram(series).unwrap();
        assert_near(self.score(), metric.size_of(&gram), 1e-3, metric);
        for (found, mean) in self.found.iter().zip(&self.means) {
            let of = if found.bound { Metric::Lerm } else { metric };
            assert_near(found.value, of.divergence(&gram, mean).unwrap(), 1e-3, (metric, self.hankel));
        }
        assert!(!self.found.iter().min_by(|a, b| a.value.total_cmp(&b.value)).unwrap().bound);
    }
}

fn single(series: &[f64]) -> Vec<f32> {
    series.iter().map(|&x| x as f32).collect()
}

#[test]
fn a_window_is_the_clip_of_its_samples_as_it_fills_slides_and_skips() {
    // Sizes on and off the vector width, more columns than rows, and more classes than lanes.
    let shapes = [
        (1, 3, 1e-2, 2, 12),
        (4, 4, 1e-4, 3, 9),
        (7, 5, 1e-5, 2, 22),
        (3, 3, 1e-2, 17, 8),
        (5, 2, 10.0, 2, 2),
    ];
    for (width, rows, sigma, classes, samples) in shapes {
        for metric in Metric::ALL {
            let mut bench = Bench::new(metric, Hankel { width, rows, sigma }, classes, samples);
            let stream = series(50, width, 90);
            for (sample, count) in single(&stream).chunks(width).zip(1_usize..) {
                bench.window.push(sample);
                if (rows..rows + 3).contains(&count) || [13, 14, 25, 26, 27, 31, 89, 90].contains(&count) {
                    bench.assert_holds(metric, &stream[count.saturating_sub(samples) * width..count * width]);
                }
            }
            bench.window.clear();
            single(&stream[..rows * width]).chunks(width).for_each(|sample| bench.window.push(sample));
            bench.assert_holds(metric, &stream[..rows * width]);
        }
    }
}

#[test]
fn a_window_is_the_dense_formula() {
    let hankel = Hankel { width: 6, rows: 5, sigma: 0.01 };
    let stream = series(50, 6, 40);
    for metric in Metric::ALL {
        let mut bench = Bench::new(metric, hankel, 1, 15);
        single(&stream).chunks(6).for_each(|sample| bench.window.push(sample));
        bench.score();
        let (x, mean) = (oracle::gram(hankel, &stream[25 * 6..]), bench.means[0].to_dense() * hankel.sigma);
        assert_near(bench.found[0].value, oracle::divergence(metric, &x, &mean), 1e-3, metric);
    }
}

#[test]
fn a_thinned_window_is_the_dense_formula_on_every_third_column() {
    let (hankel, stream) = (Hankel { width: 2, rows: 3, sigma: 0.01 }, series(50, 2, 60));
    for metric in Metric::ALL {
        let mut bench = Bench::new(metric, hankel, 1, 15);
        bench.window = Window::thinned(&bench.bank, 15, 3);
        let mean = bench.means[0].to_dense() * hankel.sigma;
        for (sample, count) in single(&stream).chunks(2).zip(1_usize..) {
            bench.window.push(sample);
            if count >= 3 && count % 7 < 4 {
                bench.score();
                // With a step of the block rows, the columns lie end to end.
                let held = &stream[(count / 3).saturating_sub(5) * 6..count / 3 * 6];
                let columns = DMatrix::from_column_slice(6, held.len() / 6, held);
                let product = &columns * columns.transpose();
                let x = &product / product.norm() + DMatrix::identity(6, 6) * hankel.sigma;
                assert_near(
                    bench.found[0].value,
                    oracle::divergence(metric, &x, &mean),
                    1e-3,
                    (metric, count),
                );
            }
        }
    }
}

/// The window has four columns and is scored at every fourth, so every column is computed.
fn slide_a_million_frames(metric: Metric) {
    let hankel = Hankel { width: 2, rows: 2, sigma: 0.01 };
    let mut bench = Bench::new(metric, hankel, 2, 5);
    let mut stream = series(50, 2, 1_000_000);
    // Subtracting old columns would leave the rounding errors of these behind.
    stream[..1_000_000].iter_mut().for_each(|x| *x *= 65536.0);
    for (sample, count) in single(&stream).chunks(2).zip(1_usize..) {
        bench.window.push(sample);
        if count % 4 == 0 {
            bench.score();
        }
    }
    let last = &stream[stream.len() - 10..];
    bench.assert_holds(metric, last);
    let mut fresh = Bench::new(metric, hankel, 2, 5);
    single(last).chunks(2).for_each(|sample| fresh.window.push(sample));
    fresh.score();
    for (slid, fresh) in bench.found.iter().zip(&fresh.found) {
        assert_near(slid.value, fresh.value, 1e-5, metric);
    }
}

#[test]
fn a_window_that_slid_a_million_frames_is_a_fresh_one() {
    slide_a_million_frames(Metric::Jbld);
}

#[test]
#[ignore = "a quarter of a million eigenproblems for each metric"]
fn so_it_is_under_the_other_metrics() {
    for metric in [Metric::Airm, Metric::Lerm, Metric::Kldm] {
        slide_a_million_frames(metric);
    }
}

#[test]
fn an_empty_or_motionless_window_is_the_identity() {
    for metric in Metric::ALL {
        let mut bench = Bench::new(metric, Hankel { width: 3, rows: 3, sigma: 0.01 }, 3, 8);
        bench.assert_holds(metric, &[]);
        single(&series(50, 3, 20)).chunks(3).for_each(|sample| bench.window.push(sample));
        bench.score();
        for tiny in [0.0, 1e-22] {
            (0..8).for_each(|_| bench.window.push(&[tiny; 3]));
            bench.assert_holds(metric, &[]);
        }
    }
}

#[test]
fn pushing_and_scoring_allocate_nothing() {
    let hankel = Hankel { width: 57, rows: 3, sigma: 0.01 };
    let stream = single(&series(50, 57, 100));
    for metric in Metric::ALL {
        let mut bench = Bench::new(metric, hankel, 3, 39);
        let mut play = || {
            bench.window.clear();
            for sample in stream.chunks(57) {
                bench.window.push(sample);
                bench.score();
            }
        };
        // faer makes its buffers once for each thread.
        play();
        assert_eq!(allocation_counter::measure(play).count_total, 0, "{metric:?}");
    }
}
