//! One person's latest poses, as a sliding Gram matrix.

use ringbuf::HeapRb;

use super::{Comparison, HankelModel, gate};
use crate::geometry::spd::{Divergence, Window};
use crate::recognizer::Score;
use crate::skeleton::Point;

/// The share of a window's squared velocities that may come before the onset.
const BEFORE_ONSET: f32 = 0.05;

/// One person's sliding state.
pub(crate) struct HankelWindow {
    gram: Window,
    /// The normalised poses, end to end.
    ring: HeapRb<f32>,
    /// The same in one piece, and how many numbers that is.
    poses: Vec<f32>,
    filled: usize,
    pose: Vec<f32>,
    previous: Vec<f32>,
    divergences: Vec<Divergence>,
}

impl HankelWindow {
    pub(crate) fn new(model: &HankelModel) -> Self {
        let (width, window) = (model.embedding.normaliser.width(), model.embedding.window);
        Self {
            gram: Window::new(model.bank(), window - 1),
            ring: HeapRb::new(width * window),
            poses: vec![0.0; width * window],
            filled: 0,
            pose: vec![0.0; width],
            previous: vec![0.0; width],
            divergences: vec![Divergence::default(); model.means.len()],
        }
    }

    /// Takes the next pose, at the model's rate. Short gaps are already bridged, so a missing
    /// joint is a break.
    pub(crate) fn push(&mut self, model: &HankelModel, pose: &[Option<Point>]) {
        if model.embedding.normaliser.apply(pose, &mut self.pose).is_none() {
            return self.clear();
        }
        if self.filled > 0 {
            self.previous.iter_mut().zip(&self.pose).for_each(|(from, to)| *from = to - *from);
            self.gram.push(&self.previous);
        }
        self.ring.push_slice_overwrite(&self.pose);
        self.filled = self.poses.len().min(self.filled + self.pose.len());
        std::mem::swap(&mut self.pose, &mut self.previous);
    }

    /// Scores the window. Returns how many poses ago the motion began, or `None` to abstain.
    pub(crate) fn score(&mut self, model: &HankelModel, scores: &mut [Score]) -> Option<usize> {
        self.compare(model)?.write(&model.gate, scores);
        Some(self.onset())
    }

    /// Compares the window with the means, once a third of its columns are there.
    pub(crate) fn compare<'a>(&'a mut self, model: &'a HankelModel) -> Option<Comparison<'a>> {
        if 3 * self.gram.columns() < model.embedding.window - model.embedding.rows {
            return None;
        }
        let bank = model.bank();
        let own = self.gram.score(bank, &mut self.divergences).ok()?;
        self.ring.peek_slice(&mut self.poses);
        let motion = gate::motion(&self.poses[..self.filled], self.pose.len());
        Some(Comparison { divergences: &self.divergences, sizes: bank.sizes(), own, motion })
    }

    fn onset(&self) -> usize {
        let poses = self.poses[..self.filled].chunks_exact(self.pose.len());
        let energy =
            |(from, to): (&[f32], &[f32])| from.iter().zip(to).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
        let energies = poses.clone().zip(poses.skip(1)).map(energy);
        let mut allowance = BEFORE_ONSET * energies.clone().sum::<f32>();
        let still = energies.clone().take_while(|energy| {
            allowance -= energy;
            allowance >= 0.0
        });
        energies.len() - still.count()
    }

    /// Forgets the poses, after a break in the stream.
    pub(crate) fn clear(&mut self) {
        self.gram.clear();
        self.ring.clear();
        self.filled = 0;
    }
}
