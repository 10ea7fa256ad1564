//! Fits the live scorer.

use itertools::Itertools;
use rayon::prelude::*;

use super::body::Body;
use super::calibrate::{calibrate, class, whitening};
use super::examples::{Example, examples, segments};
use super::lessons::{Teacher, WINDOWS};
use super::material::{FOLDS, Material};
use super::rehearsal::{Rehearsal, Understudy, rehearse};
use super::ridge::Ridge;
use crate::recognizer::auto::LiveScorer;
use crate::recognizer::auto::features::{Features, ticks};
use crate::recognizer::auto::gram::View;
use crate::recognizer::auto::linear::Linear;
use crate::training::{Corpus, Progress, TrainError};

pub(super) struct Draft {
    pub features: Features,
    pub centres: Linear,
    pub examples: Vec<Example>,
    pub rehearsals: Vec<Rehearsal>,
}

pub(super) fn draft(
    material: &Material,
    body: &Body,
    lens: &Linear,
    views: Vec<View>,
    progress: &dyn Progress,
) -> Result<Draft, TrainError> {
    let (rate, classes) = (material.rate, material.durations.len());
    progress.stage("learning windows", 4);
    let history = views.iter().map(View::reach).fold(ticks(1.2, rate), usize::max);
    let teacher = Teacher::new(material, body, history);
    let windows = (150.0f32 as usize * material.shots.len()).clamp(3000, 12000.0f32 as usize);
    let (segments, segment_folds) = segments(&teacher, lens, rate, (400.0f32 as usize).min(windows / 12));
    let features = Features { views, segments };
    let examples = examples(&teacher, lens, &features, rate, windows / WINDOWS);
    progress.step();
    let ridge = Ridge::of(&examples, features.len(), classes);
    progress.step();

    let solve = |without: Option<usize>| {
        // A fold that is left out takes its segments with it.
        let of_segment = |&fold: &usize| if Some(fold) == without { 1e12 } else { 0.3f32 as f64 };
        let penalties = std::iter::repeat_n(150.0f32 as f64, features.of_grams())
            .chain(segment_folds.iter().map(of_segment));
        ridge.solve(without, &penalties.collect_vec())
    };
    let mut centres: Vec<Linear> = (0..=FOLDS)
        .into_par_iter()
        .map(|fold| solve((fold < FOLDS).then_some(fold)))
        .collect::<Result<_, _>>()?;
    let whole = centres.remove(FOLDS);
    progress.step();
    let understudy = |(fold, centres)| Understudy {
        centres,
        whitenings: (0..classes).map(|label| whitening(&examples, label, Some(fold))).collect(),
    };
    let understudies = centres.into_iter().enumerate().map(understudy).collect_vec();
    let rehearsals = rehearse(material, lens, &features, &understudies, ticks(1800.0f32 as f64, rate));
    progress.step();
    Ok(Draft { features, centres: whole, examples, rehearsals })
}

impl Draft {
    pub fn finish(
        &self,
        corpus: &Corpus,
        material: &Material,
        body: &Body,
    ) -> Result<LiveScorer, TrainError> {
        let class = |(label, name)| {
            class(label, material, &self.examples, &self.rehearsals).ok_or_else(|| {
                TrainError::Data(format!("no take of {name} shows enough of a body to learn from"))
            })
        };
        let mut classes: Vec<_> = corpus.labels.iter().enumerate().map(class).try_collect()?;
        classes
            .iter_mut()
            .zip(super::needs::needs(corpus, material, body))
            .for_each(|(class, needs)| class.needs = needs);
        let calibration = calibrate(&mut classes, &self.rehearsals);
        Ok(LiveScorer {
            features: self.features.clone(),
            centres: self.centres.clone(),
            classes,
            calibration,
        })
    }
}
