//! One body followed through time.

use super::detection::Detection;
use super::placeholders::Placeholder;
use super::sides::Sides;
use super::topology::Topology;
use crate::skeleton::{PersonId, Point};

/// The time, in seconds, over which speed and size are averaged.
const MEMORY: f32 = 0.25;
/// Beyond this distance, in trunk lengths, only the centres of two bodies are compared.
pub(super) const FAR: f32 = 3.5;
/// Below this distance, swapping left and right cannot bring two bodies much closer.
const NEAR: f32 = 0.2;

/// One body followed through time.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    /// Never used again in this stream, and rising along the list of tracks.
    pub serial: u64,
    /// `None` while it may still be a phantom. It stays, whatever ids the publisher gives later.
    pub id: Option<PersonId>,
    /// Its place in the last frame, if it was there.
    pub body: Option<usize>,
    /// When it was last seen.
    pub seen: f64,
    /// When its joints last changed.
    pub fresh: f64,
    pub(super) born: f64,
    pub(super) frames: u32,
    pub(super) misses: u32,
    /// Since when it has coincided with an older track.
    pub(super) doubled: Option<f64>,
    pub(super) detection: Detection,
    size: f32,
    velocity: Point,
    sides: Sides,
    placeholder: Placeholder,
}

impl Track {
    pub(super) fn new(serial: u64, t: f64, body: usize, detection: Detection) -> Self {
        Self {
            serial,
            id: None,
            body: Some(body),
            seen: t,
            fresh: t,
            born: t,
            frames: 1,
            misses: 0,
            doubled: None,
            size: detection.size,
            detection,
            velocity: Point::zeros(),
            sides: Sides::default(),
            placeholder: Placeholder::default(),
        }
    }

    /// Its repaired joints in the layout's order and coordinates, if it was in the last frame.
    pub fn joints(&self) -> Option<&[Option<Point>]> {
        self.body.map(|_| &self.detection.joints[..])
    }

    /// The mean distance, in trunk lengths, between a detection's joints and where this track's should be
    /// after `unseen` seconds, with left and right either way round.
    pub(super) fn distance(&self, detection: &Detection, unseen: f32, topology: &Topology) -> f32 {
        let size = self.size.max(detection.size.min(2.0 * self.size));
        let centres = detection.centre.zip(self.detection.centre).filter(|_| size > 0.0);
        let Some((centre, before)) = centres else { return 0.0 };
        let travel = self.velocity * unseen;
        let between_centres = topology.length(centre - before - travel) / size;
        if between_centres > FAR {
            return between_centres;
        }
        let apart = |crossed| Some(detection.distance(&self.detection, travel, crossed, topology)? / size);
        match apart(false) {
            Some(straight) if straight > NEAR => straight.min(apart(true).unwrap_or(straight)),
            straight => straight.unwrap_or(between_centres),
        }
    }

    /// Repairs `detection` and moves on to it. The old one is left in its place, to be used again.
    pub(super) fn follow(&mut self, t: f64, body: usize, detection: &mut Detection, topology: &Topology) {
        let (unseen, last) = ((t - self.seen) as f32, &self.detection.joints);
        self.sides.repair(&mut detection.joints, last, unseen, self.size, topology);
        if self.placeholder.remove(&mut detection.joints, last, self.size, topology) {
            detection.measure(topology);
        }
        let share = unseen / (unseen + MEMORY);
        if let Some(step) = detection.step_from(&self.detection, topology) {
            self.velocity = self.velocity * (1.0 - share) + step / (unseen + MEMORY);
        }
        // A skeleton that collapses for a moment, or is half hidden, has not become a smaller person.
        self.size +=
            (detection.size - self.size) * if detection.size < self.size { share / 4.0 } else { share };
        if detection.joints != *last {
            self.fresh = t;
        }
        // A track keeps the last place at which it had any joint.
        detection.centre = detection.centre.or(self.detection.centre);
        std::mem::swap(&mut self.detection, detection);
        self.body = Some(body);
        self.seen = t;
        self.frames = self.frames.saturating_add(1);
        self.misses = 0;
    }
}
