//! Distances and means of clips, in double precision.

use gramline::geometry::spd::{Bank, Divergence, Gram, Hankel, Metric, SpdError, TOLERANCE, Window};
use proptest::prelude::*;
use serde::Deserialize;

use super::oracle::{self, Matrix, assert_near, assert_same_matrix, series};

const HANKEL: Hankel = Hankel { width: 3, rows: 4, sigma: 0.01 };

fn mean_of(metric: Metric, grams: &[Gram]) -> Gram {
    metric.mean(&Vec::from_iter(grams), TOLERANCE).unwrap()
}

fn gram(seed: u64, samples: usize) -> Gram {
    HANKEL.gram(&series(seed, HANKEL.width, samples)).unwrap()
}

proptest! {
    #![proptest_config(crate::support::seeded(24))]

    #[test]
    fn distances_and_means_are_the_dense_formulas(
        seed in 0..1_000_000_u64,
        (width, rows) in (2..5_usize, 1..5_usize),
        sigma in prop::sample::select(vec![1e-5, 1e-4, 1e-2, 1.0]),
        columns in prop::collection::vec(1..20_usize, 3..6),
    ) {
        let hankel = Hankel { width, rows, sigma };
        let all: Vec<_> = (seed..).zip(columns).map(|(seed, s)| series(seed, width, s + rows - 1)).collect();
        let grams: Vec<_> = all.iter().map(|series| hankel.gram(series).unwrap()).collect();
        let dense: Vec<_> = all.iter().map(|series| oracle::gram(hankel, series)).collect();
        assert_same_matrix(&(grams[0].to_dense() * sigma), &dense[0], "the Gram matrix");
        for metric in Metric::ALL {
            let expected = oracle::divergence(metric, &dense[0], &dense[1]);
            assert_near(metric.divergence(&grams[0], &grams[1]).unwrap(), expected, 1e-6, metric);
            let (mean, dense_mean) = (mean_of(metric, &grams[1..]), oracle::mean(metric, &dense[1..]));
            assert_same_matrix(&(mean.to_dense() * sigma), &dense_mean, metric);
            let expected = oracle::divergence(metric, &dense[0], &dense_mean);
            assert_near(metric.divergence(&grams[0], &mean).unwrap(), expected, 1e-6, metric);
        }
    }

    #[test]
    fn the_metrics_obey_their_laws(seed in 0..1_000_000_u64, lengths in (4..25_usize, 4..25_usize)) {
        let (x, y) = (gram(seed, lengths.0), gram(seed + 1, lengths.1));
        let [jbld, airm, lerm, kldm] = Metric::ALL.map(|metric| metric.divergence(&x, &y).unwrap());
        prop_assert!(8.0 * jbld <= airm && lerm <= airm && airm <= 2.0 * kldm);
        for metric in Metric::ALL {
            assert_near(metric.divergence(&y, &x).unwrap(), metric.divergence(&x, &y).unwrap(), 1e-7, metric);
            prop_assert!(metric.divergence(&x, &x).unwrap() < 1e-7);
            assert_same_matrix(&mean_of(metric, &[x.clone(), x.clone()]).to_dense(), &x.to_dense(), metric);
            let middle = mean_of(metric, &[x.clone(), y.clone()]);
            assert_near(metric.divergence(&x, &middle).unwrap(), metric.divergence(&y, &middle).unwrap(), 1e-5, metric);
        }
    }
}

#[derive(Deserialize)]
struct Fixture {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    hankel: Hankel,
    series: Vec<Vec<f64>>,
    answers: Vec<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    metric: Metric,
    mean: Vec<f64>,
    from_mean: Vec<f64>,
    first_two: f64,
}

/// make_pyriemann.py, beside this file, wrote the values.
#[test]
fn clips_and_windows_agree_with_pyriemann() {
    let Fixture { cases } = serde_json::from_str(include_str!("pyriemann.json")).unwrap();
    assert_eq!(cases.iter().map(|case| case.answers.len()).sum::<usize>(), 12);
    for Case { hankel, series, answers } in cases {
        let grams: Vec<_> = series.iter().map(|series| hankel.gram(series).unwrap()).collect();
        for Answer { metric, mean: dense, from_mean, first_two } in answers {
            let what = (metric, hankel);
            assert_near(metric.divergence(&grams[0], &grams[1]).unwrap(), first_two, 1e-6, what);
            let mean = mean_of(metric, &grams);
            let dense = Matrix::from_vec(hankel.size(), hankel.size(), dense);
            assert_same_matrix(&(mean.to_dense() * hankel.sigma), &dense, what);
            let bank = Bank::new(metric, hankel, std::slice::from_ref(&mean)).unwrap();
            for ((gram, series), expected) in grams.iter().zip(&series).zip(from_mean) {
                assert_near(metric.divergence(gram, &mean).unwrap(), expected, 1e-6, what);
                let (mut window, mut live) = (Window::new(&bank, 30), [Divergence::default()]);
                let single: Vec<f32> = series.iter().map(|&x| x as f32).collect();
                single.chunks(hankel.width).for_each(|sample| window.push(sample));
                window.score(&bank, &mut live).unwrap();
                assert_near(live[0].value, expected, 1e-3, what);
            }
        }
    }
}

