//! Proposes the performances in a recording that nobody has marked.
//!
//! The model is run over the performer at a low strictness, since a wrong suggestion costs one key and a
//! missing one a search. A single gesture's span is then laid around the peak of its score, as the
//! marked spans of its label lie around theirs. What training took for unmarked performances fills the gaps.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Error;
use super::contents::Contents;
use super::recordings::find_people;
use crate::formats::{RowValues, read_frames};
use crate::recognizer::{Detector, EventKind, Kind, Model, Pace, Strictness};
use crate::skeleton::Motion;
use crate::training::evaluation::GRACE;
use crate::training::{Reading, median};

const STRICTNESS: f32 = -2.0;

/// What the page asks for.
#[derive(Deserialize)]
pub(super) struct Request {
    recording: String,
}

#[derive(Serialize)]
pub(super) struct Suggestion {
    label: Arc<str>,
    start: f64,
    end: f64,
    #[serde(skip)]
    score: f32,
}

/// From a `start` event to its `end`.
struct Episode {
    label: usize,
    since: f64,
    end: f64,
    /// The time and value of its highest score.
    peak: (f64, f32),
}

/// The suggestions in order of time. None overlaps a row or another.
pub(super) fn suggest(
    request: &Request,
    contents: &Contents,
    model: &Model,
    unmarked: &[RowValues],
    reading: &Reading,
) -> Result<Vec<Suggestion>, Error> {
    let frames = read_frames(contents.path(&request.recording)?, &reading.options)?;
    let rows = contents.rows_of(&request.recording).filter(|row| row.label.is_some()).collect_vec();
    let (mut people, performer) = find_people(&frames, model.rig(), reading, rows.iter().copied())?;
    let motion = people.take_motion(&performer);
    let Some((&first, &last)) = motion.times.first().zip(motion.times.last()) else { return Ok(Vec::new()) };

    let lenient = model.clone().with_strictness(&Strictness::uniform(STRICTNESS));
    let detections = detect(&motion, lenient.map_err(|error| Error::Refused(error.to_string()))?);

    let shapes = (model.labels().iter().zip(model.kinds()).enumerate())
        .map(|(index, (label, kind))| {
            let own = |row: &&RowValues| kind == Kind::Single && row.label.as_deref() == Some(label);
            let length = median(
                contents.rows.iter().filter(own).filter_map(|row| Some((row.end? - row.start?) as f32)),
            );
            let lead = |row: &RowValues| {
                let (start, end) = (row.start?, row.end? + GRACE);
                let hit =
                    detections.iter().find(|it| it.label == index && (start..=end).contains(&it.peak.0))?;
                Some((hit.peak.0 - start) as f32)
            };
            (length.map(f64::from), median(rows.iter().copied().filter(own).filter_map(lead)).map(f64::from))
        })
        .collect_vec();
    let suggestion = |found: &Episode| {
        let (start, end) = match shapes[found.label] {
            (Some(length), Some(lead)) => (found.peak.0 - lead, found.peak.0 - lead + length),
            (Some(length), None) => (found.since, found.since + length),
            (None, _) => (found.since, found.end),
        };
        let label = model.labels()[found.label].clone();
        Suggestion { label, start: start.max(first), end: end.min(last), score: found.peak.1 }
    };

    let mut taken =
        rows.iter().map(|row| (row.start.unwrap_or(first), row.end.unwrap_or(last))).collect_vec();
    let mut suggestions =
        detections.iter().map(suggestion).sorted_by(|a, b| b.score.total_cmp(&a.score)).collect_vec();
    suggestions.extend(unmarked.iter().filter(|row| row.recording == request.recording).filter_map(|row| {
        Some(Suggestion { label: row.label.as_deref()?.into(), start: row.start?, end: row.end?, score: 0.0 })
    }));
    suggestions.retain_mut(|new| {
        let is_new = fit_between(new, &taken);
        taken.extend(is_new.then_some((new.start, new.end)));
        is_new
    });
    suggestions.sort_by(|a, b| a.start.total_cmp(&b.start));
    Ok(suggestions)
}

/// Cuts a suggestion back from the spans that are `taken`, and says whether most of it is left.
fn fit_between(new: &mut Suggestion, taken: &[(f64, f64)]) -> bool {
    let (length, middle) = (new.end - new.start, new.start.midpoint(new.end));
    for &(start, end) in taken {
        if start.midpoint(end) < middle {
            new.start = new.start.max(end);
        } else {
            new.end = new.end.min(start);
        }
    }
    length > 0.0 && new.end - new.start > length * 2.0 / 3.0
}

fn detect(motion: &Motion, model: Model) -> Vec<Episode> {
    let labels = model.labels().clone();
    let mut detector = Detector::new(Arc::new(model));
    let mut detections = Vec::<Episode>::new();
    for (&t, pose) in motion.times.iter().zip(&motion.poses) {
        detector.push(t, pose, Pace::Decide, &mut |event| {
            if let EventKind::Start { label, since, .. } = event {
                let label = labels.iter().position(|other| *other == label).unwrap_or_default();
                detections.push(Episode { label, since, end: t, peak: (t, f32::NEG_INFINITY) });
            }
        });
        if let (Some(_), Some(open), Ok(scores)) =
            (detector.active(), detections.last_mut(), detector.scores())
        {
            open.end = t;
            if scores[open.label].value > open.peak.1 {
                open.peak = (t, scores[open.label].value);
            }
        }
    }
    detections
}
