//! Szczapa et al.'s trajectories on a stream: class mean segments, aligned a frame at a time.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::extractor::{Extractor, LONGEST, Specification, is_among};
use super::history::History;
use crate::geometry::fixed_rank::{Alignment, Matcher, Metric, Smoother};
use crate::recognizer::bank::{Bank, Similarity, is_alignable, write_shape};
use crate::recognizer::projection::Embedding;
use crate::skeleton::Point;

/// How many poses the live spline runs behind.
const SPLINE_LAG: usize = 2;

/// Each feature is the similarity of the best among some alignments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Segments {
    /// Under a shape metric a frame is these components, as points. Under the Euclidean it is the state.
    pub metric: Metric,
    pub components: Range<usize>,
    pub alignment: Alignment,
    /// λ of the spline, for poses at the model's rate.
    pub smooth: Option<f64>,
    pub bank: Bank,
    /// For each feature, its segments, and how many of the first frames of each are matched.
    pub prefixes: Vec<Vec<(usize, usize)>>,
    pub similarity: Similarity,
}

/// Writes the shape of the points whose coordinates these are.
pub(crate) fn shape_of(coordinates: &[f32], metric: Metric, shape: &mut [f32]) {
    let points = coordinates.chunks_exact(metric.point_width());
    let points = points.map(|point| Point::new(point[0], point[1], point.get(2).copied().unwrap_or(0.0)));
    if write_shape(points, metric, shape).is_none() {
        shape.fill(0.0);
    }
}

impl Specification for Segments {
    fn len(&self) -> usize {
        self.prefixes.len()
    }

    fn reach(&self) -> usize {
        self.bank.trajectories.iter().map(|segment| segment.len()).max().unwrap_or(0)
    }

    fn is_sound(&self, embedding: &Embedding, _: usize) -> bool {
        let frames = match self.metric {
            Metric::Euclidean => self.components == (0..embedding.state_len()),
            shape => {
                is_among(&self.components, embedding.components())
                    && self.components.len().is_multiple_of(shape.point_width())
            }
        };
        let is_prefix = |&(segment, frames): &(usize, usize)| {
            self.bank.trajectories.get(segment).is_some_and(|whole| (1..=whole.len()).contains(&frames))
        };
        frames
            && is_alignable(self.alignment, self.smooth)
            && self.similarity.is_sound()
            && self.bank.is_sound(self.components.len())
            && self.reach() <= LONGEST
            && self.prefixes.iter().flatten().all(is_prefix)
    }

    fn extractor(self: Arc<Self>) -> Box<dyn Extractor> {
        let width = self.components.len();
        Box::new(Aligner {
            matcher: Matcher::new(self.bank.templates(self.metric), self.alignment),
            smoother: self.smooth.map(|lambda| Smoother::new(self.metric, width, lambda, SPLINE_LAG)),
            frame: vec![0.0; width],
            group: self,
        })
    }
}

struct Aligner {
    group: Arc<Segments>,
    matcher: Matcher,
    smoother: Option<Smoother>,
    frame: Vec<f32>,
}

impl Extractor for Aligner {
    fn push(&mut self, history: &History) {
        let Segments { metric, components, bank, .. } = &*self.group;
        match metric {
            Metric::Euclidean => self.frame.copy_from_slice(history.state()),
            _ => shape_of(&history.ago(0)[components.clone()], *metric, &mut self.frame),
        }
        let frame = self.smoother.as_mut().map_or(&self.frame[..], |smoother| smoother.push(&self.frame));
        self.matcher.push(bank.templates(*metric), frame);
    }

    fn write(&mut self, _: &History, _: &[f32], out: &mut [f32]) {
        let Segments { metric, alignment, bank, prefixes, similarity, .. } = &*self.group;
        let templates = bank.templates(*metric);
        let unit = if let Alignment::Gak { sigma } = alignment { (sigma * sigma) as f32 } else { 1.0 };
        let squared = |&(segment, frames): &(usize, usize)| {
            self.matcher.prefix(templates, segment, frames).cost * unit / frames as f32
        };
        for (out, prefixes) in out.iter_mut().zip(prefixes) {
            *out = similarity.of(prefixes.iter().map(squared).fold(f32::MAX, f32::min));
        }
    }

    fn clear(&mut self) {
        self.matcher.clear();
        self.smoother.iter_mut().for_each(Smoother::clear);
    }
}
