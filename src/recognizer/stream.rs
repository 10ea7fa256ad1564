//! One stream: frames in, events out.

use std::sync::Arc;

use super::{Detector, EndReason, Event, EventKind, Model, Pace};
use crate::skeleton::{Camera, Conditions, Frame, MAX_PEOPLE, PersonId, Pose, Scene, SceneError, TimeError};

/// The most poses held for bodies that are not yet people: a full frame of them at 300 Hz.
const MAX_HELD: usize = 64 * MAX_PEOPLE;

/// Why a frame was not used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// Its time is repeated, out of order, wild, or not in seconds.
    #[error(transparent)]
    Time(TimeError),
    /// Its layout lacks joints, or depth, that the model needs; or it holds too many people.
    #[error(transparent)]
    Layout(SceneError),
}

impl From<SceneError> for Refusal {
    fn from(error: SceneError) -> Self {
        match error {
            SceneError::Time(error) => Self::Time(error),
            other => Self::Layout(other),
        }
    }
}

/// One person whom a [`Recognizer`] follows.
pub struct Person {
    /// The publisher's id when they appeared, or else the tracker's.
    pub id: PersonId,
    /// Where they stand in the `people` of the last frame that was used, if they are in it.
    pub body: Option<usize>,
    /// The time of the last frame that they were in.
    pub seen: f64,
    /// The time of the last frame in which their joints changed.
    pub fresh: f64,
    /// Their active label and scores.
    pub detector: Detector,
    /// Their track.
    serial: u64,
    /// The last label that started, and when.
    last: Option<(Arc<str>, f64)>,
}

impl Person {
    fn report(&self, t: f64, kind: Option<EventKind>, events: &mut Vec<Event>) {
        events.extend(kind.map(|kind| Event { t, person: Some(self.id.clone()), kind }));
    }

    fn interrupt(&mut self, t: f64, reason: EndReason, events: &mut Vec<Event>) {
        let end = self.detector.interrupt(reason);
        self.report(t, end, events);
    }

    fn lose(&mut self, t: f64, events: &mut Vec<Event>) {
        self.interrupt(t, EndReason::Lost, events);
        self.report(t, Some(EventKind::Lost { last: self.last.clone() }), events);
    }

    fn watch(&mut self, t: f64, pose: &Pose, pace: Pace, events: &mut Vec<Event>) {
        self.detector.push(t, pose, pace, &mut |kind| {
            if let EventKind::Start { label, .. } = &kind {
                self.last = Some((label.clone(), t));
            }
            events.push(Event { t, person: Some(self.id.clone()), kind });
        });
    }
}

/// Recognises gestures in one stream.
pub struct Recognizer {
    model: Arc<Model>,
    scene: Scene,
    people: Vec<Person>,
    /// The track, time and pose of bodies that may be phantoms, and so have no detector yet.
    held: Vec<(u64, f64, Pose)>,
    pose: Pose,
    /// The last label that anyone started, and when.
    last: Option<(Arc<str>, f64)>,
}

impl Recognizer {
    /// A recogniser that has seen nothing.
    pub fn new(model: Arc<Model>, camera: Camera) -> Self {
        Self {
            scene: Scene::new(model.rig().clone(), camera),
            model,
            people: Vec::new(),
            held: Vec::new(),
            pose: Pose::new(),
            last: None,
        }
    }

    /// Takes the next frame, and appends what it decides to `events`.
    ///
    /// A frame that is refused can still give events: it may show that someone is gone.
    pub fn push(&mut self, frame: &Frame, pace: Pace, events: &mut Vec<Event>) -> Result<(), Refusal> {
        let before = self.now();
        let taken = self.scene.push(frame);
        self.dismiss(before.unwrap_or_default(), events);
        taken?;
        self.watch(frame.t, pace, events);
        Ok(())
    }

