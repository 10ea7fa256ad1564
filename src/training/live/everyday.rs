//! Ordinary life, simulated, as background for every model of a body.

use rayon::prelude::*;

use crate::recognizer::normalise::ReferenceSkeleton;
use crate::simulation::{Stage, everyday};
use crate::skeleton::{Camera, Layouts, Mapping, performer};
use crate::training::corpus::Corpus;
use crate::training::set::{FOLDS, Sequence, Target};

/// How many simulated people there are for each take, at least and at most.
const PEOPLE: (usize, usize, usize) = (2, 70, 140);
/// For how many seconds each is seen, and at what rate.
const SECONDS: f64 = 30.0;
const RATE: f64 = 15.0;

/// The sequences for a corpus. There are none if its rig is no body's, or has joints that no layout has.
pub(in crate::training) fn sequences(
    corpus: &Corpus,
    skeleton: &ReferenceSkeleton,
    rate: f64,
) -> Vec<Sequence> {
    let (rig, layouts) = (&corpus.rig, Layouts::default());
    let fitting = layouts.iter().filter(|layout| layout.index("left_shoulder").is_some());
    let fitting = fitting.filter(|layout| Mapping::new(layout, rig.dims, &Camera::default(), rig).is_ok());
    // Of the layouts that will do, the one that needs the fewest joints made up.
    let Some(layout) =
        fitting.min_by_key(|layout| rig.joints.iter().filter(|joint| layout.index(joint).is_none()).count())
    else {
        return Vec::new();
    };
    if !rig.joints.iter().any(|joint| joint.ends_with("_shoulder")) {
        return Vec::new();
    }
    let of_person = |person: usize| {
        let stage = Stage { layout: layout.clone(), dims: rig.dims, rate: RATE, ..Stage::default() };
        let motion = performer(&everyday(person as u64, SECONDS, stage).frames, rig, &Camera::default());
        let mut sequences = Sequence::all(person, &motion.unwrap_or_default(), skeleton, rate);
        for sequence in &mut sequences {
            sequence.targets.fill(Target::Nothing);
            sequence.folds.fill(person % FOLDS);
        }
        sequences
    };
    (0..(PEOPLE.0 * corpus.takes.len()).clamp(PEOPLE.1, PEOPLE.2))
        .into_par_iter()
        .flat_map_iter(of_person)
        .collect()
}
