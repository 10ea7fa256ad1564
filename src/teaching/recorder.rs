//! Records one take: waits for the performer, counts down, and cuts. It goes by the frames' own times.

use std::ops::RangeInclusive;

use crate::formats::BACKGROUND;
use crate::skeleton::{Camera, Cue, Dims, Frame, People, PerformerError, Person, Rig};
use crate::training::{Excursion, Sensor};

/// Spoilt takes in a row after which a lesson is given up.
pub const TRIES: usize = 3;
/// A longer step between two frames, in seconds, breaks a take.
const GAP: f64 = 2.0;
/// After so many frames out of step, a steady clock is believed to have jumped.
const JUMP_FRAMES: usize = 5;
/// After so many, the clock is of no use.
const WILD_FRAMES: usize = 50;
/// Seconds between looks at whether the gesture is over.
const GLANCE: f64 = 0.2;
/// Seconds allowed for coming back to rest after time is up.
const WIND_DOWN: f64 = 3.0;

/// How a take is run.
#[derive(Clone, Debug)]
pub struct Script {
    /// The seconds counted down.
    pub countdown: u32,
    /// The longest that a take lasts.
    pub seconds: f64,
    /// Whether it is of a gesture, and so has a performer.
    pub gesture: bool,
    /// Whether to find the gesture in it, or else to keep it all.
    pub trim: bool,
    /// Seconds to wait for somebody to appear.
    pub patience: f64,
    /// How the camera is set up.
    pub camera: Camera,
    /// The publisher's id of the performer, if the user gave it.
    pub person: Option<String>,
    /// The joints of the gestures taught so far, of which the frames must have some.
    pub rig: Option<Rig>,
}

impl Script {
    /// The usual take of a label. With `whole`, all from "go" to "stop" is kept.
    pub fn for_label(label: &str, whole: bool) -> Self {
        let gesture = label != BACKGROUND;
        Self {
            countdown: 3,
            seconds: if gesture { 4.0 } else { 30.0 },
            gesture,
            trim: gesture && !whole,
            patience: 30.0,
            camera: Camera::default(),
            person: None,
            rig: None,
        }
    }
}

/// A good take.
#[derive(Clone, Debug)]
pub struct Take {
    /// The frames. Those of a gesture hold nobody but its performer.
    pub frames: Vec<Frame>,
    /// The gesture, unless that is all of the frames.
    pub span: Option<RangeInclusive<f64>>,
}

/// Why there is no take.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TakeError {
    /// The frames were empty for so many seconds.
    #[error("frames came for {0} s, but nobody was in them")]
    Nobody(f64),
    /// The frames have this layout, which does not suit [`Script::rig`].
    #[error("{0} frames share no joints with the gestures taught so far")]
    OtherJoints(String),
    /// The frames' times do not run in seconds.
    #[error("the frames' times are {step:.1} s apart")]
    Clock {
        /// The last step.
        step: f64,
    },
    /// The frames' times leapt.
    #[error("the frames broke off")]
    BrokeOff,
    /// The performer was not seen, or seldom.
    #[error("you were out of view")]
    OutOfView,
    /// The performer stayed at rest.
    #[error("no gesture was seen")]
    NoGesture,
    /// The performer stayed away from rest.
    #[error("you did not come back to rest")]
    NoRest,
    /// The frames cannot be used, or it is unclear who performs.
    #[error(transparent)]
    Performer(#[from] PerformerError),
}

impl TakeError {
    /// Whether another try may do.
    pub fn is_worth_retrying(&self) -> bool {
        !matches!(
            self,
            Self::Nobody(_)
                | Self::OtherJoints(_)
                | Self::Clock { .. }
                | Self::Performer(PerformerError::Scene(_))
        )
    }
}

/// What the performer should be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Nothing yet.
    Starting,
    /// Frames have come for a second, with nobody in them.
    NobodyInView,
    /// Rest for so many seconds more.
    Countdown(u32),
    /// Perform.
    Go,
    /// Come back to rest.
    Stop,
}

/// Makes one take of the frames that it is given. Once it has given a take or an error, it is spent.
pub struct TakeRecorder {
    script: Script,
    frames: Vec<Frame>,
    /// Known once somebody is in view: the joints that are watched, and "go" to "stop".
    rolling: Option<(Rig, RangeInclusive<f64>)>,
    /// The seconds of frames with nobody in them.
    waited: f64,
    /// The time of the last frame that is kept, and of the last of any kind.
    now: f64,
    previous: Option<f64>,
    /// The frames in a row whose times were out of step.
    strays: usize,
    next_glance: f64,
}

impl TakeRecorder {
    /// A recorder that waits for somebody to be in view.
    pub fn new(script: Script) -> Self {
        let (frames, next_glance) = (Vec::new(), f64::NEG_INFINITY);
        Self { script, frames, rolling: None, waited: 0.0, now: 0.0, previous: None, strays: 0, next_glance }
    }

