//! GAK and DTW, whole and streaming, and means under them.

use gramline::geometry::fixed_rank::{Alignment, Matcher, Metric, Templates, Trajectory, mean, pairwise};
use itertools::{Itertools, iproduct};
use serde::Deserialize;

use super::oracle::{ALIGNMENTS, Dice, METRICS, WIDTH, arches, assert_near, combine, every_alignment};

fn align(metric: Metric, alignment: Alignment, a: &Trajectory, b: &Trajectory) -> f64 {
    Templates::new(metric, &[b]).align(alignment, a)[0]
}

#[test]
fn whole_alignment_agrees_with_every_alignment_taken_one_by_one() {
    let mut dice = Dice::new(1);
    // More templates than lanes, and of mixed lengths.
    let bank = (0..19).map(|index| dice.trajectory(1 + index % 5)).collect_vec();
    for (metric, alignment, frames) in iproduct!(METRICS, ALIGNMENTS, [1, 4]) {
        let query = dice.trajectory(frames);
        let literal = |one| combine(alignment, &every_alignment(metric, alignment, &query, one));
        let expected = bank.iter().map(literal).collect_vec();
        for arch in arches() {
            let found =
                Templates::for_arch(arch, metric, &bank.iter().collect_vec()).align(alignment, &query);
            found.iter().zip_eq(&expected).for_each(|(&found, &expected)| assert_near(found, expected, 1e-5));
        }
    }
}

/// What `tslearn_values.py` wrote.
#[derive(Deserialize)]
struct Reference {
    trajectories: Vec<Vec<Vec<f32>>>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    metric: Metric,
    alignment: Alignment,
    costs: Vec<Vec<f64>>,
}

#[test]
fn gak_and_dtw_agree_with_tslearn() {
    let reference: Reference = serde_json::from_str(include_str!("tslearn_values.json")).unwrap();
    let all =
        reference.trajectories.iter().map(|frames| Trajectory::from_frames(WIDTH, frames)).collect_vec();
    assert_eq!(reference.cases.len(), 9);
    for case in reference.cases {
        let found = pairwise(case.metric, case.alignment, &all.iter().collect_vec(), || {});
        for (a, b) in iproduct!(0..all.len(), 0..all.len()) {
            assert_near(found[(a, b)], case.costs[a][b], 2e-4);
        }
    }
}

#[test]
fn an_empty_bank_matches_nothing() {
    let (templates, query) = (Templates::new(Metric::Shape3, &[]), Dice::new(0).trajectory(3));
    assert!(templates.is_empty() && templates.align(Alignment::Dtw, &query).is_empty());
}

#[test]
fn the_pairwise_matrix_is_every_query_against_every_template() {
    let mut dice = Dice::new(2);
    let bank = (0..40).map(|index| dice.trajectory(1 + index % 7)).collect_vec();
    let (bank, alignment) = (bank.iter().collect_vec(), Alignment::Gak { sigma: 1.0 });
    let (matrix, templates) =
        (pairwise(Metric::Shape3, alignment, &bank, || {}), Templates::new(Metric::Shape3, &bank));
    assert_eq!(matrix, matrix.transpose());
    for (row, query) in matrix.row_iter().zip(&bank) {
        row.iter()
            .zip(templates.align(alignment, query))
            .for_each(|(&found, one)| assert_near(found, one, 1e-4));
    }
}

/// Between two held poses every alignment of a given length costs the same, so GAK has a closed form.
#[test]
fn gak_is_right_on_ten_thousand_frames() {
    const FRAMES: usize = 10_000;
    let held = |size: f32| Trajectory::from_frames(2, vec![[size, 0.0]; FRAMES]);
    let log_factorials = (1..=2 * FRAMES).fold(vec![0.0], |mut sums, next| {
        sums.push(sums[next - 1] + (next as f64).ln());
        sums
    });
    let (alignment, sizes) = (Alignment::Gak { sigma: 1.0 }, [1.0, 9.0]);
    let found = Templates::new(Metric::Shape2, &sizes.map(held).each_ref()).align(alignment, &held(1.0));
    for (found, squared) in found.iter().zip([0.0f64, 64.0]) {
        let pair = squared + (2.0 - (-squared).exp()).ln();
        let by_diagonal_steps = (0..FRAMES).map(|diagonal| {
            let straight = FRAMES - 1 - diagonal;
            let steps = diagonal + 2 * straight;
            let ways = log_factorials[steps] - log_factorials[diagonal] - 2.0 * log_factorials[straight];
            pair * (steps + 1) as f64 - ways
        });
        assert_near(*found, combine(alignment, &by_diagonal_steps.collect_vec()), 1e-6);
    }
    // The kernels themselves are far outside the range of f64, one on each side.
    assert!(found[0] < -10_000.0 && found[1] > 600_000.0);
}

