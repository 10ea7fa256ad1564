//! Held-out recordings, played frame by frame through the recogniser that the daemon runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::folds::Folds;
use super::refit::{for_each_rig, train_without};
use crate::formats::read_frames;
use crate::recognizer::{EndReason, Event, EventKind, Model, Pace, Recognizer, Refusal, Strictness};
use crate::skeleton::{Frame, PersonId};
use crate::training::tally::{Playback, StreamFigures, Truth};
use crate::training::{Collection, Entry, Progress, Settings, TrainError};

/// Every event of a cross-validation on streams.
#[derive(Clone, Debug)]
pub struct StreamResults {
    /// The collection's labels.
    pub labels: Vec<Arc<str>>,
    /// What each fold's model, at the settings' strictness, gave on each of the fold's recordings.
    pub playbacks: Vec<Playback>,
    /// The figures with every label's strictness set to each of the values asked for.
    pub sweep: Vec<(f32, StreamFigures)>,
}

impl StreamResults {
    /// The figures of all labels together.
    pub fn figures(&self) -> StreamFigures {
        StreamFigures::of(&self.playbacks, None)
    }

    /// The figures of each label.
    pub fn by_label(&self) -> BTreeMap<Arc<str>, StreamFigures> {
        let figures = (0..).map(|label| StreamFigures::of(&self.playbacks, Some(label)));
        self.labels.iter().cloned().zip(figures).collect()
    }
}

/// Trains without each fold, and plays that fold's recordings: at the settings' strictness, and again at each of `sweep`.
///
/// A recording that is only partly held out is played whole, and scored where it is held out.
pub fn streams(
    collection: &Collection,
    settings: &Settings,
    folds: &Folds,
    sweep: &[f32],
    progress: &dyn Progress,
) -> Result<StreamResults, TrainError> {
    progress.stage("folds", folds.count());
    let mut playbacks = vec![Vec::new(); 1 + sweep.len()];
    let mut run = |collection: &Collection, fold| {
        let model = Arc::new(train_without(collection, settings, folds, fold)?);
        let at = |&strictness: &f32| {
            (*model).clone().with_strictness(&Strictness::uniform(strictness)).map(Arc::new)
        };
        let models: Result<Vec<_>, _> = [Ok(model.clone())].into_iter().chain(sweep.iter().map(at)).collect();
        let models = models.map_err(|error| TrainError::Settings(error.to_string()))?;

        let played: Vec<Vec<Playback>> = (0..collection.recordings.len())
            .into_par_iter()
            .map(|recording| play(collection, recording, |entry| folds.tests(fold, entry), &models))
            .collect::<Result<_, _>>()?;
        for of_each_model in played {
            playbacks.iter_mut().zip(of_each_model).for_each(|(all, playback)| all.push(playback));
        }
        progress.step();
        Ok(())
    };
    for_each_rig(collection, folds, |collection, set| {
        set.iter().try_for_each(|&fold| run(collection, fold))
    })?;
    let swept = playbacks.split_off(1);
    Ok(StreamResults {
        labels: collection.labels.clone(),
        playbacks: playbacks.remove(0),
        sweep: sweep.iter().copied().zip(swept.iter().map(|all| StreamFigures::of(all, None))).collect(),
    })
}

/// What each model gives on a recording's tested entries; nothing if it has none.
fn play(
    collection: &Collection,
    recording: usize,
    tested: impl Fn(usize) -> bool,
    models: &[Arc<Model>],
) -> Result<Vec<Playback>, TrainError> {
    let source = &collection.recordings[recording];
    let entries: Vec<&Entry> = (source.entries.iter().copied())
        .filter(|&entry| tested(entry))
        .map(|entry| &collection.entries[entry])
        .filter(|entry| entry.is_labelled())
        .collect();
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let truth = |entry: &&Entry| Some(Truth::new(entry.label()?, entry.span.start, entry.span.end));
    let silent = Playback {
        recording,
        seconds: entries.iter().map(|entry| source.seconds_within(&entry.reach)).sum(),
        truths: entries.iter().filter_map(truth).collect(),
        starts: Vec::new(),
    };

    let frames = read_frames(&source.path, &collection.reading.options)?;
    let hear = |model: &Arc<Model>| {
        let mut playback = silent.clone();
        let events = recognise(
            &frames,
            &source.others,
            Recognizer::new(model.clone(), collection.reading.camera.clone()),
        )
        .map_err(|refusal| TrainError::Data(format!("{}: {refusal}", source.name)))?;
        for (place, Event { t, person, kind }) in events.iter().enumerate() {
            let (&t, &EventKind::Start { ref label, confidence, .. }) = (t, kind) else { continue };
            let label = collection.label_index(label);
            let claims = playback.truths.iter().any(|truth| truth.label == label && truth.covers(t));
            if (claims || entries.iter().any(|entry| entry.reach.contains(&t)))
                && let Some(truth) = playback.hear(label, t, confidence)
            {
                // Only an end that the performer caused says how soon a label lets go.
                let end = events[place..]
                    .iter()
                    .find(|later| later.person == *person && matches!(later.kind, EventKind::End { .. }));
                let end =
                    end.filter(|end| matches!(end.kind, EventKind::End { reason: EndReason::Finished, .. }));
                truth.end_delay = end.map(|end| end.t - truth.end);
            }
        }
        Ok(playback)
    };
    models.iter().map(hear).collect()
}

/// The events that are not the `others`'.
fn recognise(
    frames: &[Frame],
    others: &[PersonId],
    mut recognizer: Recognizer,
) -> Result<Vec<Event>, Refusal> {
    let mut events = Vec::new();
    for frame in frames {
        match recognizer.push(frame, Pace::Decide, &mut events) {
            Ok(()) | Err(Refusal::Time(_)) => {}
            Err(refusal) => return Err(refusal),
        }
    }
    events.retain(|event| event.person.as_ref().is_none_or(|id| !others.contains(id)));
    Ok(events)
}
