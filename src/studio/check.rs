//! How a model of the data set does on held-out takes, as `eval --stream` measures it.

use std::sync::Mutex;

use itertools::Itertools;
use serde_json::{Value, json};

use super::contents::Contents;
use super::trainer::has_gestures;
use super::{Config, Error};
use crate::daemon::lock;
use crate::formats::{Dataset, RowValues};
use crate::training::evaluation::{self, Folds, Playback, Protocol, StreamResults, Truth, Unit};
use crate::training::{Collection, Entry, Mistake, Report, Settings, mistakes};

/// Few, since somebody is waiting. With the usual three takes, each fold holds out one.
const FOLDS: usize = 3;
/// The seconds before a false event that are shown, and half as many after it.
const LEAD_UP: f64 = 2.0;

/// Runs one check at a time, and keeps the last.
#[derive(Default)]
pub(super) struct Checker(Mutex<Option<(String, Settings, Value)>>);

impl Checker {
    pub(super) fn results(
        &self,
        config: &Config,
        contents: &Contents,
        settings: Settings,
    ) -> Result<Value, Error> {
        let mut last = lock(&self.0);
        last.take_if(|(version, used, _)| *version != contents.version || *used != settings);
        if let Some((.., results)) = &*last {
            return Ok(results.clone());
        }
        if !has_gestures(contents) {
            return Err(Error::Refused("teach a gesture or mark some spans first".into()));
        }
        let results = measure(config, &settings)?;
        *last = Some((contents.version.clone(), settings, results.clone()));
        Ok(results)
    }
}

fn measure(config: &Config, settings: &Settings) -> Result<Value, Error> {
    let dataset = Dataset::open(&config.dataset)?;
    let collection = Collection::load(&dataset, &config.reading(), settings.method, &())?;
    let (unit, units, held_out) = unit_of(&collection, &dataset)?;
    let folds = Folds::new(&collection, &Protocol::HoldOut { unit, folds: Some(units.min(FOLDS)) })?;
    let results = evaluation::streams(&collection, settings, &folds, &Report::STRICTNESSES, &())?;

    let mut examples = examples(&results, &collection, &dataset).into_group_map();
    let labels = results.by_label().into_iter().enumerate().map(|(index, (label, figures))| {
        json!({ "label": label, "figures": figures, "mistakes": examples.remove(&index).unwrap_or_default() })
    });
    let levels =
        results.sweep.iter().map(|(level, figures)| json!({ "strictness": level, "figures": figures }));
    Ok(json!({
        "held_out": held_out,
        "figures": results.figures(),
        "levels": levels.collect_vec(),
        "labels": labels.collect_vec(),
    }))
}

/// The largest unit of which every label has several, how many there are, and what to call the test.
fn unit_of(collection: &Collection, dataset: &Dataset) -> Result<(Unit, usize, &'static str), Error> {
    let entries = || collection.entries.iter().enumerate();
    let of_label = |label| entries().filter(move |(_, entry)| entry.label() == Some(label));
    let repeated = (0..collection.labels.len()).filter(|&label| of_label(label).count() > 1).collect_vec();
    if repeated.is_empty() {
        return Err(Error::Refused("a label needs two takes, so that one can be held out".into()));
    }
    let spread = |unit: fn(&Entry) -> usize| {
        let is_spread =
            repeated.iter().all(|&label| !of_label(label).map(|(_, entry)| unit(entry)).all_equal());
        is_spread.then(|| collection.entries.iter().map(unit).unique().count())
    };
    let is_named = dataset.rows.iter().any(|row| row.subject.is_some());
    let by_subject = spread(|entry| entry.span.subject).filter(|_| is_named);
    Ok(match (by_subject, spread(|entry| entry.span.recording)) {
        (Some(count), _) => (Unit::Subject, count, "people whom it had not seen"),
        (None, Some(count)) => (Unit::Recording, count, "recordings that it had not seen"),
        (None, None) => (Unit::Clip, collection.entries.len(), "takes that it had not seen"),
    })
}

/// Each mistake as a span that the page can play, with the label under which it is listed.
fn examples<'a>(
    results: &'a StreamResults,
    collection: &'a Collection,
    dataset: &'a Dataset,
) -> impl Iterator<Item = (usize, Value)> {
    let example = move |playback: &Playback, mistake| {
        let footage = &collection.recordings[playback.recording];
        let row = |truth: &Truth| {
            let is_own =
                |entry: &Entry| entry.label() == Some(truth.label) && entry.span.start == truth.start;
            let entry = footage.entries.iter().find(|&&entry| is_own(&collection.entries[entry]))?;
            Some(RowValues::of(&dataset.rows[*entry], dataset))
        };
        let (label, kind, span, other) = match mistake {
            Mistake::Missed(truth) => (truth.label, "missed", row(truth)?, None),
            Mistake::Repeat(truth) => (truth.label, "repeat", row(truth)?, None),
            Mistake::Confused(truth, start) => (truth.label, "confused", row(truth)?, Some(start.label)),
            Mistake::Unprompted(start) => {
                let span = RowValues {
                    recording: footage.name.clone(),
                    label: Some(results.labels[start.label].to_string()),
                    start: Some((start.t - LEAD_UP).max(footage.first)),
                    end: Some(start.t + LEAD_UP / 2.0),
                    ..RowValues::default()
                };
                (start.label, "false", span, None)
            }
        };
        let mut example = json!(span);
        example["kind"] = kind.into();
        example["other"] = json!(other.map(|other| &results.labels[other]));
        Some((label, example))
    };
    results.playbacks.iter().flat_map(move |it| mistakes(it).filter_map(move |mistake| example(it, mistake)))
}