#[test]
fn airm_rules_out_far_means_and_says_so() {
    let means: Vec<_> =
        (0..8).map(|class| mean_of(Metric::Airm, &[gram(class, 20), gram(class, 12)])).collect();
    let x = gram(3, 16);
    let found = Metric::Airm.divergences(&x, &means).unwrap();
    assert!(!found[3].bound && found.iter().any(|divergence| divergence.bound));
    for (divergence, mean) in found.iter().zip(&means) {
        let exact = Metric::Airm.divergence(&x, mean).unwrap();
        assert!(if divergence.bound { divergence.value <= exact } else { divergence.value == exact });
        assert!(divergence.value >= found[3].value);
    }
}

#[test]
fn a_series_of_zeros_or_of_nothing_is_the_identity() {
    for still in [&[][..], &[0.0; 60]] {
        let still = HANKEL.gram(still).unwrap();
        assert_eq!(still.to_dense(), Matrix::identity(12, 12));
        let moving = gram(1, 9);
        for metric in Metric::ALL {
            let expected = oracle::divergence(metric, &still.to_dense(), &moving.to_dense());
            assert_near(metric.divergence(&still, &moving).unwrap(), expected, 1e-6, metric);
            assert_near(metric.size_of(&moving), expected, 1e-6, metric);
            assert_eq!(metric.divergence(&still, &still).unwrap(), 0.0);
            assert_eq!(mean_of(metric, &[still.clone(), still.clone()]), still);
            let expected = oracle::mean(metric, &[still.to_dense(), moving.to_dense()]);
            assert_same_matrix(
                &mean_of(metric, &[still.clone(), moving.clone()]).to_dense(),
                &expected,
                metric,
            );
        }
    }
}

#[test]
fn a_short_series_is_padded_with_zeros_and_its_scale_is_nothing() {
    let short = series(1, 3, 2);
    let expected = oracle::gram(HANKEL, &[&short[..], &[0.0; 6]].concat());
    for scale in [1.0, 1e-200, -1e200] {
        let scaled: Vec<f64> = short.iter().map(|x| x * scale).collect();
        assert_same_matrix(&(HANKEL.gram(&scaled).unwrap().to_dense() * HANKEL.sigma), &expected, scale);
    }
}

#[test]
fn what_cannot_be_computed_is_an_error() {
    let (x, y) = (gram(1, 9), gram(2, 9));
    let other = Hankel { rows: 2, ..HANKEL }.gram(&series(3, 3, 9)).unwrap();
    assert_eq!(HANKEL.gram(&[1.0, f64::NAN, 0.0]), Err(SpdError::NotFinite));
    assert_eq!(Metric::Lerm.divergence(&x, &other), Err(SpdError::Sizes(12, 6)));
    assert_eq!(Metric::Lerm.mean(&[&x, &other], TOLERANCE), Err(SpdError::Sizes(12, 6)));
    assert_eq!(Metric::Lerm.mean(&[], TOLERANCE), Err(SpdError::Empty));
    for metric in [Metric::Jbld, Metric::Airm] {
        assert!(matches!(metric.mean(&[&x, &y], 0.0), Err(SpdError::NotConverged { .. })), "{metric:?}");
    }
}

#[test]
fn a_rounded_matrix_is_stored_exactly_and_a_damaged_one_is_refused() {
    let exact = mean_of(Metric::Jbld, &[gram(1, 9), gram(2, 9)]);
    let mut stored = serde_json::to_value(&exact).unwrap();
    let read: Gram = serde_json::from_value(stored.clone()).unwrap();
    assert_same_matrix(&read.to_dense(), &exact.to_dense(), "rounding");
    assert_eq!(read, exact.rounded());
    stored["size"] = 13.into();
    assert!(serde_json::from_value::<Gram>(stored).unwrap_err().to_string().contains("13 rows"));
}
