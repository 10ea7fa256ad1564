//! Alignment with a stream, where a match may begin at any frame.

use super::cost::squared_norm;
use super::recurrence::Advance;
use super::templates::Place;
use super::{Alignment, Templates};
use crate::geometry::lanes::CacheLines;

/// How a template fits the stream, ending at its latest frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// The [`Alignment`]'s cost. DTW takes the best of all beginnings, and GAK sums over them.
    /// It grows with the template's length. Before the first frame it is huge, but finite.
    pub cost: f32,
    /// How many of the stream's frames the match covers, from 1: those of the best alignment for
    /// DTW, and the mean over all alignments, by their weights, for GAK.
    pub frames: f32,
}

/// One stream's state against some [`Templates`]: a column for each. Give every call the templates
/// that it was made for. Nothing allocates after [`new`](Self::new).
#[derive(Clone, Debug)]
pub struct Matcher {
    alignment: Alignment,
    lanes: usize,
    columns: CacheLines,
    row: CacheLines,
}

impl Matcher {
    /// A matcher that has seen nothing.
    pub fn new(templates: &Templates, alignment: Alignment) -> Self {
        let columns = CacheLines::holding(templates.blocks.last().map_or(0, |last| last.column.end));
        let mut matcher = Self {
            alignment,
            lanes: templates.lanes,
            columns,
            row: CacheLines::holding(templates.longest_row()),
        };
        matcher.clear();
        matcher
    }

    /// Takes the next frame, for one row of distances. Panics if it has another width.
    pub fn push(&mut self, templates: &Templates, frame: &[f32]) {
        let norm = squared_norm(frame);
        for block in &templates.blocks {
            let column = &mut self.columns.as_flattened_mut()[block.column.clone()];
            for costs in templates.rows(block, frame, &[norm], self.row.as_flattened_mut()) {
                templates.arch.dispatch(Advance::<true> {
                    alignment: self.alignment,
                    begin: true,
                    costs,
                    column,
                });
            }
        }
    }

    /// The match of a whole template.
    pub fn latest(&self, templates: &Templates, template: usize) -> Match {
        self.prefix(templates, template, templates.frames(template))
    }

    /// The match of a template's first `frames` frames, which tells of a performance under way.
    /// Panics unless that is from 1 to its length.
    #[inline(always)]
    pub fn prefix(&self, templates: &Templates, template: usize, frames: usize) -> Match {
        let Place { block, lane, frames: length } = templates.places[template];
        assert!((1..=length).contains(&frames), "the template has {length} frames, not {frames}");
        let column = &self.columns.as_flattened()[templates.blocks[block].column.clone()];
        let (cost, frames) = self.alignment.read(column, self.lanes, frames - 1, lane);
        Match { cost: cost as f32, frames }
    }

    /// Forgets the stream.
    pub fn clear(&mut self) {
        self.alignment.reset(self.columns.as_flattened_mut(), self.lanes);
    }
}
