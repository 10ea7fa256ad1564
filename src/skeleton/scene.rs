//! One stream's frames, sorted into people.

use std::sync::Arc;

use super::aspect::Aspect;
use super::clock::{Clock, Tick};
use super::tracker::{Track, Tracker};
use super::{
    Body, Camera, Dims, Frame, Layout, MAX_PEOPLE, Mapping, MappingError, Point, Pose, Rig, TimeError,
};

/// Why a frame, or a whole recording, cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SceneError {
    /// Its time cannot be believed.
    #[error(transparent)]
    Time(#[from] TimeError),
    /// Its layout does not suit the rig.
    #[error(transparent)]
    Layout(#[from] MappingError),
    /// It holds too many people.
    #[error("the frame has {0} people; the limit is {MAX_PEOPLE}")]
    Crowd(usize),
    /// A recording's clock starts again, so a time does not name one frame.
    #[error("its clock goes back from {from} to {to}; split the recording there")]
    Restart {
        /// The last time on the old clock.
        from: f64,
        /// The first time on the new one.
        to: f64,
    },
}

/// The clock, the tracks and the mapping of one stream.
pub(crate) struct Scene {
    rig: Rig,
    camera: Camera,
    clock: Clock,
    tracker: Tracker,
    /// The layout of the bodies being tracked, and how it maps to the rig.
    source: Option<(Arc<Layout>, Dims, Mapping)>,
    /// The last layout that did not map, so that a stream of it is refused quickly.
    unfit: Option<(Arc<Layout>, Dims, MappingError)>,
    aspect: Option<Aspect>,
}

impl Scene {
    pub fn new(rig: Rig, camera: Camera) -> Self {
        let (clock, tracker) = Default::default();
        Self { rig, camera, clock, tracker, source: None, unfit: None, aspect: None }
    }

    /// Takes a frame. Even one that is refused can end tracks.
    pub fn push(&mut self, frame: &Frame) -> Result<(), SceneError> {
        match self.tick(frame.t) {
            // A publisher may send very little while it sees nobody.
            Err(TimeError::Unit { .. }) if frame.people.is_empty() => return Ok(()),
            tick => tick?,
        };
        if let Err(slow) = self.clock.check_rate() {
            self.tracker.clear();
            return if frame.people.is_empty() { Ok(()) } else { Err(slow.into()) };
        }
        self.observe(frame)
    }

    /// Judges a frame's time.
    pub(super) fn tick(&mut self, t: f64) -> Result<Tick, TimeError> {
        let tick = self.clock.tick(t);
        if matches!(tick, Ok(Tick::Restarted) | Err(TimeError::Unit { .. })) {
            self.tracker.clear();
        }
        tick
    }

    /// Tracks the bodies of a frame whose time is believed.
    pub(super) fn observe(&mut self, frame: &Frame) -> Result<(), SceneError> {
        let usable = match frame.people.len() {
            // A publisher that sees nobody may not know its layout or its depth.
            0 => Ok(()),
            1..=MAX_PEOPLE => self.adopt(&frame.layout, frame.dims).map_err(SceneError::from),
            crowd => Err(SceneError::Crowd(crowd)),
        };
        let people = if usable.is_ok() { &frame.people[..] } else { &[] };
        if let Some(aspect) = &mut self.aspect {
            people.iter().for_each(|body| aspect.observe(body));
        }
        self.tracker.update(frame.t, people);
        usable
    }

    fn adopt(&mut self, layout: &Arc<Layout>, dims: Dims) -> Result<(), MappingError> {
        let same =
            |other: &Arc<Layout>, its: Dims| its == dims && (Arc::ptr_eq(other, layout) || other == layout);
        if self.source.as_ref().is_some_and(|(other, its, _)| same(other, *its)) {
            return Ok(());
        }
        if let Some((.., error)) = self.unfit.as_ref().filter(|(other, its, _)| same(other, *its)) {
            return Err(error.clone());
        }
        let mapping = Mapping::new(layout, dims, &self.camera, &self.rig)
            .inspect_err(|error| self.unfit = Some((layout.clone(), dims, error.clone())))?;
        self.tracker.set_layout(layout, dims, &self.camera);
        self.aspect = Aspect::of(layout, &self.camera);
        self.source = Some((layout.clone(), dims, mapping));
        Ok(())
    }

    /// Goes on with another rig. The tracks stay.
    pub fn set_rig(&mut self, rig: Rig) {
        self.rig = rig;
        self.unfit = None;
        self.source = self.source.take().and_then(|(layout, dims, _)| {
            let mapping = Mapping::new(&layout, dims, &self.camera, &self.rig).ok()?;
            Some((layout, dims, mapping))
        });
    }

    /// Forgets the tracks and the clock.
    pub fn clear(&mut self) {
        self.clock = Clock::default();
        self.source = None;
        self.tracker.clear();
    }

    /// The last time believed, in seconds.
    pub fn now(&self) -> Option<f64> {
        self.clock.now()
    }

    /// Everyone being followed, oldest first.
    pub fn tracks(&self) -> &[Track] {
        self.tracker.tracks()
    }

    /// Replaces `pose` by that of a body of the frame just taken, or by one with no joints.
    pub fn pose(&self, body: Option<&Body>, pose: &mut Pose) {
        if let (Some(body), Some((.., mapping))) = (body, &self.source) {
            mapping.apply(body, pose);
            if let Some(ratio) = self.aspect.as_ref().map(Aspect::ratio) {
                // Normalised depth has the scale of x.
                pose.iter_mut()
                    .flatten()
                    .for_each(|joint| joint.component_mul_assign(&Point::new(ratio, 1.0, ratio)));
            }
        } else {
            pose.clear();
            pose.resize(self.rig.joints.len(), None);
        }
    }
}
