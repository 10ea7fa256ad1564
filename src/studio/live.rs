//! The camera: its frames go to the latest model, and to the lesson if there is one.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use serde_json::{Value, json};

use super::contents::Folder;
use super::history::Action;
use super::lesson::{Lesson, Request};
use super::trainer::Trainer;
use super::{Config, Error};
use crate::daemon::diagnosis::Diagnosis;
use crate::daemon::trouble::Cause;
use crate::daemon::{lock, web};
use crate::recognizer::{Model, Pace, Person, Recognizer, Refusal};
use crate::skeleton::{Camera, Frame, Rig};
use crate::teaching::{Feed, Take, TeachError, add_take};
use crate::transport::Endpoint;

/// After so long without a frame, the page says so.
const PATIENCE: Duration = Duration::from_secs(1);

/// What the camera's thread and the page's requests share.
pub(super) struct Live {
    /// The latest frame, or why there is none.
    frame: Result<Frame, String>,
    trial: Option<Trial>,
    lesson: Option<Lesson>,
}

impl Live {
    pub(super) fn is_teaching(&self) -> bool {
        self.lesson.as_ref().is_some_and(|lesson| !lesson.is_over())
    }

    pub(super) fn begin(&mut self, request: Request, camera: &Camera, rig: Option<Rig>) -> Result<(), Error> {
        if self.is_teaching() {
            return Err(Error::Refused("a lesson is already under way".into()));
        }
        let number = self.lesson.as_ref().map_or(0, |last| last.progress.number + 1);
        self.lesson = Some(Lesson::new(request, number, camera.clone(), rig)?);
        Ok(())
    }

    pub(super) fn stop(&mut self) {
        self.lesson.iter_mut().for_each(|lesson| lesson.end(None));
    }

    /// The scene, in the form that the live page's panels draw, and the lesson's progress.
    pub(super) fn view(&self, config: &Config) -> Value {
        let frame = self.frame.as_ref().ok();
        let trial = self.trial.as_ref();
        let (people, troubles) = match (&self.frame, trial) {
            (Err(silence), _) => (Vec::new(), vec![Cause::NoPublisher.because(silence.clone())]),
            (Ok(_), Some(trial)) => (trial.people(), trial.diagnosis.troubles().cloned().collect()),
            (Ok(frame), None) => {
                let person =
                    |body: usize| json!({ "id": (body + 1).to_string(), "body": body, "hidden": [] });
                let nobody = frame.people.is_empty().then(|| Cause::Nobody.because("Step into view."));
                ((0..frame.people.len()).map(person).collect(), nobody.into_iter().collect())
            }
        };
        let stretch = trial.and_then(|trial| trial.recognizer.conditions().stretch);
        let scene = json!({
            "name": config.stream.as_ref().unwrap_or(&config.input.source),
            "picture": frame.and_then(|frame| web::Picture::of(frame, &config.setup.camera, stretch)),
            "labels": trial.map(|trial| trial.model.labels()),
            "thresholds": trial.map(|trial| trial.model.thresholds()).unwrap_or_default(),
            "people": people,
            "troubles": troubles,
        });
        json!({ "scene": scene, "lesson": self.lesson.as_ref().map(|lesson| &lesson.progress) })
    }

    fn adopt(&mut self, model: Option<Arc<Model>>, camera: &Camera) {
        if model.as_ref().map(Arc::as_ptr) != self.trial.as_ref().map(|trial| Arc::as_ptr(&trial.model)) {
            self.trial = model.map(|model| Trial {
                recognizer: Recognizer::new(model.clone(), camera.clone()),
                model,
                diagnosis: Diagnosis::default(),
                began: Instant::now(),
            });
        }
    }

    /// Gives a take that the frame completes, with its label and subject.
    fn push(&mut self, frame: Frame, camera: &Camera) -> Option<(Take, String, String)> {
        let lesson = self.lesson.as_mut();
        let take =
            lesson.and_then(|it| Some((it.push(&frame)?, it.progress.label.clone(), it.subject.clone())));
        self.frame = Ok(self.trial.as_mut().and_then(|trial| trial.push(&frame, camera)).unwrap_or(frame));
        take
    }
}

