//! The mean of trajectories under alignment.

use super::{Alignment, Metric, Templates, Trajectory};

const MOST_ROUNDS: usize = 15;
/// A round that gains less than this share of the cost is the last.
const TOLERANCE: f64 = 1e-3;
/// How many members are tried as the first guess.
const STARTS: usize = 16;

/// A trajectory of `frames` frames whose DTW costs to the members have a locally least sum.
///
/// This is Petitjean's barycentre averaging on the manifold. From the most central member, each
/// round aligns every member with the mean, and moves each of the mean's frames to
/// Exp(mean of the Logs of the frames paired with it). No round raises the cost. It needs memory for
/// `frames` times the longest member's frames, in vectors.
///
/// Panics if there is no member or `frames` is zero, and as [`Templates::new`] does.
pub fn mean(metric: Metric, members: &[&Trajectory], frames: usize) -> Trajectory {
    let templates = Templates::new(metric, members);
    let starts = members.iter().step_by(members.len().div_ceil(STARTS).max(1));
    let (mut mean, _) = starts
        .map(|member| member.stretched(frames))
        .map(|start| {
            let cost: f64 = templates.align(Alignment::Dtw, &start).iter().sum();
            (start, cost)
        })
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .expect("a mean needs a member");
    let mut last_cost = f64::INFINITY;
    for _ in 0..MOST_ROUNDS {
        let cost;
        (mean, cost) = improve(metric, members, &templates, &mean);
        if cost >= last_cost * (1.0 - TOLERANCE) {
            break;
        }
        last_cost = cost;
    }
    mean
}

/// One round: the next mean, and this one's cost.
fn improve(
    metric: Metric,
    members: &[&Trajectory],
    templates: &Templates,
    mean: &Trajectory,
) -> (Trajectory, f64) {
    let mut sums = vec![(vec![0.0; mean.width()], 0.0); mean.len()];
    let (mut columns, mut cost) = (Vec::new(), 0.0);
    for block in templates.blocks.chunks(1) {
        columns.clear();
        let keep = |column: &[f32]| columns.extend_from_slice(column);
        cost += templates.align_blocks(block, Alignment::Dtw, mean, keep).iter().sum::<f64>();
        for (lane, &index) in block[0].members.iter().enumerate() {
            let total = |(ours, theirs): (usize, usize)| {
                Alignment::Dtw.read(&columns, templates.lanes, ours * block[0].frames + theirs, lane).0
            };
            for (ours, theirs) in trace_back((mean.len() - 1, members[index].len() - 1), total) {
                let (sum, count) = &mut sums[ours];
                metric.add_turned(mean.frame(ours), members[index].frame(theirs), 1.0, sum);
                *count += 1.0;
            }
        }
    }
    let frames = sums.iter().map(|(sum, count)| sum.iter().map(|value| value / count).collect::<Vec<f32>>());
    (Trajectory::from_frames(mean.width(), frames), cost)
}

/// The pairs of the best alignment, from the last to the first, given every cell's total.
fn trace_back(
    last: (usize, usize),
    total: impl Fn((usize, usize)) -> f64,
) -> impl Iterator<Item = (usize, usize)> {
    std::iter::successors(Some(last), move |&(ours, theirs)| {
        [(1, 1), (1, 0), (0, 1)]
            .into_iter()
            .filter_map(|(back, down)| Some((ours.checked_sub(back)?, theirs.checked_sub(down)?)))
            .min_by(|&a, &b| total(a).total_cmp(&total(b)))
    })
}
