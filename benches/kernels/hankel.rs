//! Zhang et al.'s sizes: 20 classes of 14 clips, 57 coordinates, 9 block rows and 40 frames.

use std::cell::LazyCell;
use std::hint::black_box;

use criterion::{Criterion, SamplingMode};
use gramline::geometry::spd::{Bank, Divergence, Gram, Hankel, Metric, TOLERANCE, Window};
use gramline::skeleton::Dims;
use itertools::Itertools;
use pulp::{Arch, Simd, WithSimd};

use crate::inputs::{export, poses};

const HANKEL: Hankel = Hankel { width: 57, rows: 9, sigma: 0.01 };
const CLASSES: usize = 20;
const CLIPS: usize = 14;
const FRAMES: usize = 40;

fn name(metric: Metric) -> String {
    format!("{metric:?}").to_lowercase()
}

/// The velocities of the other joints about the first, frame after frame.
fn velocities(class: usize, subject: usize) -> Vec<f64> {
    let mut series = Vec::new();
    for (from, to) in poses(Dims::Three, class, subject, FRAMES).iter().tuple_windows() {
        for joint in 1..from.len() {
            series.extend(((to[joint] - to[0]) - (from[joint] - from[0])).iter().copied().map(f64::from));
        }
    }
    series
}

fn grams(class: usize) -> Vec<Gram> {
    (0..CLIPS).map(|subject| HANKEL.gram(&velocities(class, subject)).expect("it is finite")).collect()
}

fn mean(metric: Metric, grams: &[Gram]) -> Gram {
    metric.mean(&grams.iter().collect_vec(), TOLERANCE).expect("it converges")
}

/// One new frame, and the window's divergence from every class.
pub fn decisions(criterion: &mut Criterion) {
    // A decision's cost depends only on the means' rank, which is the same under every metric.
    let means = LazyCell::new(|| (0..CLASSES).map(|class| mean(Metric::Lerm, &grams(class))).collect_vec());
    let stream = (0..CLASSES).flat_map(|class| velocities(class, CLIPS)).map(|x| x as f32).collect_vec();
    let mut group = criterion.benchmark_group("hankel");
    for metric in Metric::ALL {
        let bank = LazyCell::new(|| Bank::new(metric, HANKEL, &means).expect("the sizes agree"));
        let mut samples = stream.chunks(HANKEL.width).cycle();
        group.bench_function(name(metric), |bencher| {
            let (mut window, mut out) = (Window::new(&bank, FRAMES - 1), [Divergence::default(); CLASSES]);
            samples.by_ref().take(FRAMES).for_each(|sample| window.push(sample));
            let mut decide = || {
                window.push(samples.next().expect("it cycles"));
                window.score(&bank, &mut out).expect("it is finite")
            };
            decide();
            bencher.iter(decide);
        });
    }
    let factors = vec![1f32; CLASSES * HANKEL.size() * (HANKEL.size() + 1) / 2];
    let aligned = &factors[factors.as_ptr().align_offset(64)..];
    group.bench_function("floor", |bencher| bencher.iter(|| Arch::new().dispatch(Read(black_box(aligned)))));
    group.finish();
}

/// Reads every number once, with the widest vectors.
struct Read<'a>(&'a [f32]);

impl WithSimd for Read<'_> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        let mut sums = [simd.splat_f32s(0.0); 8];
        for vectors in S::as_simd_f32s(self.0).0.as_chunks::<8>().0 {
            for (sum, &vector) in sums.iter_mut().zip(vectors) {
                *sum = simd.add_f32s(*sum, vector);
            }
        }
        sums.iter().map(|&sum| simd.reduce_sum_f32s(sum)).sum()
    }
}

/// The mean of one class.
pub fn means(criterion: &mut Criterion) {
    let grams = grams(0);
    let series = (0..CLIPS).map(|subject| velocities(0, subject)).collect_vec();
    export("velocities", &series.iter().map(|clip| clip.chunks(HANKEL.width).collect_vec()).collect_vec());
    let mut group = criterion.benchmark_group("mean");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for metric in Metric::ALL {
        let mut found = None;
        group.bench_function(name(metric), |bencher| bencher.iter(|| found = Some(mean(metric, &grams))));
        if let Some(found) = found {
            export(&format!("mean-{}", name(metric)), &(found.to_dense() * HANKEL.sigma).as_slice());
        }
    }
    group.finish();
}