#[test]
fn gak_is_finite_at_any_bandwidth() {
    let mut dice = Dice::new(3);
    let (a, b) = (dice.trajectory(30), dice.trajectory(20));
    for (sigma, other) in iproduct!([1e-30, 1e-6, 1e6, 1e30], [&a, &b]) {
        assert!(align(Metric::Shape3, Alignment::Gak { sigma }, &a, other).is_finite(), "σ = {sigma}");
    }
}

#[test]
fn streaming_agrees_with_aligning_every_window_from_scratch() {
    let mut dice = Dice::new(4);
    let bank = (0..18).map(|index| dice.trajectory(1 + index % 6)).collect_vec();
    let (bank, stream) = (bank.iter().collect_vec(), dice.trajectory(9));
    for (metric, alignment, arch) in iproduct!(METRICS, ALIGNMENTS, arches()) {
        let templates = Templates::for_arch(arch, metric, &bank);
        let mut matcher = Matcher::new(&templates, alignment);
        matcher.push(&templates, &dice.frame(WIDTH));
        matcher.clear();
        for end in 1..=stream.len() {
            matcher.push(&templates, stream.frame(end - 1));
            let windows =
                (1..=end).map(|n| templates.align(alignment, &stream.segment(end - n..end))).collect_vec();
            for template in 0..bank.len() {
                let by_length = windows.iter().map(|costs| costs[template]).collect_vec();
                let (found, total) = (matcher.latest(&templates, template), combine(alignment, &by_length));
                assert_near(found.cost.into(), total, 1e-5);
                if alignment == Alignment::Dtw {
                    assert_near(by_length[found.frames as usize - 1], total, 1e-5);
                } else {
                    let weighted =
                        by_length.iter().zip(1..).map(|(cost, n)| f64::from(n) * (total - cost).exp());
                    assert_near(found.frames.into(), weighted.sum(), 1e-4);
                }
            }
        }
    }
}

#[test]
fn a_prefix_matches_as_the_shorter_template_would() {
    let mut dice = Dice::new(5);
    let whole = dice.trajectory(9);
    let templates = Templates::new(Metric::Shape3, &[&whole, &whole.segment(0..4)]);
    let mut matcher = Matcher::new(&templates, Alignment::Gak { sigma: 1.0 });
    dice.trajectory(7).frames().for_each(|frame| matcher.push(&templates, frame));
    assert_eq!(matcher.prefix(&templates, 0, 4), matcher.latest(&templates, 1));
}

#[test]
fn a_long_stream_neither_drifts_nor_allocates() {
    let mut dice = Dice::new(6);
    let (template, lap) = (dice.trajectory(4), dice.trajectory(50));
    let templates = Templates::new(Metric::Shape2, &[&template]);
    for alignment in ALIGNMENTS {
        let [mut old, mut fresh] = [(); 2].map(|()| Matcher::new(&templates, alignment));
        let counted = allocation_counter::measure(|| {
            lap.frames().cycle().take(50_000).for_each(|frame| old.push(&templates, frame));
            lap.frames().for_each(|frame| fresh.push(&templates, frame));
            assert_near(old.latest(&templates, 0).cost.into(), fresh.latest(&templates, 0).cost.into(), 1e-5);
        });
        assert_eq!(counted.count_total, 0);
    }
}

#[test]
fn the_mean_recovers_a_motion_from_warped_turned_and_noisy_copies() {
    let mut dice = Dice::new(7);
    for metric in METRICS {
        let truth = dice.trajectory(8);
        let mut copy = |member: usize| {
            // All but the first dwell on one frame.
            let order = (0..8).chain(std::iter::repeat_n(member % 8, member.min(2))).sorted();
            let frames = order.map(|index| {
                let noise = dice.frame(WIDTH).iter().map(|noise| 0.1 * noise).collect_vec();
                dice.turned(metric, &metric.exp(truth.frame(index), &noise))
            });
            Trajectory::from_frames(WIDTH, frames)
        };
        let members = (0..20).map(&mut copy).collect_vec();
        let error = |found: &Trajectory| align(metric, Alignment::Dtw, found, &truth);
        let best_member = members.iter().map(error).fold(f64::INFINITY, f64::min);
        assert!(error(&mean(metric, &members.iter().collect_vec(), 8)) < best_member / 5.0, "{metric:?}");
    }
}
