//! From a data set's files to a [`Collection`].

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;

use super::joints::{FEWEST, Sensor, Visibility, common_rig, is_usable};
use super::{Collection, Entry, Footage, Reading, Role};
use crate::formats::{BACKGROUND, Dataset, ReadError, Row};
use crate::recognizer::Method;
use crate::skeleton::{Motion, Rig, performer};
use crate::training::evaluation::GRACE;
use crate::training::{Progress, Span, TrainError};

impl From<ReadError> for TrainError {
    fn from(error: ReadError) -> Self {
        Self::Data(error.to_string())
    }
}

impl Collection {
    /// Reads every recording, on all cores, and chooses the joints for `method`. It logs what it leaves out.
    ///
    /// The joints are those that all recordings have and the takes mostly show. The papers' methods
    /// need whole frames, so for them each label's takes must mostly show a joint.
    pub fn load(
        dataset: &Dataset,
        reading: &Reading,
        method: Method,
        progress: &dyn Progress,
    ) -> Result<Self, TrainError> {
        dataset.check_labels()?;
        let read = |rig: Option<&Rig>| read_all(dataset, reading, rig, progress);

        // Usually each recording's own rig is the common one, and this is the only pass.
        let (sensors, mut recordings) = read(None)?;
        let distinct =
            sensors.iter().flatten().unique_by(|sensor| (sensor.layout.joints(), sensor.dims)).collect_vec();
        let Some(rig) = common_rig(&distinct) else {
            return Err(TrainError::Data(format!(
                "nobody is seen in any recording of {}",
                dataset.file.display()
            )));
        };
        if rig.joints.len() < FEWEST {
            let layouts = distinct.iter().map(|sensor| sensor.layout.name()).join(", ");
            return Err(TrainError::Data(format!(
                "fewer than two joints are common to the recordings ({layouts})"
            )));
        }
        if distinct.iter().any(|sensor| sensor.rig() != rig) {
            log::info!(
                "the recordings differ, and share {} joints in {}D",
                rig.joints.len(),
                rig.dims.count()
            );
            recordings.clear();
            recordings = read(Some(&rig))?.1;
        }

        let (labels, subjects, entries) = list_entries(dataset, &mut recordings);
        let takes = entries.iter().enumerate().filter_map(|(index, entry)| {
            let Span { recording, start, end, .. } = entry.span;
            let group = entry.label().map(|label| if method == Method::Auto { 0 } else { label })?;
            Some((index, group, recordings[recording].motion.between(start, end)))
        });
        let visibility = Visibility::measure(rig.clone(), takes);
        let chosen = visibility.choose(|_| true)?;
        let (dataset, reading) = (dataset.clone(), reading.clone());
        let mut collection =
            Self { rig, labels, subjects, recordings, entries, reading, dataset, visibility };
        if chosen != collection.rig {
            let lacking =
                collection.rig.joints.iter().filter(|joint| chosen.index(joint).is_none()).join(", ");
            log::info!("leaving out joints that are mostly missing: {lacking}");
            collection.change_rig(chosen, progress)?;
        }
        collection.set_aside_unusable();
        collection.warn_of_waste();
        Ok(collection)
    }

    /// The rig that [`load`](Self::load) would choose from only the entries that pass `keep`.
    pub(in crate::training) fn rig_of(&self, keep: impl Fn(usize) -> bool) -> Result<Rig, TrainError> {
        self.visibility.choose(keep)
    }

    /// The same entries in `rig`. If that is not its own, the recordings are read again.
    pub(in crate::training) fn in_rig(&self, rig: Rig) -> Result<Cow<'_, Self>, TrainError> {
        if rig == self.rig {
            return Ok(Cow::Borrowed(self));
        }
        let mut other = self.clone();
        other.change_rig(rig, &())?;
        other.set_aside_unusable();
        Ok(Cow::Owned(other))
    }

    fn change_rig(&mut self, rig: Rig, progress: &dyn Progress) -> Result<(), TrainError> {
        // Free the old motions before the new ones are made.
        self.recordings.iter_mut().for_each(|footage| footage.motion = Arc::default());
        let (_, fresh) = read_all(&self.dataset, &self.reading, Some(&rig), progress)?;
        self.recordings.iter_mut().zip(fresh).for_each(|(footage, fresh)| footage.motion = fresh.motion);
        self.rig = rig;
        Ok(())
    }

    fn set_aside_unusable(&mut self) {
        for index in 0..self.entries.len() {
            let Some(label) = self.entries[index].label() else { continue };
            let usable = is_usable(self.clip(index));
            self.entries[index].role = if usable { Role::Take(label) } else { Role::Unusable(label) };
        }
    }

    fn warn_of_waste(&self) {
        for Entry { name, span, role, .. } in &self.entries {
            let Footage { first, last, .. } = self.recordings[span.recording];
            match role {
                Role::Unusable(_) if span.start > last || span.end < first => {
                    log::warn!("skipping {name}: the recording runs from {first:.2} to {last:.2} s");
                }
                Role::Unusable(_) => log::warn!("skipping {name}: it has no usable frame"),
                Role::Unlabelled => log::warn!("skipping {name}: it has no label"),
                Role::Take(_) | Role::Background => {}
            }
        }
        for (index, label) in self.labels.iter().enumerate() {
            if !self.entries.iter().any(|entry| entry.role == Role::Take(index)) {
                log::warn!("{label:?} has no usable take, and will not be recognised");
            }
        }
    }
}

