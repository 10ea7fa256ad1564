//! One clip of 32 frames, aligned with 200 others.

use criterion::Criterion;
use gramline::geometry::fixed_rank::{Alignment, Metric, Templates, Trajectory};
use gramline::skeleton::{Dims, Point};
use itertools::Itertools;
use pulp::Arch;

use crate::inputs::poses;

const TEMPLATES: usize = 200;
const FRAMES: usize = 32;
const GAK: Alignment = Alignment::Gak { sigma: 0.3 };

/// Centred shapes, of about a body's size in metres.
fn shapes(dims: Dims, number: usize) -> Trajectory {
    let poses = poses(dims, number % 10, number / 10, FRAMES);
    let centred = |pose: &[Point]| {
        let centre = pose.iter().sum::<Point>() / pose.len() as f32;
        pose.iter().flat_map(|joint| (joint - centre).as_slice()[..dims.count()].to_vec()).collect_vec()
    };
    let scale = 2.0 / centred(&poses[0]).iter().map(|x| x * x).sum::<f32>().sqrt();
    let frames = poses.iter().map(|pose| centred(pose).iter().map(|x| x * scale).collect_vec());
    Trajectory::from_frames(poses[0].len() * dims.count(), frames)
}

pub fn alignments(criterion: &mut Criterion) {
    let mut cases = vec![
        ("gak-3d", Arch::new(), Dims::Three, GAK),
        ("gak-2d", Arch::new(), Dims::Two, GAK),
        ("dtw-3d", Arch::new(), Dims::Three, Alignment::Dtw),
        ("dtw-2d", Arch::new(), Dims::Two, Alignment::Dtw),
    ];
    cases.extend(avx2().map(|arch| ("gak-3d-avx2", arch, Dims::Three, GAK)));
    let mut group = criterion.benchmark_group("align");
    for (name, arch, dims, alignment) in cases {
        let metric = if dims == Dims::Three { Metric::Shape3 } else { Metric::Shape2 };
        let clips = (0..TEMPLATES).map(|number| shapes(dims, number)).collect_vec();
        let templates = Templates::for_arch(arch, metric, &clips.iter().collect_vec());
        let query = shapes(dims, TEMPLATES);
        group.bench_function(name, |bencher| bencher.iter(|| templates.align(alignment, &query)));
    }
    group.finish();
}

#[cfg(target_arch = "x86_64")]
fn avx2() -> Option<Arch> {
    pulp::x86::V3::try_new().map(Arch::V3)
}

#[cfg(not(target_arch = "x86_64"))]
fn avx2() -> Option<Arch> {
    None
}
