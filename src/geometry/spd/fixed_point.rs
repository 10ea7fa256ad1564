//! Anderson's acceleration of a descent, with a safeguard.

use std::collections::VecDeque;

use nalgebra::DMatrix;

use super::SpdError;
use crate::geometry::dense::{Cholesky, view_mut};

/// The past steps that are combined.
const MEMORY: usize = 6;
const MOST_STEPS: usize = 400;
/// A rise of the merit by this share is rounding error.
const SLACK: f64 = 1e-11;

/// What is known at one point.
pub(super) struct Probe {
    /// Falls along `step`, if the step is cut short enough.
    pub merit: f64,
    /// Zero at the solution.
    pub residual: f64,
    /// A guess at the way to the solution.
    pub step: DMatrix<f64>,
}

/// Finds a point whose residual is within the tolerance. It is the last that `probe` was given.
///
/// A point where `probe` fails or the merit rises is given up for a shorter plain step.
pub(super) fn solve(
    mut point: DMatrix<f64>,
    tolerance: f64,
    probe: &mut dyn FnMut(&DMatrix<f64>) -> Result<Probe, SpdError>,
) -> Result<DMatrix<f64>, SpdError> {
    let mut here = probe(&point)?;
    let mut history = VecDeque::with_capacity(MEMORY);
    let mut damping = 1.0;
    for _ in 0..MOST_STEPS {
        if here.residual <= tolerance {
            return Ok(point);
        }
        let mut next = &point + &here.step * damping;
        extrapolate(&mut next, &here.step, &history);
        match probe(&next) {
            Ok(there) if there.merit <= here.merit + SLACK * here.merit.abs() => {
                if history.len() == MEMORY {
                    history.pop_front();
                }
                let step = &there.step - &here.step;
                history.push_back(Difference { target: &next - &point + &step, step });
                (point, here, damping) = (next, there, 1.0);
            }
            _ => {
                history.clear();
                damping *= 0.5;
            }
        }
    }
    Err(SpdError::NotConverged { steps: MOST_STEPS, residual: here.residual, tolerance })
}

/// From one point to the next.
struct Difference {
    /// The change of the step.
    step: DMatrix<f64>,
    /// The change of where the step leads.
    target: DMatrix<f64>,
}

/// Moves `target` by the blend of past changes that best cancels `step`.
fn extrapolate(target: &mut DMatrix<f64>, step: &DMatrix<f64>, history: &VecDeque<Difference>) {
    let count = history.len();
    let normal = DMatrix::from_fn(count, count, |i, j| match i.cmp(&j) {
        std::cmp::Ordering::Less => 0.0,
        std::cmp::Ordering::Equal => history[i].step.norm_squared() * (1.0 + 1e-10),
        std::cmp::Ordering::Greater => history[i].step.dot(&history[j].step),
    });
    let Ok(normal) = Cholesky::new(normal) else { return };
    let mut blend = DMatrix::from_fn(count, 1, |i, _| history[i].step.dot(step));
    normal.solve(view_mut(&mut blend));
    for (change, share) in history.iter().zip(blend.as_slice()) {
        let pairs = target.as_mut_slice().iter_mut().zip(change.target.as_slice());
        pairs.for_each(|(x, by)| *x -= share * by);
    }
}
