//! `instructions scalar|vector TIMES` aligns one clip with eight others by GAK, so many times.
//!
//! Times under an emulator mean nothing, so `.ci/cross` counts the instructions that this takes on Arm.

use std::hint::black_box;

use clap::{Parser, ValueEnum};
use gramline::geometry::fixed_rank::{Alignment, Metric, Templates, Trajectory};
use itertools::Itertools;
use pulp::Arch;

/// 20 joints in 3D.
const WIDTH: usize = 60;
const FRAMES: usize = 32;

#[derive(Clone, Copy, ValueEnum)]
enum Code {
    Scalar,
    Vector,
}

#[derive(Parser)]
struct Args {
    code: Code,
    times: usize,
}

/// Any numbers will do, since the kernel has no branch that depends on them.
fn clip(seed: usize) -> Trajectory {
    let frame =
        |at: usize| (0..WIDTH).map(|index| ((seed + at + index * index) % 17) as f32 / 40.0).collect_vec();
    Trajectory::from_frames(WIDTH, (0..FRAMES).map(frame))
}

fn main() {
    let Args { code, times } = Args::parse();
    let arch = if let Code::Scalar = code { Arch::Scalar } else { Arch::new() };
    let (query, clips) = (clip(0), (1..=8).map(clip).collect_vec());
    let templates = Templates::for_arch(arch, Metric::Shape3, &clips.iter().collect_vec());
    for _ in 0..times {
        black_box(templates.align(Alignment::Gak { sigma: 0.3 }, &query));
    }
}
