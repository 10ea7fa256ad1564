//! Blended cubic splines, whole and live.

use gramline::geometry::fixed_rank::{Metric, Smoother, Spline, Trajectory};
use itertools::{Itertools, iproduct};
use nalgebra::{DMatrix, DVector};

use super::oracle::{Dice, METRICS, WIDTH, assert_near};

fn indices(frames: usize) -> Vec<f64> {
    (0..frames).map(|index| index as f64).collect()
}

/// Frames along a geodesic, each moved by noise and turned at random.
fn noisy_geodesic(metric: Metric, frames: usize, noise: f32, dice: &mut Dice) -> Trajectory {
    let from = dice.frame(WIDTH);
    let to = metric.exp(&from, &dice.frame(WIDTH).iter().map(|step| 0.4 * step).collect_vec());
    let frame = |index: usize| {
        let noise = dice.frame(WIDTH).iter().map(|step| noise * step).collect_vec();
        dice.turned(metric, &metric.exp(&metric.geodesic(&from, &to, index as f64 / frames as f64), &noise))
    };
    Trajectory::from_frames(WIDTH, (0..frames).map(frame))
}

fn worst(gaps: impl Iterator<Item = f64>) -> f64 {
    gaps.fold(0.0, f64::max)
}

#[test]
fn it_nears_the_data_as_lambda_grows() {
    let (data, times) = (Dice::new(1).trajectory(20), indices(20));
    for metric in METRICS {
        let gaps = [0.1, 10.0, 1e3, 1e7].map(|lambda| {
            let spline = Spline::new(metric, lambda, &times, &data);
            worst(times.iter().zip(data.frames()).map(|(&t, frame)| metric.distance(&spline.at(t), frame)))
        });
        assert!(gaps.is_sorted_by(|a, b| a > b) && gaps[3] < 1e-4, "{metric:?}: {gaps:?}");
    }
}

#[test]
fn it_nears_a_geodesic_as_lambda_shrinks() {
    let times = indices(21);
    for metric in METRICS {
        let data = noisy_geodesic(metric, 21, 0.05, &mut Dice::new(2));
        let gaps = [100.0, 1.0, 1e-2, 1e-7].map(|lambda| {
            let spline = Spline::new(metric, lambda, &times, &data);
            let (from, to) = (spline.at(0.0), spline.at(20.0));
            let halves = (0..=40).map(|half| f64::from(half) / 2.0);
            worst(halves.map(|t| metric.distance(&spline.at(t), &metric.geodesic(&from, &to, t / 20.0))))
        });
        assert!(gaps.is_sorted_by(|a, b| a > b) && gaps[3] < gaps[0] / 100.0, "{metric:?}: {gaps:?}");
    }
}

/// A smoothing spline is a line plus a multiple of |t − tⱼ|³ for each datum: one dense system over all data.
#[test]
fn on_numbers_it_is_the_natural_smoothing_spline_of_all_the_data() {
    let times = indices(70).into_iter().filter(|t| ![3.0, 30.0, 31.0, 32.0].contains(t)).collect_vec();
    let (values, n) = (Dice::new(3).frame(times.len()), times.len());
    let data = Trajectory::from_frames(1, values.chunks(1));
    let basis = |t: f64, k: usize| {
        times.get(k).map_or(t.powi((k == n + 1).into()), |knot| (t - knot).abs().powi(3) / 12.0)
    };
    for lambda in [0.01, 0.5, 10.0, 1e4] {
        let system = DMatrix::from_fn(n + 2, n + 2, |i, j| match i.min(j) < n {
            true => basis(times[i.min(j)], i.max(j)) + f64::from(i == j) / lambda,
            false => 0.0,
        });
        let target = DVector::from_iterator(n + 2, values.iter().map(|&value| value.into()).chain([0.0; 2]));
        let (factors, spline) =
            (system.lu().solve(&target).unwrap(), Spline::new(Metric::Euclidean, lambda, &times, &data));
        for t in (0..=69 * 4).map(|quarter| f64::from(quarter) / 4.0) {
            assert_near(spline.at(t)[0].into(), (0..n + 2).map(|k| factors[k] * basis(t, k)).sum(), 1e-3);
        }
    }
}

#[test]
fn it_fills_missing_frames() {
    for metric in METRICS {
        let whole = noisy_geodesic(metric, 20, 0.0, &mut Dice::new(4));
        let times = indices(20).into_iter().filter(|t| !(6.0..13.0).contains(t)).collect_vec();
        let seen = Trajectory::from_frames(WIDTH, times.iter().map(|&t| whole.frame(t as usize)));
        let spline = Spline::new(metric, 10.0, &times, &seen);
        assert!(
            worst((6..13).map(|index| metric.distance(&spline.at(index as f64), whole.frame(index)))) < 1e-4
        );
    }
}

#[test]
fn very_short_and_collapsed_data_give_themselves_back() {
    for (metric, frames, value) in iproduct!(METRICS, 1..4, [0.0, 1.0]) {
        let (data, times) = (Trajectory::from_frames(WIDTH, vec![[value; WIDTH]; frames]), indices(frames));
        for t in [-1.0, 0.5, 9.0] {
            assert!(metric.distance(&Spline::new(metric, 1.0, &times, &data).at(t), data.frame(0)) < 1e-5);
        }
    }
}

#[test]
fn live_it_is_the_spline_of_the_frames_so_far_and_allocates_nothing() {
    const LAG: usize = 2;
    let times = indices(30);
    for metric in METRICS {
        let data = noisy_geodesic(metric, 30, 0.1, &mut Dice::new(5));
        let mut smoother = Smoother::new(metric, WIDTH, 10.0, LAG);
        let counted = allocation_counter::measure(|| _ = smoother.push(&[5.0; WIDTH]));
        assert_eq!(counted.count_total, 0);
        smoother.clear();
        assert!(metric.distance(smoother.push(data.frame(0)), data.frame(0)) < 1e-5);
        for now in 1..30 {
            let live = smoother.push(data.frame(now));
            if now > 12 {
                let whole =
                    Spline::new(metric, 10.0, &times[..=now], &data.segment(0..now + 1)).at(times[now - LAG]);
                assert!(metric.distance(live, &whole) < 1e-5);
            }
        }
    }
}
