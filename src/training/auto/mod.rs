//! Fits the default recogniser.
//!
//! The recordings become figures ([`material`]). From those come [`lessons`]: the takes and the
//! background, varied, and negatives that are made up. Their [`examples`] give the class centres by
//! [`ridge`] regression. Models that each lack a third of the people then hold a [`rehearsal`] on
//! that third, which is what gates, levels and confidences are [calibrated](calibrate) on.

mod body;
mod calibrate;
mod clips;
mod examples;
mod excerpt;
mod findings;
mod lessons;
mod live;
mod material;
mod needs;
mod negatives;
mod rehearsal;
mod ridge;
mod views;

use self::body::Body;
use self::material::Material;
use self::views::Views;
use super::{Align, Corpus, Fitted, Progress, Settings, TrainError};
use crate::geometry::dense::FactorError;
use crate::recognizer::Classifier;
use crate::recognizer::auto::{AutoModel, LiveScorer};

/// Decisions a second.
const RATE: f64 = 15.0;

impl From<FactorError> for TrainError {
    fn from(error: FactorError) -> Self {
        Self::Data(format!("the takes cannot be fitted: {error}"))
    }
}

pub(super) fn fit(
    corpus: &Corpus,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Fitted, TrainError> {
    check(settings).map_err(TrainError::Settings)?;
    let rate = settings.rate.unwrap_or(RATE);
    let body = Body::of(corpus, settings.align != Some(Align::None))?;
    let material = Material::of(corpus, &body.build, rate)?;
    let views = Views::of(&body, &material, settings)?;

    let (clips, findings) = clips::fit(corpus, &body.build, &views, rate, progress)?;
    let live = match settings.clips_only {
        true => LiveScorer::none(),
        false => live::fit(corpus, &material, &body, &views, progress)?,
    };
    let thresholds = vec![live.calibration.confidence(live.calibration.level); corpus.labels.len()];
    let model = AutoModel { rate, build: body.build, lens: views.lens, live, clips };
    Ok(Fitted { classifier: Classifier::Auto(Box::new(model)), rate, thresholds, findings })
}

fn check(settings: &Settings) -> Result<(), String> {
    if settings.smooth.is_some() || settings.means {
        return Err("--smooth and --means go with --method gak or dtw".into());
    }
    let ranges = [
        ("--rows", settings.rows.map(|rows| rows as f64), 2.0, 9.0),
        ("--sigma", settings.sigma, 1e-4, 10.0),
        ("--window", settings.window, 0.3, 10.0),
        ("--rate", settings.rate, 5.0, 120.0),
    ];
    for (flag, value, low, high) in ranges {
        if let Some(value) = value.filter(|value| !(low..=high).contains(value)) {
            return Err(format!("{flag} is {value}; the default recogniser takes {low} to {high}"));
        }
    }
    Ok(())
}

/// The error for a label, or for all, of which nothing can be learned.
fn unseen(label: &str) -> TrainError {
    TrainError::Data(format!("no take of {label} shows enough of a body to learn from"))
}
