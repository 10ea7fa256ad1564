//! Lessons as the live scorer would measure them.

use itertools::Itertools;
use rayon::prelude::*;

use super::lessons::{Lesson, Teacher};
use crate::geometry::dense::{MatMut, MatRef, set_product_f32};
use crate::geometry::fixed_rank::{Alignment, Trajectory};
use crate::recognizer::auto::features::{Features, Gauge, project, stride, ticks};
use crate::recognizer::auto::gram::Components;
use crate::recognizer::auto::linear::Linear;
use crate::recognizer::auto::segments::{STATE, Segments, State, state};
use crate::training::quantile::median;

/// The states in a segment. Longer ones do no better.
const SEGMENT: usize = 2;
/// The scale of a likeness, in the usual distances between segments of one label.
const SCALE: f32 = 1.4;
/// A made-up window is dropped if it is within this many usual squared distances between kin of a take.
const NEAR: f32 = 1.5;
/// The states, a third of a second apart, that say how alike two windows are.
const TRACE: usize = 4;
/// The most windows of takes with which made-up negatives are compared.
const COMPARED: usize = 2000;

/// One window that is learned from.
pub(super) struct Example {
    pub features: Vec<f32>,
    pub label: Option<usize>,
    pub fold: usize,
    pub state: State,
    pub activity: f32,
    take: Option<usize>,
    made_up: bool,
    trace: [State; TRACE],
}

fn components(lesson: &Lesson, lens: &Linear) -> Vec<Components> {
    lesson.excerpt.figures().map(|figure| project(lens, figure)).collect()
}

/// The state some figures before figure `at`.
fn state_before(components: &[Components], at: usize, ago: usize, rate: f64) -> State {
    let at = at.saturating_sub(ago);
    state(&components[at], &components[at.saturating_sub(stride(rate))])
}

/// So many segments that end where a lesson's window does, and the fold of each.
pub(super) fn segments(
    teacher: &Teacher<'_>,
    lens: &Linear,
    rate: f64,
    count: usize,
) -> (Segments, Vec<usize>) {
    let step = stride(rate);
    let (trajectories, sources): (Vec<_>, Vec<_>) = (0..count)
        .into_par_iter()
        .filter_map(|number| {
            let lesson = teacher.lesson(usize::MAX / 2 + number);
            let &(at, label) = lesson.windows.get(number % lesson.windows.len().max(1))?;
            let components = components(&lesson, lens);
            let states = (0..SEGMENT).rev().map(|ago| state_before(&components, at, ago * step, rate));
            Some((Trajectory::from_frames(STATE, states), (label, lesson.fold)))
        })
        .unzip();
    let mut segments = Segments::new(trajectories, 1.0);
    let mut kin = Vec::new();
    for (one, (label, _)) in sources.iter().enumerate().filter(|(_, (label, _))| label.is_some()) {
        let costs = segments.templates().align(Alignment::Dtw, &segments.trajectories[one]);
        let others = sources.iter().positions(|source| source.0 == *label).filter(|&other| other != one);
        kin.extend(others.map(|other| segments.distance(other, costs[other] as f32)));
    }
    segments.scale = SCALE * median(kin.into_iter()).unwrap_or(1.0).max(0.1);
    (segments, sources.into_iter().map(|(_, fold)| fold).collect())
}

/// The windows of so many lessons, less the made-up negatives that turned out like a take.
pub(super) fn examples(
    teacher: &Teacher<'_>,
    lens: &Linear,
    features: &Features,
    rate: f64,
    lessons: usize,
) -> Vec<Example> {
    let measure = |gauge: &mut Gauge, number: usize| {
        let lesson = teacher.lesson(number);
        let components = components(&lesson, lens);
        gauge.clear();
        let mut pushed = 0;
        let example = |&(at, label): &(usize, Option<usize>)| {
            components[pushed..=at].iter().for_each(|figure| gauge.push(features, figure));
            pushed = at + 1;
            let mut numbers = vec![0.0; features.len()];
            gauge.measure(features, &mut numbers);
            Example {
                features: numbers,
                label,
                fold: lesson.fold,
                state: gauge.state(),
                activity: gauge.activity(),
                take: lesson.take,
                made_up: lesson.made_up,
                trace: std::array::from_fn(|step| {
                    state_before(&components, at, step * ticks(0.3, rate), rate)
                }),
            }
        };
        lesson.windows.iter().map(example).collect_vec()
    };
    let all: Vec<Vec<Example>> =
        (0..lessons).into_par_iter().map_init(|| Gauge::new(features, rate), measure).collect();
    let mut all = all.into_iter().flatten().collect_vec();
    drop_lookalikes(&mut all);
    all
}

/// Drops each made-up window that is about as near a take as that take's kin are.
fn drop_lookalikes(examples: &mut Vec<Example>) {
    let shown = examples.iter().filter(|example| example.label.is_some()).collect_vec();
    let shown = shown.iter().copied().step_by(shown.len().div_ceil(COMPARED).max(1)).collect_vec();
    let traces = shown.iter().flat_map(|example| example.trace.as_flattened()).copied().collect_vec();
    let norm = |trace: &[f32]| trace.iter().map(|number| number * number).sum::<f32>();
    let norms = traces.chunks(TRACE * STATE).map(norm).collect_vec();
    let traces = MatRef::from_row_major_slice(&traces, shown.len(), TRACE * STATE);
    // For each example, the squared distance to the nearest of the shown that it may be compared with.
    let nearest = |examples: &[&Example], allowed: &(dyn Fn(&Example, &Example) -> bool + Sync)| {
        let of_chunk = |chunk: &[&Example]| {
            let own = chunk.iter().flat_map(|example| example.trace.as_flattened()).copied().collect_vec();
            let mut products = vec![0.0; shown.len() * chunk.len()];
            let out = MatMut::from_column_major_slice_mut(&mut products, shown.len(), chunk.len());
            set_product_f32(out, traces, MatRef::from_column_major_slice(&own, TRACE * STATE, chunk.len()));
            let of_one = |(place, example): (usize, &&Example)| {
                let mut least = f32::INFINITY;
                for (other, product) in products[place * shown.len()..][..shown.len()].iter().enumerate() {
                    let distance = norms[other] - 2.0 * product;
                    if distance < least && allowed(example, shown[other]) {
                        least = distance;
                    }
                }
                least + norm(example.trace.as_flattened())
            };
            chunk.iter().enumerate().map(of_one).collect_vec()
        };
        examples.par_chunks(64).flat_map_iter(of_chunk).collect::<Vec<_>>()
    };
    let kin = nearest(&shown, &|one, other| one.label == other.label && one.take != other.take);
    let reach = NEAR * median(kin.into_iter().filter(|distance| distance.is_finite())).unwrap_or(0.5);

    let made_up = examples.iter().filter(|example| example.made_up).collect_vec();
    let mut distances = nearest(&made_up, &|_, _| true).into_iter();
    examples.retain(|example| !example.made_up || distances.next().is_some_and(|distance| distance >= reach));
}
