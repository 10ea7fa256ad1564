//! The laws of single frames, for every metric.

use gramline::geometry::fixed_rank::{Alignment, Metric, Templates, Trajectory};

use super::oracle::{Dice, METRICS, WIDTH, arches, assert_near, flat, local_cost, matrix};

/// Random shapes, and shapes that are thin, flat, on a line or collapsed to a point.
fn shapes(metric: Metric, dice: &mut Dice) -> Vec<Vec<f32>> {
    let dims = metric.point_width();
    let extents = [[1.0; 3], [1.0, 0.3, 0.1], [1.0, 1.0, 0.0], [1.0, 0.1, 0.0], [1.0, 0.0, 0.0], [0.0; 3]];
    let mut shape = |extent: &[f64; 3]| {
        let mut points = matrix(dims, &dice.frame(WIDTH));
        points.column_iter_mut().zip(extent).for_each(|(mut column, extent)| column *= *extent);
        [flat(&points), dice.turned(metric, &flat(&points))]
    };
    extents.iter().cycle().take(18).flat_map(&mut shape).collect()
}

#[test]
fn the_distance_agrees_with_an_svd() {
    for metric in METRICS {
        let shapes = shapes(metric, &mut Dice::new(1));
        for (a, b) in itertools::iproduct!(&shapes, &shapes) {
            assert_near(metric.distance(a, b).powi(2), local_cost(metric, a, b), 1e-6);
        }
    }
}

#[test]
fn the_closed_forms_agree_with_an_svd_on_every_instruction_set() {
    for (metric, arch) in itertools::iproduct!(METRICS, arches()) {
        let shapes = shapes(metric, &mut Dice::new(2));
        let singles: Vec<_> = shapes.iter().map(|shape| Trajectory::from_frames(WIDTH, [shape])).collect();
        let templates = Templates::for_arch(arch, metric, &singles.iter().collect::<Vec<_>>());
        for (query, single) in shapes.iter().zip(&singles) {
            for (shape, found) in shapes.iter().zip(templates.align(Alignment::Dtw, single)) {
                assert_near(found, local_cost(metric, query, shape), 5e-5);
            }
        }
    }
}

#[test]
fn the_distance_is_a_metric_that_ignores_turning() {
    let mut dice = Dice::new(3);
    for metric in METRICS {
        for _ in 0..50 {
            let [a, b, c] = [(); 3].map(|()| dice.frame(WIDTH));
            let distance = metric.distance(&a, &b);
            assert_near(metric.distance(&b, &a), distance, 1e-6);
            assert_near(metric.distance(&dice.turned(metric, &a), &dice.turned(metric, &b)), distance, 1e-5);
            assert!(distance <= metric.distance(&a, &c) + metric.distance(&c, &b) + 1e-6);
        }
    }
}

#[test]
fn only_the_papers_closed_form_tells_a_mirror_image_apart() {
    let (shape, mirrored) = ([2.0, -1.0, -1.0, -1.0, -1.0, 2.0], [-2.0, -1.0, 1.0, -1.0, 1.0, 2.0]);
    assert!(Metric::Shape2.distance(&shape, &mirrored) < 1e-6);
    assert!(Metric::Rotation2.distance(&shape, &mirrored) > 1.0);
}

#[test]
fn exp_undoes_log_and_geodesics_keep_a_constant_speed() {
    for metric in METRICS {
        let shapes = shapes(metric, &mut Dice::new(4));
        for (a, b) in shapes.iter().zip(shapes.iter().cycle().skip(5)) {
            assert!(metric.distance(&metric.exp(a, &metric.log(a, b)), b) < 1e-5);
            let (between, length) = (metric.geodesic(a, b, 0.3), metric.distance(a, b));
            assert_near(metric.distance(a, &between), 0.3 * length, 1e-5);
            assert_near(metric.distance(&between, b), 0.7 * length, 1e-5);
        }
    }
}
