//! From a data set's files to the motion of each performer.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::{Footage, Reading, Sensor};
use crate::formats::{BACKGROUND, Dataset, Row};
use crate::skeleton::{Cue, Dims, Frame, People, PerformerError, Person, Rig};
use crate::training::{Progress, TrainError};

/// Why rows have no performer, by their index.
pub(super) type Unclear = BTreeMap<usize, PerformerError>;

/// What is in a data set's files.
#[derive(Default)]
pub(super) struct Contents {
    /// Those of the files in which somebody is seen.
    pub sensors: Vec<Sensor>,
    /// Each in its sensor's own rig. Every row is an entry of exactly one.
    pub recordings: Vec<Footage>,
    pub unclear: Unclear,
}

/// Reads every file, and finds the performer of each row.
pub(super) fn read_all(
    dataset: &Dataset,
    reading: &Reading,
    progress: &dyn Progress,
) -> Result<Contents, TrainError> {
    progress.stage("reading", dataset.recordings.len());
    let rows_of = (0..dataset.rows.len()).into_group_map_by(|&row| dataset.rows[row].recording);
    let files = dataset.load(&reading.options, |source, frames| {
        let contents =
            read(dataset, reading, source, rows_of.get(&source).map_or(&[], Vec::as_slice), &frames);
        progress.step();
        contents
    })?;
    files.into_iter().try_fold(Contents::default(), |mut all, file| {
        let file = file?;
        all.sensors.extend(file.sensors);
        all.recordings.extend(file.recordings);
        all.unclear.extend(file.unclear);
        Ok(all)
    })
}

/// Gives the recordings the same performers in another rig.
pub(super) fn read_again(
    dataset: &Dataset,
    reading: &Reading,
    rig: &Rig,
    recordings: &mut [Footage],
    progress: &dyn Progress,
) -> Result<(), TrainError> {
    progress.stage("reading", dataset.recordings.len());
    // Free the old motions before the new ones are made.
    recordings.iter_mut().for_each(|footage| footage.motion = Arc::default());
    let performers = recordings.iter().map(|footage| (footage.source, &footage.person)).into_group_map();
    let motions = dataset.load(&reading.options, |source, frames| {
        let mut people = find(dataset, reading, source, &frames, rig)?;
        progress.step();
        Ok(performers[&source].iter().map(|person| people.take_motion(person)).collect_vec())
    })?;
    let motions = motions.into_iter().flatten_ok().collect::<Result<Vec<_>, TrainError>>()?;
    recordings.iter_mut().zip(motions).for_each(|(footage, motion)| footage.motion = Arc::new(motion));
    Ok(())
}

fn find(
    dataset: &Dataset,
    reading: &Reading,
    source: usize,
    frames: &[Frame],
    rig: &Rig,
) -> Result<People, TrainError> {
    let frames = if Sensor::of(frames).is_some() { frames } else { &[] };
    People::find(frames, rig, &reading.camera)
        .map_err(|error| TrainError::Data(format!("{}: {error}", dataset.recordings[source].name)))
}

/// One file, whose rows have these indices.
fn read(
    dataset: &Dataset,
    reading: &Reading,
    source: usize,
    rows: &[usize],
    frames: &[Frame],
) -> Result<Contents, TrainError> {
    let sensor = Sensor::of(frames);
    let rig = sensor.as_ref().map_or(Rig { joints: Vec::new(), dims: Dims::Two }, Sensor::rig);
    let mut people = find(dataset, reading, source, frames, &rig)?;
    let (performers, unclear) = assign(&people, &dataset.rows, rows);

    let ids = performers.iter().map(|(person, _)| people.ids(person)).collect_vec();
    let footage = |(index, (person, entries)): (usize, (Person, Vec<usize>))| {
        let motion = people.take_motion(&person);
        let ends = frames.first().into_iter().chain(frames.last()).map(|frame| frame.t);
        let ends = ends.chain(motion.times.first().copied()).chain(motion.times.last().copied());
        let (first, last) = ends.minmax().into_option().unwrap_or_default();
        let others = ids.iter().flatten().filter(|id| !ids[index].contains(id)).cloned().collect();
        let (name, path) = (dataset.recordings[source].name.clone(), dataset.recordings[source].path.clone());
        Footage { name, path, first, last, entries, motion: Arc::new(motion), others, source, person }
    };
    let recordings = performers.into_iter().enumerate().map(footage).collect();
    Ok(Contents { sensors: sensor.into_iter().collect(), recordings, unclear })
}

/// At least one performer, each with their rows; and why some rows have none.
///
/// Rows that are about nobody in particular go to the first performer, or else to whoever moves most.
fn assign(people: &People, all: &[Row], rows: &[usize]) -> (Vec<(Person, Vec<usize>)>, Unclear) {
    let (cued, mut rest): (Vec<usize>, Vec<usize>) = rows.iter().partition(|&&row| {
        all[row].person.is_some() || all[row].label.as_deref().is_some_and(|label| label != BACKGROUND)
    });
    let cue = |&row: &usize| Cue::new(all[row].start, all[row].end, all[row].person.as_deref());
    let (mut performers, mut unclear) = (Vec::<(Person, Vec<usize>)>::new(), BTreeMap::new());
    for (found, &row) in people.performers(&cued.iter().map(cue).collect_vec()).into_iter().zip(&cued) {
        match found {
            Ok(person) => match performers.iter_mut().find(|(known, _)| *known == person) {
                Some((_, own)) => own.push(row),
                None => performers.push((person, vec![row])),
            },
            Err(cause) => {
                unclear.insert(row, cause);
                rest.push(row);
            }
        }
    }
    if performers.is_empty() {
        performers.push((people.most_active(), Vec::new()));
    }
    performers[0].1.extend(rest);
    performers[0].1.sort_unstable();
    (performers, unclear)
}
