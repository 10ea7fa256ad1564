//! A run of takes of one label, and the cues that the page gives for it.

use serde::{Deserialize, Serialize};

use super::Error;
use crate::skeleton::{Camera, Frame, PerformerError, Rig};
use crate::teaching::{Phase, Script, TRIES, Take, TakeError, TakeRecorder, parse_label, parse_name};

/// What the page asks for.
#[derive(Deserialize)]
pub(super) struct Request {
    label: String,
    subject: String,
    takes: usize,
    seconds: f64,
    countdown: u32,
    whole: bool,
}

/// How far a lesson has come, as the page gets it.
#[derive(Clone, Default, Serialize)]
pub(super) struct Progress {
    /// Tells it from the lessons before.
    pub number: usize,
    pub label: String,
    whole: bool,
    takes: usize,
    saved: usize,
    retakes: usize,
    phase: Cue,
    /// The seconds of the countdown that are left.
    count: u32,
    /// The share of the take's time that has passed.
    elapsed: f64,
    /// Why this take is being done again.
    spoilt: Option<String>,
    /// Why it ended early.
    failure: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Cue {
    #[default]
    Waiting,
    Countdown,
    Recording,
    Stopping,
    Over,
}

pub(super) struct Lesson {
    pub progress: Progress,
    pub subject: String,
    script: Script,
    /// `None` once it is over.
    recorder: Option<TakeRecorder>,
    /// The time of this take's "go".
    go: Option<f64>,
    spoilt_in_a_row: usize,
}

impl Lesson {
    /// `rig` has the joints of the gestures taught so far.
    pub(super) fn new(
        request: Request,
        number: usize,
        camera: Camera,
        rig: Option<Rig>,
    ) -> Result<Self, Error> {
        let Request { label, subject, takes, seconds, countdown, whole } = request;
        let label = parse_label(&label).map_err(Error::Refused)?;
        let subject = Some(subject.trim()).filter(|name| !name.is_empty()).map(parse_name).transpose();
        if takes == 0 || !(0.1..=3600.0).contains(&seconds) || !(1..=60).contains(&countdown) {
            let limits = "a lesson has one take or more, of 0.1 to 3600 s, after a countdown of 1 to 60 s";
            return Err(Error::Refused(limits.into()));
        }
        let script = Script { countdown, seconds, camera, rig, ..Script::for_label(&label, whole) };
        Ok(Self {
            progress: Progress { number, label, whole, takes, ..Progress::default() },
            subject: subject.map_err(Error::Refused)?.unwrap_or_default(),
            recorder: Some(TakeRecorder::new(script.clone())),
            script,
            go: None,
            spoilt_in_a_row: 0,
        })
    }

    pub(super) fn is_over(&self) -> bool {
        self.recorder.is_none()
    }

    pub(super) fn end(&mut self, failure: Option<String>) {
        if self.recorder.take().is_some() {
            (self.progress.phase, self.progress.failure) = (Cue::Over, failure);
        }
    }

    /// Shows that the camera has fallen silent. The take goes on, or is done again, with the next frame.
    pub(super) fn pause(&mut self) {
        if !self.is_over() {
            self.progress.phase = Cue::Waiting;
        }
    }

    /// Takes the next frame, and gives the take that it completes.
    pub(super) fn push(&mut self, frame: &Frame) -> Option<Take> {
        let recorder = self.recorder.as_mut()?;
        let outcome = recorder.push(frame.clone());
        (self.progress.phase, self.progress.count) = match recorder.phase() {
            Phase::Starting | Phase::NobodyInView => (Cue::Waiting, 0),
            Phase::Countdown(left) => (Cue::Countdown, left),
            Phase::Go => (Cue::Recording, 0),
            Phase::Stop => (Cue::Stopping, 0),
        };
        if self.progress.phase == Cue::Recording {
            self.progress.elapsed = (frame.t - *self.go.get_or_insert(frame.t)) / self.script.seconds;
        }
        let outcome = outcome.transpose()?;
        (self.recorder, self.go) = (Some(TakeRecorder::new(self.script.clone())), None);
        outcome.map_err(|cause| self.spoil(&cause)).ok()
    }

    /// Counts the take that [`push`](Self::push) gave as saved.
    pub(super) fn count_take(&mut self) {
        (self.progress.spoilt, self.spoilt_in_a_row) = (None, 0);
        self.progress.saved += 1;
        if self.progress.saved == self.progress.takes {
            self.end(None);
        }
    }

    fn spoil(&mut self, cause: &TakeError) {
        self.progress.retakes += 1;
        self.spoilt_in_a_row += 1;
        self.progress.spoilt = Some(cause.to_string());
        if !cause.is_worth_retrying() || self.spoilt_in_a_row == TRIES {
            self.end(Some(format!("{cause}{}", advice(cause))));
        }
    }
}

fn advice(cause: &TakeError) -> &'static str {
    match cause {
        TakeError::NoRest => ": if the gesture ends in another pose, tick the box for that",
        TakeError::NoGesture => ": rest until “go”, and then make it large",
        TakeError::Clock { step } if *step > 0.0 => {
            ": if they count milliseconds, start the studio with --time-unit ms"
        }
        TakeError::Performer(PerformerError::Unclear(_)) => ": have the others stand still or leave",
        _ => "",
    }
}
