//! The stretches of the takes that class means are made of, and the mean segments of a class.

use std::ops::Range;

use itertools::Itertools;

use crate::geometry::fixed_rank::{Alignment, Metric, Trajectory, mean, pairwise};
use crate::training::quantile::median;
use crate::training::sampling::spread;
use crate::training::set::TrainingSet;

/// About `count` windows of `length` poses in which a label is wanted, as a sequence and a range of it.
///
/// They come from all folds but `without`, unless only that fold has the label.
pub(super) fn windows(
    set: &TrainingSet,
    label: usize,
    without: Option<usize>,
    length: usize,
    count: usize,
) -> Vec<(usize, Range<usize>)> {
    let others = set.of_label(label).filter(|instance| Some(instance.fold) != without).collect_vec();
    let instances = if others.is_empty() { set.of_label(label).collect() } else { others };
    let ends = instances.iter().flat_map(|instance| {
        let first = set.wanted_from(instance) as usize;
        (first..=instance.end as usize).map(|end| (instance.sequence, end))
    });
    let window = |&(sequence, end): &(usize, usize)| (sequence, (end + 1).saturating_sub(length)..end + 1);
    spread(&ends.collect_vec(), count).map(window).collect()
}

/// Up to `count` mean trajectories: the barycentres of clusters of like segments.
pub(super) fn mean_segments(metric: Metric, segments: &[Trajectory], count: usize) -> Vec<Trajectory> {
    let centre = |members: Vec<&Trajectory>| {
        let frames = median(members.iter().map(|member| member.len() as f32))?;
        Some(mean(metric, &members, frames as usize))
    };
    clusters(metric, &segments.iter().collect_vec(), count).into_iter().filter_map(centre).collect()
}

/// Greedy k-medoids: each medoid is chosen to lower the total DTW cost the most.
fn clusters<'a>(metric: Metric, segments: &[&'a Trajectory], count: usize) -> Vec<Vec<&'a Trajectory>> {
    let costs = pairwise(metric, Alignment::Dtw, segments, || {});
    // For each segment: its cluster, and its cost to that cluster's medoid.
    let mut nearest = vec![(0, f64::MAX); segments.len()];
    for cluster in 0..count.min(segments.len()) {
        let total = |medoid: usize| {
            costs.column(medoid).iter().zip(&nearest).map(|(cost, old)| cost.min(old.1)).sum()
        };
        let medoid = (0..segments.len()).map(total).position_min_by(f64::total_cmp).unwrap_or(0);
        for (old, &cost) in nearest.iter_mut().zip(&costs.column(medoid)).filter(|(old, cost)| **cost < old.1)
        {
            *old = (cluster, cost);
        }
    }
    let members =
        |cluster| segments.iter().zip(&nearest).filter(|one| one.1.0 == cluster).map(|one| *one.0).collect();
    (0..count).map(members).collect()
}
