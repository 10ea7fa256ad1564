//! Tells from its motion whether a label is a single gesture, a repeated one or a held pose.

use itertools::Itertools;

use crate::geometry::fixed_rank::Trajectory;
use crate::geometry::period::Differences;
use crate::recognizer::Kind;
use crate::recognizer::features::history::covariance;
use crate::recognizer::projection::{Embedding, ticks};
use crate::recognizer::repetition::LONGEST_PERIOD;
use crate::training::quantile::{median, quantile};
use crate::training::sampling::spread;
use crate::training::set::{Instance, TrainingSet};

/// The share of a take at each end that may be the way into it or out of it.
const MARGIN: f32 = 0.12;
/// A pose is held if the body moves less than this in a quarter of a second, for most of a take.
const HELD: f32 = 0.35;
/// A motion repeats if its aperiodicity is under this.
const PERIODIC: f32 = 0.5;
/// The most takes of a label that are looked at.
const TAKES: usize = 24;

/// The kind that most of a label's takes are of.
pub(super) fn kind(embedding: &Embedding, set: &TrainingSet, projected: &[Trajectory], label: usize) -> Kind {
    let measure = |instance: &&Instance| {
        let margin = MARGIN * (instance.end - instance.start);
        let core = set.sequences[instance.sequence].within(instance.start + margin, instance.end - margin);
        let frames = &projected[instance.sequence];
        let postures = core.clone().map(|at| &frames.frame(at)[..embedding.posture]).collect_vec();
        // Velocities bring out a beat that is small beside the drift of the posture.
        let state = |at: usize| {
            let mut state = vec![0.0; embedding.state_len()];
            embedding.write_state(|ago| frames.frame(at.saturating_sub(ago)), &mut state);
            state
        };
        let (states, mut differences) =
            (core.map(state).collect_vec(), Differences::new(ticks(LONGEST_PERIOD, set.rate)));
        for (at, state) in states.iter().enumerate() {
            differences.push(state, states[..at].iter().rev().map(Vec::as_slice), 1.0);
        }
        let aperiodicity = differences.period().map_or(f32::MAX, |period| period.aperiodicity);
        (activity(&postures, embedding.stride()).unwrap_or(f32::MAX), aperiodicity)
    };
    let measured = spread(&set.of_label(label).collect_vec(), TAKES).map(measure).collect_vec();
    let activity = median(measured.iter().map(|take| take.0)).unwrap_or(0.0);
    let aperiodicity = median(measured.iter().map(|take| take.1)).unwrap_or(0.0);
    match () {
        () if aperiodicity < PERIODIC => Kind::Repeated,
        () if activity < HELD => Kind::Held,
        () => Kind::Single,
    }
}

/// The activity, as the detector measures it, that four fifths of some postures stay under. `None` if they are too few.
fn activity(postures: &[&[f32]], stride: usize) -> Option<f32> {
    let activity =
        |at: usize| covariance([0, 1, 2, 3].map(|steps| postures[at + steps * stride])).max(0.0).sqrt();
    quantile((0..postures.len().saturating_sub(3 * stride)).map(activity), 0.8)
}
