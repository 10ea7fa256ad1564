//! Fits the default recogniser.

mod body;
mod calibrate;
mod clips;
mod examples;
mod excerpt;
mod lessons;
mod live;
mod material;
mod needs;
mod rehearsal;
mod ridge;

use itertools::Itertools;

use self::body::{Body, Part};
use self::material::{Material, Want};
use super::{Align, Corpus, Fitted, Progress, Settings, TrainError};
use crate::geometry::dense::FactorError;
use crate::recognizer::Classifier;
use crate::recognizer::auto::class::Calibration;
use crate::recognizer::auto::features::{Features, ticks};
use crate::recognizer::auto::gram::View;
use crate::recognizer::auto::linear::Linear;
use crate::recognizer::auto::segments::{POSTURE, Segments};
use crate::recognizer::auto::{AutoModel, LiveScorer};

const RATE: f64 = 15.0;

impl From<FactorError> for TrainError {
    fn from(error: FactorError) -> Self {
        Self::Data(format!("the takes cannot be fitted: {error}"))
    }
}

struct Plan {
    body: Body,
    material: Material,
    lens: Linear,
    live: Vec<View>,
    clips: Vec<View>,
}

fn plan(corpus: &Corpus, settings: &Settings) -> Result<Plan, TrainError> {
    let rate = settings.rate.unwrap_or(RATE);
    let body = Body::of(corpus, settings.align != Some(Align::None))?;
    let material = Material::of(corpus, &body.build, rate);
    if material.shots.is_empty() {
        return Err(TrainError::Data("no take shows enough of a body to learn from".into()));
    }
    let known = material.reels.iter().flat_map(|reel| reel.figures.frames().zip(&reel.wants));
    let known = known.filter(|(_, want)| **want != Want::Unknown).map(|(figure, _)| figure).collect_vec();
    let figures = known.iter().copied().step_by(known.len().div_ceil(5000).max(1)).collect_vec();
    let mut parts = vec![(Part::Whole, POSTURE.max(20)), (Part::Stance, 12), (Part::Arms, 12)];
    parts.extend((0..body.arms.len()).map(|side| (Part::Arm(side), 8)));
    let lens = body.lens(&figures, &parts)?;
    let views = |spec: String, sigma: f32, change: f32| {
        let view = |word: &str| {
            let part = match &word[..1] {
                "B" => Part::Whole,
                "G" => Part::Stance,
                "A" => Part::Arms,
                "L" => Part::Arm(0),
                _ => Part::Arm(1),
            };
            let place = parts.iter().position(|other| other.0 == part)?;
            let n: Vec<usize> = word[1..].split('.').map(|n| n.parse().unwrap()).collect();
            let pace = |n: usize| ticks(n as f64 / RATE, rate);
            Some(View {
                first: parts[..place].iter().map(|part| part.1).sum(),
                components: n[0],
                rows: n[1],
                lag: pace(n[2]),
                columns: n[3],
                step: pace(n[4]),
                change,
                sigma,
            })
        };
        spec.split('+').filter_map(view).collect_vec()
    };
    let live = views(String::from("L5.4.2.6.1+R5.4.2.6.1+G6.4.2.6.1+B10.4.4.8.2"), 0.01f32, 2.0f32);
    let clips = views(String::from("L6.4.2.1.1+R6.4.2.1.1+G8.4.2.1.1+B20.4.2.1.1"), 0.003f32, 1.5f32);
    Ok(Plan { body, material, lens, live, clips })
}

pub(super) fn fit(
    corpus: &Corpus,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<Fitted, TrainError> {
    let Plan { body, material, lens, live, clips } = plan(corpus, settings)?;
    let rate = material.rate;
    let (clips, findings) = clips::fit(corpus, &body.build, &lens, clips, rate, progress)?;
    let live = match settings.clips_only {
        false => live::draft(&material, &body, &lens, live, progress)?.finish(corpus, &material, &body)?,
        true => LiveScorer {
            features: Features { views: Vec::new(), segments: Segments::new(Vec::new(), 1.0) },
            centres: Linear::default(),
            classes: Vec::new(),
            calibration: Calibration { confidences: vec![0.5], level: 1.0 },
        },
    };
    let thresholds = vec![live.calibration.confidence(live.calibration.level); corpus.labels.len()];
    let model = AutoModel { rate, build: body.build, lens, live, clips };
    Ok(Fitted { classifier: Classifier::Auto(Box::new(model)), rate, thresholds, findings })
}
