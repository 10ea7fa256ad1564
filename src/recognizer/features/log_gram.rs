//! Hankel Gram matrices in the log-Euclidean tangent space, and their distances to class means.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::extractor::{Extractor, LONGEST, Specification, is_among};
use super::history::History;
use crate::geometry::dense::dot_f32;
use crate::geometry::spd::LogWindow;
use crate::recognizer::affine::Affine;
use crate::recognizer::projection::Embedding;

/// How the columns of a Hankel matrix are made.
///
/// A column holds some components, their changes over each lag before that, and a constant. The
/// components tell held poses apart; the constant tells a motion from its negative.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Columns {
    pub components: Range<usize>,
    /// Block rows, and the poses between them.
    pub rows: usize,
    pub lag: usize,
    /// The weight of a change against a position.
    pub change: f32,
    /// The regulariser: motion that is smaller than its root counts as noise.
    pub sigma: f32,
}

impl Columns {
    pub fn height(&self) -> usize {
        self.components.len() * self.rows + 1
    }

    /// How many numbers the logarithm has.
    pub fn entries(&self) -> usize {
        LogWindow::packed_len(self.height())
    }

    /// How many poses back one column looks.
    pub fn depth(&self) -> usize {
        self.lag * (self.rows - 1)
    }

    /// Writes a column, given the components of so many poses ago.
    pub fn write<'a>(&self, ago: impl Fn(usize) -> &'a [f32], out: &mut [f32]) {
        let (width, block) = (self.components.len(), |row| &ago(row * self.lag)[self.components.clone()]);
        out[..width].copy_from_slice(block(0));
        for row in 1..self.rows {
            for (out, (later, earlier)) in
                out[row * width..].iter_mut().zip(block(row - 1).iter().zip(block(row)))
            {
                *out = self.change * (later - earlier);
            }
        }
        out[self.height() - 1] = 1.0;
    }

    pub fn is_sound(&self, components: usize, most_height: usize) -> bool {
        is_among(&self.components, components)
            && [self.rows, self.lag].iter().all(|size| (1..=LONGEST).contains(size))
            && self.height() <= most_height
            && self.depth() <= LONGEST
            && (0.0..=100.0).contains(&self.change)
            && (1e-6..=1e3).contains(&self.sigma)
    }
}

/// The packed logarithm of a sliding Gram matrix.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LogGram {
    pub columns: Columns,
    /// The columns in the window, and the poses between them.
    pub count: usize,
    pub step: usize,
}

impl Specification for LogGram {
    fn len(&self) -> usize {
        self.columns.entries()
    }

    fn reach(&self) -> usize {
        self.columns.depth() + self.step * (self.count - 1)
    }

    fn is_sound(&self, embedding: &Embedding, _: usize) -> bool {
        self.columns.is_sound(embedding.components(), LogWindow::MOST_ROWS)
            && (1..=LogWindow::MOST_COLUMNS).contains(&self.count)
            && (1..=LONGEST).contains(&self.step)
            && self.reach() <= LONGEST
    }

    fn extractor(self: Arc<Self>) -> Box<dyn Extractor> {
        let window = LogWindow::new(self.columns.height(), self.count, self.step, self.columns.sigma);
        Box::new((self, window))
    }
}

impl Extractor for (Arc<LogGram>, LogWindow) {
    fn push(&mut self, history: &History) {
        self.1.push(|column| self.0.columns.write(|ago| history.ago(ago), column));
    }

    fn write(&mut self, _: &History, _: &[f32], out: &mut [f32]) {
        self.1.logarithm(out);
    }

    fn clear(&mut self) {
        self.1.clear();
    }
}

/// The log-Euclidean divergence of a [`LogGram`] from each class mean, over the sum of both divergences
/// from the identity.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MeanDistances {
    /// Where the logarithm lies among the earlier features.
    pub logarithm: Range<usize>,
    /// A row for each class: the mean logarithm, with its squared norm as the bias.
    pub means: Affine,
}

impl Specification for MeanDistances {
    fn len(&self) -> usize {
        self.means.outputs()
    }

    fn reach(&self) -> usize {
        0
    }

    fn is_sound(&self, _: &Embedding, earlier: usize) -> bool {
        is_among(&self.logarithm, earlier) && self.means.is_sound(self.logarithm.len())
    }

    fn extractor(self: Arc<Self>) -> Box<dyn Extractor> {
        Box::new(self)
    }
}

impl Extractor for Arc<MeanDistances> {
    fn write(&mut self, _: &History, earlier: &[f32], out: &mut [f32]) {
        let logarithm = &earlier[self.logarithm.clone()];
        let own = dot_f32(logarithm, logarithm);
        self.means.apply(logarithm, out);
        for (out, size) in out.iter_mut().zip(&self.means.bias) {
            *out = 1.0 - 2.0 * (*out - size) / (own + size).max(1e-6);
        }
    }
}
