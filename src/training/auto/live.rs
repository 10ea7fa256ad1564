//! Fits the live scorer, choosing its window and its weights on held-out people.

use itertools::Itertools;
use rayon::prelude::*;

use super::body::Body;
use super::calibrate::{calibrate, class, whitening};
use super::examples::{Example, examples, segments};
use super::lessons::{Teacher, WINDOWS};
use super::material::{FOLDS, Material};
use super::needs::needs;
use super::rehearsal::{Understudy, rehearse};
use super::ridge::Ridge;
use super::unseen;
use super::views::Views;
use crate::geometry::dense::FactorError;
use crate::recognizer::auto::LiveScorer;
use crate::recognizer::auto::features::{Features, ticks};
use crate::recognizer::auto::gram::View;
use crate::recognizer::auto::linear::Linear;
use crate::recognizer::auto::segments::Segments;
use crate::training::{Corpus, Progress, TrainError};

/// Windows learned from: so many a take, within these bounds. The least are used to choose a window.
const EXAMPLES_A_TAKE: usize = 150;
const FEWEST_EXAMPLES: usize = 2500;
const MOST_EXAMPLES: usize = 20_000;
/// One segment is kept for so many windows, up to a bound on the cost of a frame.
const EXAMPLES_A_SEGMENT: usize = 14;
const MOST_SEGMENTS: usize = 576;
/// The penalties that are tried on the Gram matrices' weights. They weigh those against the segments.
const GRAM_PENALTIES: [f64; 2] = [150.0, 600.0];
const SEGMENT_PENALTY: f64 = 0.2;
/// A later choice must lower the held-out error by this share.
const CLEARLY: f32 = 0.03;
/// Seconds of the recordings that are rehearsed, at most.
const REHEARSED: f64 = 1800.0;

pub(super) fn fit(
    corpus: &Corpus,
    material: &Material,
    body: &Body,
    views: &Views,
    progress: &dyn Progress,
) -> Result<LiveScorer, TrainError> {
    let (rate, classes, lens) = (material.rate, material.durations.len(), &views.lens);
    progress.stage("learning windows", 5);
    let reaches = views.choices.iter().flatten().chain([&views.together]).map(View::reach);
    let teacher = Teacher::new(material, body, reaches.fold(ticks(1.2, rate), usize::max));

    let trial = |choice: &Vec<View>| {
        if views.choices.len() == 1 {
            return Ok(0.0);
        }
        let features = Features { views: choice.clone(), segments: Segments::new(Vec::new(), 1.0) };
        let examples = examples(&teacher, lens, &features, rate, FEWEST_EXAMPLES / WINDOWS);
        let ridge = Ridge::of(&examples, features.len(), classes);
        let centres = each_fold(|fold| ridge.solve(Some(fold), &vec![GRAM_PENALTIES[0]; features.len()]))?;
        Ok(held_out_error(&examples, &centres))
    };
    let errors: Vec<f32> = views.choices.iter().map(trial).collect::<Result<_, FactorError>>()?;
    let chosen = views.choices[choose(&errors)].iter().chain([&views.together]).cloned().collect();
    progress.step();

    let count = (EXAMPLES_A_TAKE * material.shots.len()).clamp(FEWEST_EXAMPLES, MOST_EXAMPLES);
    let (segments, segment_folds) =
        segments(&teacher, lens, rate, (count / EXAMPLES_A_SEGMENT).min(MOST_SEGMENTS));
    let features = Features { views: chosen, segments };
    let examples = examples(&teacher, lens, &features, rate, count / WINDOWS);
    progress.step();
    let ridge = Ridge::of(&examples, features.len(), classes);
    progress.step();

    let solve = |without: Option<usize>, penalty: f64| {
        // A fold that is left out takes its segments with it.
        let of_segment = |&fold: &usize| if Some(fold) == without { 1e12 } else { SEGMENT_PENALTY };
        let of_grams = std::iter::repeat_n(penalty, features.of_grams());
        ridge.solve(without, &of_grams.chain(segment_folds.iter().map(of_segment)).collect_vec())
    };
    let trial = |&penalty: &f64| each_fold(|fold| solve(Some(fold), penalty));
    let mut trials: Vec<Vec<Linear>> = GRAM_PENALTIES.par_iter().map(trial).collect::<Result<_, _>>()?;
    let best = choose(&trials.iter().map(|centres| held_out_error(&examples, centres)).collect_vec());
    progress.step();

    let understudy = |(fold, centres)| Understudy {
        centres,
        whitenings: (0..classes).map(|label| whitening(&examples, label, Some(fold))).collect(),
    };
    let understudies = trials.swap_remove(best).into_iter().enumerate().map(understudy).collect_vec();
    let (centres, rehearsals) = rayon::join(
        || solve(None, GRAM_PENALTIES[best]),
        || rehearse(material, lens, &features, &understudies, ticks(REHEARSED, rate)),
    );
    progress.step();
    let centres = centres?;

    let class = |(label, needs): (usize, Vec<usize>)| {
        class(label, needs, material, &examples, &rehearsals).ok_or_else(|| unseen(&corpus.labels[label]))
    };
    let classes: Vec<_> = needs(corpus, material, body).into_iter().enumerate().map(class).try_collect()?;
    let calibration = calibrate(&classes, &rehearsals);
    Ok(LiveScorer { features, centres, classes, calibration })
}

fn each_fold(
    solve: impl Fn(usize) -> Result<Linear, FactorError> + Sync + Send,
) -> Result<Vec<Linear>, FactorError> {
    (0..FOLDS).into_par_iter().map(solve).collect()
}

/// The squared error of each example under the centres that lack its fold.
fn held_out_error(examples: &[Example], centres: &[Linear]) -> f32 {
    let mut scores = vec![0.0; centres[0].outputs()];
    let error = |example: &Example| -> f32 {
        centres[example.fold].apply(&example.features, &mut scores);
        let miss =
            |(class, score): (usize, &f32)| score.clamp(0.0, 1.0) - f32::from(example.label == Some(class));
        scores.iter().enumerate().map(|score| miss(score).powi(2)).sum()
    };
    examples.iter().map(error).sum()
}

/// The choice with the least error, or the first if that is nearly as good.
pub(super) fn choose(errors: &[f32]) -> usize {
    let least = errors.iter().position_min_by(|a, b| a.total_cmp(b)).unwrap_or(0);
    if errors[least] < (1.0 - CLEARLY) * errors[0] { least } else { 0 }
}
