//! Finds the performances that nobody marked, so that they are not taught as background.
//!
//! Each stretch of unmarked time is compared with the marked takes, as departures from the recording's
//! usual posture: ‖a − b‖² / (‖a‖² + ‖b‖²) is 0 for equal ones, and 1 for someone who keeps still.

use itertools::Itertools;

use super::nearest::Neighbours;
use crate::geometry::fixed_rank::Trajectory;
use crate::recognizer::Kind;
use crate::recognizer::projection::{Embedding, ticks};
use crate::training::quantile::median;
use crate::training::sampling::spread;
use crate::training::set::{Instance, Target, TrainingSet};

/// A stretch is so many postures, over at most so many seconds.
const POSTURES: usize = 6;
const LONGEST: f64 = 2.0;
/// The share of a moving gesture's mean posture that is left out, so that its motion decides.
const CENTRING: f32 = 0.9;
/// The most takes of a label that are compared with.
const TAKES: usize = 48;
/// A stretch that is this near a take is a performance of it.
const SURE: f32 = 0.12;
/// The distance to a take of another recording counts so many times, as others' gestures are alike by chance.
const ELSEWHERE: f32 = 3.0;
/// The recordings are only partly marked if there are so many of those for each take.
const PARTLY: f32 = 0.6;
/// Then a stretch this near is a performance, and one this near may be.
const LIKELY: f32 = 0.25;
const DOUBTFUL: f32 = 0.45;
/// How often the search is made, each time also with what it has found.
const ROUNDS: usize = 2;

/// A stretch of unmarked time, and how near it is to a take of its label.
struct Match {
    instance: Instance,
    distance: f32,
}

/// Takes them out of the background and returns them. Where marking is plainly partial, they become instances.
pub(super) fn find(
    embedding: &Embedding,
    set: &mut TrainingSet,
    projected: &[Trajectory],
    kinds: &[Kind],
) -> Vec<Instance> {
    let mut found: Vec<Instance> = Vec::new();
    for round in 0..ROUNDS {
        let matches = matches(embedding, set, projected, kinds);
        let sure = matches.iter().filter(|one| one.distance < SURE).count();
        let partly = round > 0 || sure as f32 >= PARTLY * set.instances.len() as f32;
        let (likely, doubtful) = if partly { (LIKELY, DOUBTFUL) } else { (SURE, SURE) };
        if !partly || round + 1 == ROUNDS {
            for Instance { sequence, start, end, .. } in
                matches.iter().filter(|one| one.distance < doubtful).map(|one| &one.instance)
            {
                let sequence = &mut set.sequences[*sequence];
                let during = sequence.within(*start, end + 0.3 * set.rate as f32);
                let unmarked =
                    sequence.targets[during].iter_mut().filter(|target| **target == Target::Unmarked);
                unmarked.for_each(|target| *target = Target::Unknown);
            }
        }
        let performances =
            matches.into_iter().filter(|one| one.distance < likely).map(|one| one.instance).collect_vec();
        found.extend(&performances);
        if !partly {
            break;
        }
        set.add(performances);
    }
    found.sort_by(|a, b| a.sequence.cmp(&b.sequence).then(a.start.total_cmp(&b.start)));
    found
}

