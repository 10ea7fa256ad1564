//! From a corpus and settings to a model.

use std::ops::RangeInclusive;

use super::body::BodyParts;
use super::corpus::Corpus;
use super::error::TrainError;
use super::findings::Finding;
use super::progress::Progress;
use super::quantile::median;
use super::recipe::{Part, Recipe};
use super::set::TrainingSet;
use super::{clips, components, live};
use crate::geometry::spd::Metric;
use crate::recognizer::clips::ClipClassifier;
use crate::recognizer::clips::shaper::usual_step;
use crate::recognizer::live::LiveModel;
use crate::recognizer::model::{Learned, Unchecked};
use crate::recognizer::{Align, Method, Model, Settings};

/// Decisions a second.
const RATE: f64 = 15.0;
/// A Hankel method's rate is the takes' own, within these Hz.
const HANKEL_RATES: RangeInclusive<f64> = 5.0..=30.0;

/// A model, and what training noticed.
pub struct Trained {
    /// The model.
    pub model: Model,
    /// What the user should look at.
    pub findings: Vec<Finding>,
}

/// Trains and calibrates a model on all cores. The same input gives the same model.
pub fn train(corpus: &Corpus, settings: &Settings, progress: &dyn Progress) -> Result<Trained, TrainError> {
    train_by(Recipe::default(), corpus, settings, progress)
}

/// As [`train`], by another recipe.
pub fn train_by(
    recipe: Recipe,
    corpus: &Corpus,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Trained, TrainError> {
    check(settings)?;
    let metric = hankel_metric(settings.method);
    let rate = settings.rate.unwrap_or_else(|| if metric.is_some() { own_rate(corpus) } else { RATE });
    let body = BodyParts::of(corpus, settings.align.unwrap_or(default_align(metric)) == Align::Hips)?;
    let (set, everyday) = rayon::join(
        || TrainingSet::of(corpus, &body.skeleton, rate, recipe.simulated.map(|given| given.lead)),
        || match recipe.uses(Part::EverydayLife) {
            true => live::everyday::sequences(corpus, &body.skeleton, rate),
            false => Vec::new(),
        },
    );
    let set = set?;
    let (embedding, components) = components::fit(&corpus.rig, &body, &set, &everyday, settings, recipe)?;

    let (clips, mut findings) = match (metric, settings.method) {
        (Some(metric), _) => {
            (ClipClassifier::Hankel(clips::hankel::fit(corpus, metric, settings, progress)?), Vec::new())
        }
        (None, Method::Auto) => {
            let (classifier, findings) =
                clips::kernel::fit(corpus, &embedding, &components, settings, progress)?;
            (ClipClassifier::Kernel(classifier), findings)
        }
        (None, _) => {
            let (classifier, findings) = clips::trajectory::fit(corpus, settings, progress)?;
            (ClipClassifier::Trajectory(classifier), findings)
        }
    };
    let live = match settings.clips_only {
        true => LiveModel::none(),
        false => {
            let (embedding, components, everyday, clips) = (&embedding, &components, &everyday, &clips);
            let context = live::Context {
                corpus,
                settings,
                recipe,
                body: &body,
                embedding,
                components,
                everyday,
                clips,
            };
            live::fit(&context, set, &mut findings, progress)?
        }
    };

    let learned =
        Learned { rig: corpus.rig.clone(), labels: corpus.labels.as_slice().into(), embedding, live, clips };
    let unchecked = Unchecked {
        settings: Settings { strictness: Default::default(), ..settings.clone() },
        camera: None,
        learned,
    };
    let model = Model::try_from(unchecked)
        .map_err(|cause| TrainError::Data(format!("the takes give no model: {cause}")))?;
    let model = model
        .with_strictness(&settings.strictness)
        .map_err(|error| TrainError::Settings(error.to_string()))?;
    Ok(Trained { model, findings })
}

fn hankel_metric(method: Method) -> Option<Metric> {
    match method {
        Method::Jbld => Some(Metric::Jbld),
        Method::Airm => Some(Metric::Airm),
        Method::Lerm => Some(Metric::Lerm),
        Method::Kldm => Some(Metric::Kldm),
        Method::Auto | Method::Gak | Method::Dtw => None,
    }
}

/// Zhang et al. turn frames only for one data set.
fn default_align(hankel: Option<Metric>) -> Align {
    if hankel.is_some() { Align::None } else { Align::Hips }
}

fn own_rate(corpus: &Corpus) -> f64 {
    let steps = corpus.takes.iter().filter_map(|take| usual_step(corpus.clip(take.span).times));
    let rate = median(steps.map(|step| step as f32)).map_or(f64::MAX, |step| f64::from(step).recip().round());
    rate.clamp(*HANKEL_RATES.start(), *HANKEL_RATES.end())
}

/// Refuses a setting that the method lacks, or that is out of its range.
pub(super) fn check(settings: &Settings) -> Result<(), TrainError> {
    let (rows, sigmas, smoothing, rates) = match settings.method {
        Method::Auto => (Some(2.0..=9.0), Some(1e-4..=10.0), None, 5.0..=120.0),
        Method::Gak => (None, Some(1e-3..=1e3), Some(1e-6..=1e12), 1.0..=1000.0),
        Method::Dtw => (None, None, Some(1e-6..=1e12), 1.0..=1000.0),
        _ => (Some(1.0..=599.0), Some(1e-5..=10.0), None, 1.0..=1000.0),
    };
    let chosen = [
        ("means", settings.means.then_some(1.0), smoothing.clone()),
        ("rows", settings.rows.map(|rows| rows as f64), rows),
        ("sigma", settings.sigma, sigmas),
        ("smooth", settings.smooth, smoothing),
        ("rate", settings.rate, Some(rates)),
        (
            "window",
            settings.window,
            Some(if settings.method == Method::Auto { 0.3..=10.0 } else { 0.01..=600.0 }),
        ),
    ];
    let method = format!("{:?}", settings.method).to_lowercase();
    for (name, value, range) in chosen {
        let fault = match (value, range) {
            (Some(_), None) => format!("the method {method} has no setting {name:?}"),
            (Some(value), Some(range)) if !range.contains(&value) => {
                format!(
                    "{name} is {value}, and must be {} to {} for the method {method}",
                    range.start(),
                    range.end()
                )
            }
            _ => continue,
        };
        return Err(TrainError::Settings(fault));
    }
    Ok(())
}
