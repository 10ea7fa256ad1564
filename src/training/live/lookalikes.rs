//! Keeps a negative that no person performed from teaching that a take is background.

use itertools::Itertools;

use super::augment::Provenance;
use super::example::{Example, Measured};
use super::nearest::Neighbours;
use crate::training::quantile::median;
use crate::training::sampling::spread;

/// A synthetic negative, and one of everyday life, is dropped if it is this near a take. The unit is the
/// usual squared distance between takes of one label.
const NEAR: (f32, f32) = (1.5, 0.35);
/// The most windows of takes with which those negatives are compared.
const COMPARED: usize = 2000;

/// The takes' windows, and how far apart those of one label usually lie.
pub(super) struct Lookalikes {
    takes: Neighbours,
    usual: f32,
}

fn write_trace(example: &&Example, out: &mut Vec<f32>) {
    out.extend_from_slice(&example.trace);
}

impl Lookalikes {
    pub fn of(examples: &[Example]) -> Self {
        let positives = examples.iter().filter(|example| example.label.is_some()).collect_vec();
        let positives = spread(&positives, COMPARED).copied().collect_vec();
        let takes = Neighbours::of(positives.iter().map(|example| &example.trace[..]));
        let kin = takes.nearest(&positives, write_trace, |one, other, distance, _| {
            let is_kin = one.label == positives[other].label && one.provenance != positives[other].provenance;
            if is_kin { distance } else { f32::INFINITY }
        });
        let usual = median(kin.iter().map(|found| found.1).filter(|far| far.is_finite())).unwrap_or(0.5);
        Self { takes, usual }
    }

    /// Drops each invented example that is about as near a take as other takes of its label are.
    pub fn drop_from(&self, measured: &mut Vec<Measured<'_>>) {
        let limit = |example: &Example| match example.provenance {
            Provenance::Synthetic => Some(self.usual * NEAR.0),
            Provenance::Everyday => Some(self.usual * NEAR.1),
            Provenance::Take(_) | Provenance::Background => None,
        };
        let invented = measured
            .iter()
            .map(|(example, _)| example)
            .filter(|example| limit(example).is_some())
            .collect_vec();
        let mut nearest =
            self.takes.nearest(&invented, write_trace, |_, _, distance, _| distance).into_iter();
        measured.retain(|(example, _)| {
            limit(example).is_none_or(|limit| nearest.next().is_none_or(|found| found.1 >= limit))
        });
    }
}
