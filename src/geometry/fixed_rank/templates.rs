//! Many trajectories, laid out so that each has a vector lane, and whole queries aligned with them.

use std::ops::Range;

use nalgebra::DMatrix;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::cost::{BATCH, GROUP, Rows, squared_norm};
use super::recurrence::{Advance, CELL};
use super::{Alignment, Metric, Trajectory};
use crate::geometry::lanes::CacheLines;

/// Trajectories to compare queries with. Build it once and share it: it is a copy, in the layout
/// of this processor's vectors.
#[derive(Debug)]
pub struct Templates {
    metric: Metric,
    width: usize,
    pub(super) arch: Arch,
    pub(super) lanes: usize,
    pub(super) blocks: Vec<Block>,
    pub(super) places: Vec<Place>,
    values: CacheLines,
}

/// Templates of similar length, one in each lane. The shorter ones are padded with zeros.
#[derive(Debug)]
pub(super) struct Block {
    /// The template in each lane.
    pub members: Vec<usize>,
    /// The longest one's frames, rounded up to whole groups.
    pub frames: usize,
    /// Where its column lies among the columns of all blocks.
    pub column: Range<usize>,
    values: Range<usize>,
}

/// Where one template is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    pub block: usize,
    pub lane: usize,
    pub frames: usize,
}

struct LaneCount;

impl WithSimd for LaneCount {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::F32_LANES
    }
}

impl Templates {
    /// Lays the trajectories out for the widest vectors that the processor has.
    ///
    /// Panics if one is empty, or if their widths differ or do not suit the metric.
    pub fn new(metric: Metric, trajectories: &[&Trajectory]) -> Self {
        Self::for_arch(Arch::new(), metric, trajectories)
    }

    /// As [`new`](Self::new), for the given instructions.
    pub fn for_arch(arch: Arch, metric: Metric, trajectories: &[&Trajectory]) -> Self {
        let width = trajectories.first().map_or(0, |first| first.width());
        assert!(width.is_multiple_of(metric.point_width()), "{width} numbers are not whole points");
        assert!(trajectories.iter().all(|one| one.width() == width), "the templates differ in width");
        assert!(trajectories.iter().all(|one| !one.is_empty()), "a template is empty");

        let lanes = arch.dispatch(LaneCount);
        let stride = (width + 1) * lanes;
        let mut order: Vec<usize> = (0..trajectories.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(trajectories[index].len()));
        let padded = |members: &[usize]| trajectories[members[0]].len().next_multiple_of(GROUP);
        let mut values = CacheLines::holding(order.chunks(lanes).map(padded).sum::<usize>() * stride);

        let mut places = vec![Place::default(); trajectories.len()];
        let mut blocks = Vec::new();
        let (mut next_value, mut next_cell) = (0, 0);
        for members in order.chunks(lanes) {
            for (lane, &index) in members.iter().enumerate() {
                places[index] = Place { block: blocks.len(), lane, frames: trajectories[index].len() };
                let slots = values.as_flattened_mut()[next_value..].chunks_exact_mut(stride);
                for (frame, slot) in trajectories[index].frames().zip(slots) {
                    let numbers = frame.iter().copied().chain([squared_norm(frame)]);
                    slot.chunks_exact_mut(lanes)
                        .zip(numbers)
                        .for_each(|(vector, number)| vector[lane] = number);
                }
            }
            let frames = padded(members);
            let column = next_cell..next_cell + frames * CELL * lanes;
            let values = next_value..next_value + frames * stride;
            (next_value, next_cell) = (values.end, column.end);
            blocks.push(Block { members: members.to_vec(), frames, column, values });
        }
        Self { metric, width, arch, lanes, blocks, places, values }
    }

    /// How many templates there are.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// How many frames a template has.
    pub fn frames(&self, template: usize) -> usize {
        self.places[template].frames
    }

    /// The cost of aligning the whole query with the whole of each template, in their order.
    ///
    /// Panics if the query is empty or has another width.
    pub fn align(&self, alignment: Alignment, query: &Trajectory) -> Vec<f64> {
        self.align_blocks(&self.blocks, alignment, query, |_| {})
    }

    /// Aligns the query with some blocks' templates, and shows `watch` every column on the way.
    pub(super) fn align_blocks(
        &self,
        blocks: &[Block],
        alignment: Alignment,
        query: &Trajectory,
        mut watch: impl FnMut(&[f32]),
    ) -> Vec<f64> {
        assert!(!query.is_empty(), "the query is empty");
        let norms: Vec<f32> = query.frames().map(squared_norm).collect();
        let (mut costs, mut totals) =
            (CacheLines::holding(BATCH * self.longest_row()), vec![0.0; self.len()]);
        let mut room = CacheLines::holding(self.longest_row() * CELL);
        for block in blocks {
            let (column, mut begin) = (&mut room.as_flattened_mut()[..block.column.len()], true);
            alignment.reset(column, self.lanes);
            for (frames, norms) in query.values().chunks(BATCH * query.width()).zip(norms.chunks(BATCH)) {
                for costs in self.rows(block, frames, norms, costs.as_flattened_mut()) {
                    let begin = std::mem::take(&mut begin);
                    self.arch.dispatch(Advance::<false> { alignment, begin, costs, column });
                    watch(column);
                }
            }
            for &member in &block.members {
                let Place { lane, frames, .. } = self.places[member];
                totals[member] = alignment.read(column, self.lanes, frames - 1, lane).0;
            }
        }
        totals
    }

    /// How many numbers hold one frame's local costs, for any block.
    pub(super) fn longest_row(&self) -> usize {
        self.blocks.first().map_or(0, |longest| longest.frames * self.lanes)
    }

    /// Each frame's local costs to one block, given the frames end to end and their squared norms.
    pub(super) fn rows<'a>(
        &self,
        block: &Block,
        frames: &[f32],
        norms: &[f32],
        costs: &'a mut [f32],
    ) -> impl Iterator<Item = &'a [f32]> + use<'a> {
        assert_eq!(frames.len(), norms.len() * self.width, "the frame's width is not the templates'");
        let templates = &self.values.as_flattened()[block.values.clone()];
        self.arch.dispatch(Rows { metric: self.metric, frames, norms, templates, costs });
        costs.chunks_exact(block.frames * self.lanes).take(norms.len())
    }
}

/// The cost of aligning each trajectory with each, on all cores. `step` is called once for each row.
pub fn pairwise(
    metric: Metric,
    alignment: Alignment,
    trajectories: &[&Trajectory],
    step: impl Fn() + Sync,
) -> DMatrix<f64> {
    let templates = Templates::new(metric, trajectories);
    let rank = |index: usize| (templates.places[index].block, index);
    // The cost is symmetric, so a row leaves out the blocks before its own.
    let rows: Vec<Vec<f64>> = (0..trajectories.len())
        .into_par_iter()
        .with_max_len(1)
        .map(|index| {
            let blocks = &templates.blocks[rank(index).0..];
            templates.align_blocks(blocks, alignment, trajectories[index], |_| {})
        })
        .inspect(|_| step())
        .collect();
    DMatrix::from_fn(rows.len(), rows.len(), |a, b| if rank(a) < rank(b) { rows[a][b] } else { rows[b][a] })
}