    /// How far the take has come.
    pub fn phase(&self) -> Phase {
        match &self.rolling {
            None if self.waited > 1.0 => Phase::NobodyInView,
            None => Phase::Starting,
            Some((_, cue)) if self.now < *cue.start() => {
                Phase::Countdown(((cue.start() - self.now).ceil() as u32).min(self.script.countdown))
            }
            Some((_, cue)) if self.now < *cue.end() => Phase::Go,
            Some(_) => Phase::Stop,
        }
    }

    /// Takes the stream's next frame, and gives the take when it is over.
    pub fn push(&mut self, frame: Frame) -> Result<Option<Take>, TakeError> {
        let step = self.previous.replace(frame.t).map(|previous| frame.t - previous);
        let Some((rig, cue)) = self.rolling.clone() else {
            return self.await_performer(frame, step).map(|()| None);
        };
        if !self.keep(frame, step.unwrap_or_default())? {
            return Ok(None);
        }
        if !self.script.trim {
            return (self.now >= *cue.end()).then(|| self.whole(&rig, &cue)).transpose();
        }
        if self.now < self.next_glance.max(cue.start() + GLANCE) {
            return Ok(None);
        }
        self.next_glance = self.now + GLANCE;
        self.glance(&rig, &cue)
    }

    fn await_performer(&mut self, frame: Frame, step: Option<f64>) -> Result<(), TakeError> {
        let Some(sensor) = Sensor::of(std::slice::from_ref(&frame)) else {
            // Even a clock that stands still must run out.
            self.waited += step.map_or(0.0, |step| step.clamp(0.005, GAP));
            let patience = self.script.patience;
            return if self.waited > patience { Err(TakeError::Nobody(patience)) } else { Ok(()) };
        };
        if self.script.rig.as_ref().is_some_and(|rig| !sensor.shares_joints_with(rig)) {
            return Err(TakeError::OtherJoints(sensor.layout.name().into()));
        }
        let mut rig = sensor.rig();
        if sensor.layout.guesses_depth() {
            rig.dims = Dims::Two;
        }
        let go = frame.t + f64::from(self.script.countdown);
        (self.rolling, self.now) = (Some((rig, go..=go + self.script.seconds)), frame.t);
        self.frames.push(frame);
        Ok(())
    }

    /// Keeps a frame, unless its time is out of step.
    fn keep(&mut self, frame: Frame, step: f64) -> Result<bool, TakeError> {
        let in_step = |step: f64| step > 0.0 && step <= GAP;
        if in_step(frame.t - self.now) {
            (self.now, self.strays) = (frame.t, 0);
            self.frames.push(frame);
            return Ok(true);
        }
        self.strays += 1;
        match self.strays {
            JUMP_FRAMES.. if in_step(step) => Err(TakeError::BrokeOff),
            WILD_FRAMES.. => Err(TakeError::Clock { step }),
            _ => Ok(false),
        }
    }

    fn whole(&mut self, rig: &Rig, cue: &RangeInclusive<f64>) -> Result<Take, TakeError> {
        let mut people = self.people(rig)?;
        let person = if self.script.gesture { self.performer(&people, cue)? } else { people.most_active() };
        let seen = people.take_motion(&person).between(*cue.start(), *cue.end()).times.len();
        if self.script.gesture {
            people.isolate(&person, &mut self.frames);
        }
        self.frames.retain(|frame| cue.contains(&frame.t));
        if 4 * seen <= self.frames.len() {
            return Err(TakeError::OutOfView);
        }
        Ok(Take { frames: std::mem::take(&mut self.frames), span: None })
    }

    /// The take, if the gesture is over.
    fn glance(&mut self, rig: &Rig, cue: &RangeInclusive<f64>) -> Result<Option<Take>, TakeError> {
        let time_is_up = self.now >= *cue.end();
        let mut people = self.people(rig)?;
        // In company, the first to move need not be the performer.
        if people.are_several() && !time_is_up {
            return Ok(None);
        }
        let person = self.performer(&people, cue)?;
        let motion = people.take_motion(&person);
        match Excursion::find(&motion, rig, cue.clone()) {
            Some(found) if found.has_ended(self.now) && (found.is_bold() || time_is_up) => {
                people.isolate(&person, &mut self.frames);
                self.frames.retain(|frame| found.surroundings.contains(&frame.t));
                Ok(Some(Take { frames: std::mem::take(&mut self.frames), span: Some(found.span) }))
            }
            // If the pose of rest was mistaken, keeping this would teach that standing still is the gesture.
            Some(_) if self.now >= cue.end() + WIND_DOWN => Err(TakeError::NoRest),
            None if time_is_up && motion.between(*cue.start(), *cue.end()).times.is_empty() => {
                Err(TakeError::OutOfView)
            }
            None if time_is_up => Err(TakeError::NoGesture),
            _ => Ok(None),
        }
    }

    fn people(&self, rig: &Rig) -> Result<People, PerformerError> {
        Ok(People::find(&self.frames, rig, &self.script.camera)?)
    }

    fn performer(&self, people: &People, cue: &RangeInclusive<f64>) -> Result<Person, PerformerError> {
        people.performer(&Cue { span: cue.clone(), person: self.script.person.as_deref() })
    }
}