/// The best matches that overlap no better one and no instance. Those of a gesture that lasts are joined.
fn matches(embedding: &Embedding, set: &TrainingSet, projected: &[Trajectory], kinds: &[Kind]) -> Vec<Match> {
    let rests = rests(embedding, set, projected);
    let mut free = set
        .sequences
        .iter()
        .map(|sequence| sequence.targets.iter().map(|&target| target == Target::Unmarked).collect_vec())
        .collect_vec();
    for instance in &set.instances {
        free[instance.sequence][set.sequences[instance.sequence].within(instance.start, instance.end)]
            .fill(false);
    }
    let mut candidates = Vec::new();
    for (label, &duration) in set.durations.iter().enumerate() {
        let length = ticks(duration.min(LONGEST), set.rate);
        let centring = if kinds[label] == Kind::Held { 0.0 } else { CENTRING };
        let write = |&(sequence, middle): &(usize, usize), out: &mut Vec<f32>| {
            let (sequence, rest) = (&projected[sequence], &rests[sequence]);
            let postures: [&[f32]; POSTURES] = std::array::from_fn(|step| {
                let at = (middle + step * length / (POSTURES - 1)).saturating_sub(length / 2);
                sequence.frame(at.min(sequence.len() - 1))
            });
            for (component, rest) in rest.iter().enumerate() {
                let departures = postures.map(|posture| posture[component] - rest);
                let mean = departures.iter().sum::<f32>() / POSTURES as f32;
                out.extend(departures.map(|departure| departure - centring * mean));
            }
        };
        // A single gesture is matched by its middle, and one that lasts by any part.
        let middles = set.of_label(label).flat_map(|instance| {
            let slack = if kinds[label] == Kind::Single {
                0.0
            } else {
                ((instance.end - instance.start - length as f32) / 2.0).max(0.0)
            };
            let middle = instance.start.midpoint(instance.end).round();
            ((middle - slack) as usize..=(middle + slack) as usize).map(|at| (instance.sequence, at))
        });
        let mut takes = Vec::new();
        let middles = spread(&middles.collect_vec(), TAKES).copied().collect_vec();
        middles.iter().for_each(|take| write(take, &mut takes));
        let takes = Neighbours::of(takes.chunks(POSTURES * embedding.posture));
        let places = free.iter().enumerate().flat_map(|(sequence, free)| {
            (0..free.len())
                .step_by(ticks(0.1, set.rate).min(length.div_ceil(8)))
                .filter(|&at| free[at])
                .map(move |at| (sequence, at))
        });
        let places = places.collect_vec();
        let nearest = takes.nearest(&places, write, |place, take, distance, norms| {
            let [own, other] = [place.0, middles[take].0].map(|sequence| set.sequences[sequence].recording);
            distance / norms * if own == other { 1.0 } else { ELSEWHERE }
        });
        let half =
            if kinds[label] == Kind::Single { duration * set.rate } else { length as f64 } as f32 / 2.0;
        for (&(sequence, at), (_, distance)) in
            places.iter().zip(nearest).filter(|(_, found)| found.1 < DOUBTFUL)
        {
            let (start, end) =
                ((at as f32 - half).max(0.0), (at as f32 + half).min(set.sequences[sequence].last()));
            let fold = set.sequences[sequence].folds[at];
            candidates.push(Match { instance: Instance { label, sequence, start, end, fold }, distance });
        }
    }

    candidates.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    candidates.retain(|Match { instance: Instance { sequence, start, end, .. }, .. }| {
        let margin = 0.1 * (end - start);
        let core = &mut free[*sequence][set.sequences[*sequence].within(start + margin, end - margin)];
        core.iter().all(|&free| free).then(|| core.fill(false)).is_some()
    });
    candidates.sort_by_key(|one| (one.instance.sequence, one.instance.start as usize));
    let join = |mut a: Match, b: Match| {
        let (one, next) = (&mut a.instance, &b.instance);
        let goes_on = kinds[one.label] != Kind::Single
            && (one.label, one.sequence) == (next.label, next.sequence)
            && next.start - one.end < next.end - next.start;
        if !goes_on {
            return Err((a, b));
        }
        (one.end, a.distance) = (next.end, a.distance.min(b.distance));
        Ok(a)
    };
    candidates.into_iter().coalesce(join).collect()
}

/// Each sequence's median posture in its background or, if it has little, that of all the background.
fn rests(embedding: &Embedding, set: &TrainingSet, projected: &[Trajectory]) -> Vec<Vec<f32>> {
    let background = |index: usize| {
        let places = set.sequences[index].targets.iter().positions(|target| target.is_background());
        places.map(move |at| projected[index].frame(at))
    };
    let middle = |postures: Vec<&[f32]>| {
        let of = |component: usize| {
            median(spread(&postures, 200).map(|posture| posture[component])).unwrap_or(0.0)
        };
        (0..embedding.posture).map(of).collect_vec()
    };
    let overall = middle((0..projected.len()).flat_map(background).collect());
    let own =
        |index: usize| Some(background(index).collect_vec()).filter(|own| own.len() > ticks(1.0, set.rate));
    (0..projected.len()).map(|index| own(index).map_or_else(|| overall.clone(), middle)).collect()
}