/// The labels, subjects and entries of a data set. Each recording learns which entries are its own.
fn list_entries(dataset: &Dataset, recordings: &mut [Footage]) -> (Vec<Arc<str>>, Vec<String>, Vec<Entry>) {
    let rows = &dataset.rows;
    let gestures = rows.iter().filter_map(|row| row.label.as_deref()).filter(|&label| label != BACKGROUND);
    let labels: Vec<Arc<str>> = gestures.sorted().dedup().map(Arc::from).collect();
    let performers = rows.iter().map(|row| Performer::of(row, dataset)).sorted().dedup().collect_vec();

    let entry = |row: &Row| {
        let footage = &recordings[row.recording];
        let start = row.start.unwrap_or(footage.first);
        let end = row.end.unwrap_or(footage.last).max(start);
        let subject = performers.partition_point(|other| *other < Performer::of(row, dataset));
        Entry {
            name: match (row.start, row.end) {
                (None, None) => footage.name.clone(),
                _ => format!("{} from {start:.2} to {end:.2} s", footage.name),
            },
            span: Span { recording: row.recording, subject, start, end },
            role: match row.label.as_deref() {
                None => Role::Unlabelled,
                Some(BACKGROUND) => Role::Background,
                Some(label) => Role::Take(labels.partition_point(|other| &**other < label)),
            },
            reach: f64::NEG_INFINITY..f64::INFINITY,
        }
    };
    let mut entries = rows.iter().map(entry).collect_vec();
    for (index, row) in rows.iter().enumerate() {
        recordings[row.recording].entries.push(index);
    }
    recordings.iter().for_each(|footage| share_out(footage, &mut entries));

    (labels, performers.iter().map(Performer::name).collect(), entries)
}

/// Who a row shows, in the order of [`Collection::subjects`].
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Performer<'a> {
    Named { length: usize, name: &'a str },
    Unknown { recording: usize, name: &'a str },
}

impl<'a> Performer<'a> {
    fn of(row: &'a Row, dataset: &'a Dataset) -> Self {
        match row.subject.as_deref() {
            Some(name) => Self::Named { length: name.chars().count(), name },
            None => Self::Unknown { recording: row.recording, name: &dataset.recordings[row.recording].name },
        }
    }

    fn name(&self) -> String {
        let (Self::Named { name, .. } | Self::Unknown { name, .. }) = self;
        (*name).to_owned()
    }
}

/// Each recording's sensor, and its performer in `rig` or else in the sensor's own.
fn read_all(
    dataset: &Dataset,
    reading: &Reading,
    rig: Option<&Rig>,
    progress: &dyn Progress,
) -> Result<(Vec<Option<Sensor>>, Vec<Footage>), TrainError> {
    progress.stage("reading", dataset.recordings.len());
    let read = dataset.load(&reading.options, |index, frames| {
        let source = &dataset.recordings[index];
        let sensor = Sensor::of(&frames);
        let motion = match &sensor {
            Some(sensor) => performer(&frames, rig.unwrap_or(&sensor.rig()), &reading.camera)
                .map_err(|error| TrainError::Data(format!("{}: {error}", source.name)))?,
            None => Motion::default(),
        };
        let ends = frames.first().into_iter().chain(frames.last()).map(|frame| frame.t);
        let ends = ends.chain(motion.times.first().copied()).chain(motion.times.last().copied());
        let (first, last) = ends.minmax().into_option().unwrap_or_default();
        progress.step();
        let (name, path) = (source.name.clone(), source.path.clone());
        Ok((sensor, Footage { name, path, first, last, entries: Vec::new(), motion: Arc::new(motion) }))
    })?;
    read.into_iter().collect()
}

/// Divides a recording among its entries: halfway between spans, but leaving each its time for a late event.
fn share_out(footage: &Footage, entries: &mut [Entry]) {
    let in_time = (footage.entries.iter().copied())
        .filter(|&entry| entries[entry].is_labelled())
        .sorted_by(|&a, &b| entries[a].span.start.total_cmp(&entries[b].span.start));
    for (earlier, later) in in_time.tuple_windows() {
        let (end, start) = (entries[earlier].span.end, entries[later].span.start);
        let border = end.midpoint(start).max(end + GRACE).min(start);
        entries[earlier].reach.end = border;
        entries[later].reach.start = border;
    }
}
