//! Keeps the model up to date with the data set.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use serde::Serialize;

use super::contents::{Contents, Folder};
use super::{Config, Error};
use crate::daemon::lock;
use crate::formats::{BACKGROUND, RowValues};
use crate::recognizer::{Model, Strictness};
use crate::teaching::{Retrained, Setup, train_and_save};
use crate::training::{Finding, Settings};

/// Training waits until the rows have stood for so long, as more changes tend to follow one.
const PAUSE: Duration = Duration::from_millis(300);

/// What came of training on one version of the rows.
#[derive(Default)]
pub(super) struct Outcome {
    /// `None` before the first training.
    source: Option<(String, Settings)>,
    pub model: Option<Arc<Model>>,
    pub failure: Option<String>,
    weak: bool,
    warnings: Vec<String>,
    odd: Vec<RowValues>,
    /// What looks like a performance, and has no row.
    pub unmarked: Vec<RowValues>,
}

/// How the model stands, as the page gets it.
#[derive(Serialize)]
pub(super) struct Status {
    file: String,
    busy: bool,
    labels: usize,
    strictness: f32,
    failure: Option<String>,
    weak: bool,
    warnings: Vec<String>,
    odd: Vec<RowValues>,
    unmarked: Vec<RowValues>,
}

pub(super) struct Trainer {
    config: Arc<Config>,
    folder: Arc<Folder>,
    setup: Mutex<Setup>,
    latest: Mutex<Arc<Outcome>>,
    training: Mutex<()>,
}

impl Trainer {
    pub(super) fn new(config: Arc<Config>, folder: Arc<Folder>) -> Self {
        let setup = Mutex::new(config.setup.clone());
        Self { config, folder, setup, latest: Mutex::default(), training: Mutex::default() }
    }

    pub(super) fn settings(&self) -> Settings {
        lock(&self.setup).training.clone()
    }

    /// Gives every label this strictness from now on. The data set remembers it.
    pub(super) fn set_strictness(&self, strictness: f32) -> Result<String, Error> {
        if !Strictness::RANGE.contains(&strictness) {
            return Err(Error::Refused(format!("{strictness} is not a strictness")));
        }
        let mut setup = lock(&self.setup);
        let mut chosen = setup.clone();
        chosen.training.strictness = Strictness::uniform(strictness);
        chosen.save(&self.config.dataset)?;
        *setup = chosen;
        Ok(format!("Strictness {strictness}"))
    }

    /// The last outcome, which may be of older rows.
    pub(super) fn latest(&self) -> Arc<Outcome> {
        lock(&self.latest).clone()
    }

    pub(super) fn status(&self, contents: &Contents) -> Status {
        let (latest, settings) = (self.latest(), self.settings());
        Status {
            file: self.config.model.display().to_string(),
            labels: latest.model.as_ref().map_or(0, |model| model.labels().len()),
            strictness: settings.strictness.all.unwrap_or_default(),
            busy: has_gestures(contents) && latest.source != Some((contents.version.clone(), settings)),
            failure: latest.failure.clone(),
            weak: latest.weak,
            warnings: latest.warnings.clone(),
            odd: latest.odd.clone(),
            unmarked: latest.unmarked.clone(),
        }
    }

    /// The outcome for the rows as they are, after training if need be.
    pub(super) fn current(&self) -> Arc<Outcome> {
        let _training = lock(&self.training);
        let (contents, setup) = (self.folder.contents(), lock(&self.setup).clone());
        let source = Some((contents.version.clone(), setup.training.clone()));
        if self.latest().source != source {
            let outcome = self.train(&contents, &setup);
            *lock(&self.latest) = Arc::new(Outcome { source, ..outcome });
        }
        self.latest()
    }

    /// Retrains whenever the rows have changed and come to rest, unless it is told to `wait`.
    pub(super) fn follow(&self, stop: &Receiver<()>, wait: impl Fn() -> bool) {
        let mut seen = self.folder.contents();
        loop {
            let before = std::mem::replace(&mut seen, self.folder.contents());
            if before.version == seen.version && !wait() {
                self.current();
            }
            if stop.recv_timeout(PAUSE) == Err(RecvTimeoutError::Disconnected) {
                return;
            }
        }
    }

    fn train(&self, contents: &Contents, setup: &Setup) -> Outcome {
        if !has_gestures(contents) {
            return Outcome::default();
        }
        let Config { dataset, model: file, options, .. } = &*self.config;
        let Retrained { model, findings, corpus, recordings } =
            match train_and_save(dataset, file, options, setup, &()) {
                Ok(trained) => trained,
                Err(error) => return Outcome { failure: Some(error.to_string()), ..Outcome::default() },
            };
        let mut outcome = Outcome { model: Some(Arc::new(model)), ..Outcome::default() };
        for finding in &findings {
            outcome.weak |= matches!(finding, Finding::Weak { .. });
            match finding {
                Finding::Outlier { take, .. } => {
                    let span = corpus.takes[*take].span;
                    let is_own = |row: &&RowValues| {
                        row.start.is_none_or(|start| start == span.start)
                            && row.end.is_none_or(|end| end == span.end)
                    };
                    outcome.odd.extend(contents.rows_of(&recordings[span.recording]).find(is_own).cloned());
                }
                Finding::Unmarked { span, label } => outcome.unmarked.push(RowValues {
                    recording: recordings[span.recording].clone(),
                    label: Some(corpus.labels[*label].to_string()),
                    start: Some(span.start),
                    end: Some(span.end),
                    ..RowValues::default()
                }),
                _ => outcome.warnings.push(finding.explain(&corpus, &recordings)),
            }
        }
        outcome
    }
}

pub(super) fn has_gestures(contents: &Contents) -> bool {
    contents.rows.iter().any(|row| row.label.as_deref().is_some_and(|label| label != BACKGROUND))
}
