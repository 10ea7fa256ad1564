//! From a data set's files to a [`Collection`].

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;

use super::joints::{FEWEST, Visibility, common_rig, is_usable};
use super::read::{Contents, Unclear, read_again, read_all};
use super::{Collection, Entry, Footage, Reading, Role};
use crate::formats::{BACKGROUND, Dataset, ReadError, Row};
use crate::recognizer::Method;
use crate::skeleton::Rig;
use crate::training::tally::GRACE;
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
        // Usually each recording's own rig is the common one, and this is the only pass.
        let Contents { sensors, mut recordings, unclear } = read_all(dataset, reading, progress)?;
        let distinct = sensors.iter().unique_by(|sensor| (sensor.layout.joints(), sensor.dims)).collect_vec();
        if distinct.iter().any(|sensor| reading.camera.mirrors_depth(&sensor.layout, sensor.dims)) {
            log::warn!(
                "a depth sensor's 3D joints are not mirrored, so mirroring them reverses left and right"
            );
        }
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
            read_again(dataset, reading, &rig, &mut recordings, progress)?;
        }

        let (labels, subjects, entries) = list_entries(dataset, &recordings, &unclear);
        report_unclear(dataset, &entries, &unclear)?;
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
        collection.warn_of_waste(&unclear);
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
        read_again(&self.dataset, &self.reading, &rig, &mut self.recordings, progress)?;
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

    fn warn_of_waste(&self, unclear: &Unclear) {
        for (row, Entry { name, span, role, .. }) in self.entries.iter().enumerate() {
            let Footage { first, last, .. } = self.recordings[span.recording];
            match role {
                Role::Unusable(_) if span.start > last || span.end < first => {
                    log::warn!("skipping {name}: the recording runs from {first:.2} to {last:.2} s");
                }
                Role::Unusable(_) => log::warn!("skipping {name}: it has no usable frame"),
                Role::Unlabelled if unclear.contains_key(&row) => {}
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

/// Warns of the rows that have no performer. If that leaves a label with no take, it is an error.
fn report_unclear(dataset: &Dataset, entries: &[Entry], unclear: &Unclear) -> Result<(), TrainError> {
    let explain = |row: usize| {
        let (file, line) = (dataset.file.display(), dataset.rows[row].line);
        let cause = &unclear[&row];
        format!(
            "{}: {cause}; give the performer's id in a column `person` of {file}, line {line}",
            entries[row].name
        )
    };
    let label = |row: usize| dataset.rows[row].label.as_deref().filter(|&label| label != BACKGROUND);
    let kept: Vec<_> =
        (0..entries.len()).filter(|row| !unclear.contains_key(row)).map(label).unique().collect();
    let rows = || unclear.keys().copied();
    if let Some(lost) = rows().filter_map(label).find(|&label| !kept.contains(&Some(label))) {
        let causes = rows().filter(|&row| label(row) == Some(lost)).take(10).map(explain).join("\n  ");
        return Err(TrainError::Data(format!("no take of {lost:?} has a clear performer:\n  {causes}")));
    }
    rows().for_each(|row| log::warn!("skipping {}", explain(row)));
    Ok(())
}

/// The labels, subjects and entries of a data set.
fn list_entries(
    dataset: &Dataset,
    recordings: &[Footage],
    unclear: &Unclear,
) -> (Vec<Arc<str>>, Vec<String>, Vec<Entry>) {
    let rows = &dataset.rows;
    let gestures = rows.iter().filter_map(|row| row.label.as_deref()).filter(|&label| label != BACKGROUND);
    let labels: Vec<Arc<str>> = gestures.sorted().dedup().map(Arc::from).collect();
    let subjects = rows.iter().map(|row| Subject::of(row, dataset)).sorted().dedup().collect_vec();

    let entry = |(index, recording): (usize, usize)| {
        let (row, footage) = (&rows[index], &recordings[recording]);
        let start = row.start.unwrap_or(footage.first);
        let end = row.end.unwrap_or(footage.last).max(start);
        let subject = subjects.partition_point(|other| *other < Subject::of(row, dataset));
        Entry {
            name: match (row.start, row.end) {
                (None, None) => footage.name.clone(),
                _ => format!("{} from {start:.2} to {end:.2} s", footage.name),
            },
            span: Span { recording, subject, start, end },
            role: match row.label.as_deref().filter(|_| !unclear.contains_key(&index)) {
                None => Role::Unlabelled,
                Some(BACKGROUND) => Role::Background,
                Some(label) => Role::Take(labels.partition_point(|other| &**other < label)),
            },
            reach: f64::NEG_INFINITY..f64::INFINITY,
        }
    };
    let owners =
        recordings.iter().enumerate().flat_map(|(at, it)| it.entries.iter().map(move |&row| (row, at)));
    let mut entries = owners.sorted_unstable().map(entry).collect_vec();
    recordings.iter().for_each(|footage| share_out(footage, &mut entries));

    (labels, subjects.iter().map(Subject::name).collect(), entries)
}

/// Who a row shows, in the order of [`Collection::subjects`].
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Subject<'a> {
    Named { length: usize, name: &'a str },
    Unknown { recording: usize, name: &'a str },
}

impl<'a> Subject<'a> {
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