/// One model being tried on the camera.
struct Trial {
    model: Arc<Model>,
    recognizer: Recognizer,
    diagnosis: Diagnosis,
    began: Instant,
}

impl Trial {
    /// The frame as the tracker repaired it, unless it is refused.
    fn push(&mut self, frame: &Frame, camera: &Camera) -> Option<Frame> {
        let Self { model, recognizer, diagnosis, began } = self;
        let outcome = recognizer.push(frame, Pace::Decide, &mut Vec::new());
        let trouble = match &outcome {
            Err(Refusal::Layout(why)) => Some(Cause::Unfit.because(why.to_string())),
            // One stray time among good ones does no harm.
            Err(Refusal::Time(why)) if recognizer.people().is_empty() => {
                Some(Cause::BadTimes.because(why.to_string()))
            }
            _ => None,
        };
        let now = began.elapsed().as_secs_f64();
        diagnosis.examine_bodies(now, trouble, outcome.is_ok(), camera, recognizer, Ok(model));
        outcome.is_ok().then(|| recognizer.repaired(frame))
    }

    fn people(&self) -> Vec<Value> {
        let view = |person: &Person| {
            let (trouble, hidden) = self.diagnosis.of_person(&person.id);
            let scores = person.detector.scores().ok();
            json!({
                "id": web::id_text(&person.id),
                "body": person.body,
                "active": person.detector.active(),
                "confidences": scores.map(|all| all.iter().map(|score| score.confidence).collect::<Vec<_>>()),
                "hidden": hidden,
                "trouble": trouble,
            })
        };
        self.recognizer.people().iter().map(view).collect()
    }
}

/// Opens the input, and follows it on a thread of its own.
pub(super) fn start(
    config: Arc<Config>,
    folder: Arc<Folder>,
    trainer: Arc<Trainer>,
    stop: Receiver<()>,
) -> Result<Arc<Mutex<Live>>, TeachError> {
    let mut feed =
        Feed::open(&config.input, config.stream.as_deref(), &config.input_options, PATIENCE, stop)?;
    let is_file = !Endpoint::is_endpoint(&config.input.source) && config.input.source != "-";
    let shared = Arc::new(Mutex::new(Live { frame: Err(String::new()), trial: None, lesson: None }));
    let live = shared.clone();
    std::thread::spawn(move || {
        let mut last = None;
        loop {
            let next = feed.next_frame();
            lock(&live).adopt(trainer.latest().model.clone(), &config.setup.camera);
            match next {
                Ok(frame) => {
                    if is_file {
                        keep_pace(&mut last, frame.t);
                    }
                    let Some((take, label, subject)) = lock(&live).push(frame, &config.setup.camera) else {
                        continue;
                    };
                    let saved = save(&config, &folder, &take, &label, &subject);
                    lock(&live).lesson.iter_mut().for_each(|lesson| match &saved {
                        Ok(()) => lesson.count_take(),
                        Err(error) => lesson.end(Some(error.to_string())),
                    });
                }
                Err(TeachError::Interrupted) => return,
                Err(error) => {
                    let mut state = lock(&live);
                    state.frame = Err(format!("Start one, or name it with --input: {error}."));
                    state.lesson.iter_mut().for_each(Lesson::pause);
                    drop(state);
                    // An input that has ended says so again at once.
                    std::thread::sleep(PATIENCE / 10);
                }
            }
        }
    });
    Ok(shared)
}

/// Waits until a recording's next frame is due. `last` is when the one before was, and its time.
fn keep_pace(last: &mut Option<(Instant, f64)>, t: f64) {
    let step = |before: f64| Duration::try_from_secs_f64(t - before).unwrap_or_default().min(PATIENCE);
    let due = last.map_or_else(Instant::now, |(shown, before)| shown + step(before));
    std::thread::sleep(due.saturating_duration_since(Instant::now()));
    *last = Some((due, t));
}

/// Adds a take to the data set, and to the steps that can be undone.
fn save(config: &Config, folder: &Folder, take: &Take, label: &str, subject: &str) -> Result<(), Error> {
    let file = add_take(&config.dataset, take, label, subject, &config.setup.camera)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if let Some(row) = folder.contents().rows_of(&name).last() {
        folder.perform(Action::Added { title: format!("Record a take of {label}"), row: row.clone() })?;
    }
    Ok(())
}
