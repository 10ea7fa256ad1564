//! A simulated camera and pose estimator, with the faults of real ones.

use nalgebra::{Matrix3, Rotation3};

use super::Stage;
use super::faults::Faults;
use super::physique::{self, JOINTS, turn};
use super::rng::Rng;
use crate::skeleton::{Body, Camera, Dims, Joint, Mapping, MappingError, Point, Pose, Rig};

/// The height in metres at which the camera is aimed.
const AIM: f32 = 1.0;
/// The middle of the picture, in pixels.
const CENTRE: (f32, f32) = (960.0, 540.0);

pub(super) struct Sensor {
    stage: Stage,
    rng: Rng,
    view: Rotation3<f32>,
    distance: f32,
    /// Pixels to a metre, at the signaller.
    zoom: f32,
    /// The standard deviation of a joint's error, in metres.
    jitter: f32,
    /// How much of that error lasts to the next frame.
    persistence: f32,
    /// The phase of the camera's drift along each axis, in radians.
    sway: Point,
    errors: [Point; JOINTS],
    faults: Faults,
    /// From the whole body to those joints of the layout that it has, which stand at `places`.
    mapping: Mapping,
    places: Vec<usize>,
    /// From the axes of a pose to the layout's.
    to_layout: Matrix3<f32>,
    seen: Body,
    pose: Pose,
}

impl Sensor {
    pub fn new(stage: Stage, seed: u64) -> Self {
        let mut rng = Rng::new(seed, stage.variety);
        let measures_depth = stage.dims == Dims::Three && !stage.layout.guesses_depth();
        // A drone looks down from afar. A depth sensor stands on a shelf.
        let (tilt, farthest) = if measures_depth { (3.0, 3.6) } else { (8.0, 10.0) };
        let view = turn(2, rng.about(6.0))
            * turn(0, tilt + stage.elevation + rng.about(18.0))
            * turn(1, rng.about(30.0));

        let (body, mut rig) = (physique::layout(), stage.layout.rig(Dims::Three));
        let map = |rig: &Rig| Mapping::new(&body, Dims::Three, &Camera::default(), rig);
        if let Err(MappingError::Joints { missing, .. }) = map(&rig) {
            rig.joints.retain(|joint| !missing.contains(joint));
        }
        Self {
            view,
            distance: rng.range(2.6, farthest),
            zoom: rng.range(200.0, 400.0),
            jitter: stage.noise * (0.003 + 0.013 * rng.range(0.0, 1.0).powi(2)),
            persistence: (-1.0 / (stage.rate as f32 * rng.range(0.02, 0.2))).exp(),
            errors: [Point::zeros(); JOINTS],
            faults: Faults::draw(stage.noise, stage.dims == Dims::Two, &mut rng),
            sway: rng.normal_vector() * 3.0,
            mapping: map(&rig).expect("only joints that the body has are left"),
            places: rig.joints.iter().filter_map(|joint| stage.layout.index(joint)).collect(),
            to_layout: stage.layout.axes().to_pose().transpose(),
            seen: Body { id: None, joints: vec![None; JOINTS] },
            pose: Pose::new(),
            rng: Rng::new(seed.rotate_left(32), 1.0),
            stage,
        }
    }

    /// What it reports of a body's joints in the next frame, if it finds the body.
    pub fn see(&mut self, joints: [Point; JOINTS], lying: bool) -> Option<Body> {
        let step = 1.0 / self.stage.rate as f32;
        let aim = Point::y() * AIM + self.drift(step);
        let joints = joints.map(|joint| self.view * (joint - aim));
        self.add_jitter(&joints, if lying { 3.0 } else { 1.0 });
        if self.stage.noise > 0.0 {
            self.faults.apply(&joints, lying, step, &mut self.seen.joints, &mut self.rng);
        }
        self.mapping.apply(&self.seen, &mut self.pose);
        let mut reported = vec![None; self.stage.layout.joints().len()];
        for (&place, point) in self.places.iter().zip(&self.pose) {
            reported[place] = point.map(|point| Joint { position: self.report(point), confidence: None });
        }
        reported.iter().any(Option::is_some).then_some(Body { id: None, joints: reported })
    }

    /// How far the camera has strayed, after another `step` seconds.
    fn drift(&mut self, step: f32) -> Point {
        if self.stage.drift == 0.0 {
            return Point::zeros();
        }
        self.sway += Point::new(0.7, 0.9, 0.4) * step;
        self.sway.map(f32::sin) * self.stage.drift
    }

    fn add_jitter(&mut self, joints: &[Point; JOINTS], scale: f32) {
        let renewal = scale * self.jitter * (1.0 - self.persistence.powi(2)).sqrt();
        for ((error, seen), joint) in self.errors.iter_mut().zip(&mut self.seen.joints).zip(joints) {
            *error = *error * self.persistence + self.rng.normal_vector() * renewal;
            *seen = Some(Joint { position: joint + *error, confidence: None });
        }
    }

    /// A point before the camera in the layout's own terms: metres, pixels, or shares of a square picture.
    fn report(&self, point: Point) -> Point {
        let normalised = self.stage.layout.guesses_depth();
        if self.stage.dims == Dims::Three && !normalised {
            let unit = if self.stage.layout.name() == "azure-kinect" { 1000.0 } else { 1.0 };
            return self.to_layout * (point - Point::z() * self.distance) * unit;
        }
        let mut pixels =
            self.to_layout * point * self.zoom * self.distance / (self.distance - point.z).max(0.5);
        if self.stage.dims == Dims::Two {
            pixels.z = 0.0;
        }
        if normalised {
            pixels / (2.0 * CENTRE.1) + Point::new(0.5, 0.5, 0.0)
        } else {
            pixels + Point::new(CENTRE.0, CENTRE.1, 0.0)
        }
    }
}