    /// Lets go of those whose track has ended. `t` is the time of the frame before this one, which
    /// may be on another clock or long after.
    fn dismiss(&mut self, t: f64, events: &mut Vec<Event>) {
        let tracks = self.scene.tracks();
        let track = |serial| tracks.binary_search_by_key(&serial, |track| track.serial).ok();
        self.people.retain_mut(|person| {
            let followed = track(person.serial).is_some();
            if !followed {
                person.lose(t, events);
            }
            followed
        });
        self.held.retain(|(serial, ..)| track(*serial).is_some());
    }

    /// Shows each track's body to its detector: a pose with no joints, if the frame does not have it.
    fn watch(&mut self, t: f64, pace: Pace, events: &mut Vec<Event>) {
        for track in self.scene.tracks() {
            self.scene.pose(track, &mut self.pose);
            let serial = track.serial;
            let Some(id) = &track.id else {
                if self.held.len() < MAX_HELD {
                    self.held.push((serial, t, self.pose.clone()));
                }
                continue;
            };
            let place = self.people.iter().position(|person| person.serial == serial).unwrap_or_else(|| {
                let mut detector = Detector::new(self.model.clone());
                for (_, t, pose) in self.held.extract_if(.., |(other, ..)| *other == serial) {
                    detector.push(t, &pose, Pace::Skip, &mut |_| {});
                }
                self.people.push(Person {
                    id: id.clone(),
                    body: None,
                    seen: t,
                    fresh: t,
                    detector,
                    serial,
                    last: None,
                });
                self.people.len() - 1
            });
            let person = &mut self.people[place];
            (person.body, person.seen, person.fresh) = (track.body, track.seen, track.fresh);
            person.watch(t, &self.pose, pace, events);
            if person.last.as_ref().is_some_and(|(_, started)| *started == t) {
                self.last.clone_from(&person.last);
            }
        }
    }

    /// Goes on with another model. Active labels end, and people keep their ids.
    pub fn set_model(&mut self, model: Arc<Model>, events: &mut Vec<Event>) {
        let t = self.now().unwrap_or_default();
        for person in &mut self.people {
            person.interrupt(t, EndReason::Model, events);
            person.detector = Detector::new(model.clone());
        }
        self.held.clear();
        self.scene.set_rig(model.rig().clone());
        self.model = model;
    }

    /// Ends the stream. With [`EndReason::Lost`], every person and the stream are reported lost.
    ///
    /// Frames may follow, on any clock. The people in them get new numbers.
    pub fn close(&mut self, reason: EndReason, events: &mut Vec<Event>) {
        self.suspend(reason, events);
        self.restart_clock();
    }

    /// Lets the next frame be on any clock.
    pub(crate) fn restart_clock(&mut self) {
        self.scene.clear_clock();
    }

    /// Ends the stream, but keeps its clock: times that were being refused still are.
    pub(crate) fn suspend(&mut self, reason: EndReason, events: &mut Vec<Event>) {
        let t = self.now().unwrap_or_default();
        for mut person in self.people.drain(..) {
            match reason {
                EndReason::Lost => person.lose(t, events),
                _ => person.interrupt(t, reason, events),
            }
        }
        let last = self.last.take();
        if reason == EndReason::Lost {
            events.push(Event { t, person: None, kind: EventKind::Lost { last } });
        }
        self.held.clear();
        self.scene.clear_tracks();
    }

    /// The people being followed. A body joins them once it has been seen for a fifth of a second.
    pub fn people(&self) -> &[Person] {
        &self.people
    }

    /// What the frames so far show of the camera.
    pub fn conditions(&self) -> Conditions {
        let conditions = self.scene.conditions();
        // A model of floor exercises, or one that was taught before a turned camera, expects no upright people.
        Conditions { tilt: conditions.tilt.filter(|_| self.model.is_upright()), ..conditions }
    }

    /// The frame that was last used, as the tracker repaired it.
    pub fn repaired(&self, frame: &Frame) -> Frame {
        self.scene.repaired(frame)
    }

    /// The time, in seconds, of the last frame whose time was believed.
    pub fn now(&self) -> Option<f64> {
        self.scene.now()
    }
}
