//! One stream's frames, sorted into people.

use std::sync::Arc;

use super::aspect::Aspect;
use super::camera::believed;
use super::clock::{Clock, Continuity};
use super::orientation::Orientation;
use super::tracker::{Track, Tracker};
use super::{
    Body, Camera, Dims, Frame, Joint, Layout, MAX_PEOPLE, Mapping, MappingError, Point, Pose, Rig, Tilt,
    TimeError,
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

/// What a stream's frames show of its camera, and of what stands in the way of recognition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conditions {
    /// The usual seconds between frames, by their own times. Zero until it is known.
    pub period: f64,
    /// How the camera seems to be turned, if nobody has been upright in it.
    pub tilt: Option<Tilt>,
    /// The estimated stretch of x that makes coordinates from 0 to 1 square.
    pub stretch: Option<f32>,
    /// Whether the coordinates run from 0 to 1, in a picture whose shape is neither given nor estimated.
    pub unknown_aspect: bool,
    /// Whether joints with a measured depth are being mirrored. Depth sensors do not mirror theirs.
    pub mirrored_depth: bool,
    /// The confidence that joints need, if the last frame had joints and none had it.
    pub lacking_confidence: Option<f32>,
    /// The bodies that are tracked, people or not yet.
    pub tracks: usize,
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
    /// It outlasts the tracks, so that someone who is found again on the floor is known to be lying.
    orientation: Option<(Arc<Layout>, Dims, Orientation)>,
    lacking_confidence: Option<f32>,
}

impl Scene {
    pub fn new(rig: Rig, camera: Camera) -> Self {
        let (clock, tracker) = Default::default();
        Self {
            rig,
            camera,
            clock,
            tracker,
            source: None,
            unfit: None,
            aspect: None,
            orientation: None,
            lacking_confidence: None,
        }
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
    pub(super) fn tick(&mut self, t: f64) -> Result<Continuity, TimeError> {
        let tick = self.clock.tick(t);
        if matches!(tick, Ok(Continuity::Restarted) | Err(TimeError::Unit { .. })) {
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
        self.tracker.update(frame.t, self.clock.period(), people);
        let seen = || self.tracker.tracks().iter().filter_map(|track| Some((track.body?, track.joints()?)));
        if let Some(aspect) = &mut self.aspect {
            for (body, joints) in seen() {
                aspect.observe(joints, |joint| Some(people[body].joints.get(joint)?.as_ref()?.position));
            }
        }
        if let Some((.., orientation)) = &mut self.orientation {
            orientation.observe(frame.t, seen().map(|(_, joints)| joints));
        }
        let needed = self.camera.confidence_needed(&frame.layout);
        let joints = || people.iter().flat_map(|body| &body.joints).filter(|joint| joint.is_some());
        let doubted = joints().next().is_some() && joints().all(|joint| believed(joint, needed).is_none());
        self.lacking_confidence = doubted.then_some(needed);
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
        self.aspect = Aspect::of(layout, dims, &self.camera);
        if !self.orientation.as_ref().is_some_and(|(other, its, _)| same(other, *its)) {
            self.orientation = Some((layout.clone(), dims, Orientation::new(layout, dims, &self.camera)));
        }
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

    /// Forgets the tracks.
    pub fn clear_tracks(&mut self) {
        self.source = None;
        self.tracker.clear();
    }

    /// Forgets the clock.
    pub fn clear_clock(&mut self) {
        self.clock = Clock::default();
    }

    /// The last time believed, in seconds.
    pub fn now(&self) -> Option<f64> {
        self.clock.now()
    }

    /// Everyone being followed, oldest first.
    pub fn tracks(&self) -> &[Track] {
        self.tracker.tracks()
    }

    /// What the frames so far show of the camera.
    pub fn conditions(&self) -> Conditions {
        Conditions {
            period: self.clock.period(),
            tilt: self.orientation.as_ref().and_then(|(.., orientation)| orientation.tilt()),
            stretch: self.aspect.as_ref().and_then(Aspect::ratio),
            unknown_aspect: self.aspect.as_ref().is_some_and(Aspect::is_unknown),
            mirrored_depth: self
                .source
                .as_ref()
                .is_some_and(|(layout, dims, _)| self.camera.mirrors_depth(layout, *dims)),
            lacking_confidence: self.lacking_confidence,
            tracks: self.tracks().len(),
        }
    }

    /// Replaces `pose` by a track's in the frame just taken, which has no joints if the track is not in it.
    pub fn pose(&self, track: &Track, pose: &mut Pose) {
        if let (Some(joints), Some((.., mapping))) = (track.joints(), &self.source) {
            mapping.blend(|joint| joints[joint], pose);
            if let Some(ratio) = self.aspect.as_ref().and_then(Aspect::ratio) {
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

    /// The frame just taken, with each body as it was repaired. One that was merged into another has no joints.
    pub fn repaired(&self, frame: &Frame) -> Frame {
        let repair = |(place, body): (usize, &Body)| {
            let track = self.tracks().iter().find(|track| track.body == Some(place));
            let position =
                |joint| Some(Joint { position: track?.joints()?.get(joint).copied()??, confidence: None });
            Body { id: body.id.clone(), joints: (0..body.joints.len()).map(position).collect() }
        };
        Frame {
            layout: frame.layout.clone(),
            people: frame.people.iter().enumerate().map(repair).collect(),
            ..*frame
        }
    }
}
