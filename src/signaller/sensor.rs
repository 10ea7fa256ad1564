//! A simulated camera and pose estimator, with the faults of real ones.

use std::ops::Range;

use nalgebra::{Matrix3, Rotation3};

use super::Stage;
use super::dice::Dice;
use super::physique::{self, JOINTS, joint, turn};
use super::posture::{LEFT, RIGHT};
use crate::skeleton::{Body, Camera, Dims, Joint, Mapping, MappingError, Point, Pose, Rig};

/// The height in metres at which the camera is aimed.
const AIM: f32 = 1.0;
/// The middle of the picture, in pixels.
const CENTRE: (f32, f32) = (960.0, 540.0);

/// Something that goes wrong with some joints for a while.
struct Fault {
    joints: Range<usize>,
    /// Where they are seen, from where they are. `None` if they are not seen.
    offset: Option<Point>,
    seconds: f32,
}

pub(super) struct Sensor {
    stage: Stage,
    dice: Dice,
    view: Rotation3<f32>,
    distance: f32,
    /// Pixels to a metre, at the signaller.
    zoom: f32,
    /// The standard deviation of a joint's error, in metres.
    jitter: f32,
    /// How much of that error lasts to the next frame.
    persistence: f32,
    faults_a_second: f32,
    errors: [Point; JOINTS],
    faults: Vec<Fault>,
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
        let mut dice = Dice::new(seed, stage.variety);
        let measures_depth = stage.dims == Dims::Three && !stage.layout.guesses_depth();
        // A drone looks down from afar. A depth sensor stands on a shelf.
        let (tilt, farthest) = if measures_depth { (3.0, 3.6) } else { (8.0, 10.0) };
        let view = turn(2, dice.about(6.0)) * turn(0, tilt + dice.about(18.0)) * turn(1, dice.about(30.0));

        let (body, mut rig) = (physique::layout(), stage.layout.rig(Dims::Three));
        let map = |rig: &Rig| Mapping::new(&body, Dims::Three, &Camera::default(), rig);
        if let Err(MappingError::Joints { missing, .. }) = map(&rig) {
            rig.joints.retain(|joint| !missing.contains(joint));
        }
        Self {
            view,
            distance: dice.range(2.6, farthest),
            zoom: dice.range(200.0, 400.0),
            jitter: stage.noise * (0.003 + 0.013 * dice.range(0.0, 1.0).powi(2)),
            persistence: (-1.0 / (stage.rate as f32 * dice.range(0.02, 0.2))).exp(),
            faults_a_second: stage.noise * 0.6 * dice.range(0.0, 1.0).powi(3),
            errors: [Point::zeros(); JOINTS],
            faults: Vec::new(),
            mapping: map(&rig).expect("only joints that the body has are left"),
            places: rig.joints.iter().filter_map(|joint| stage.layout.index(joint)).collect(),
            to_layout: stage.layout.axes().to_pose().transpose(),
            seen: Body { id: None, joints: vec![None; JOINTS] },
            pose: Pose::new(),
            dice: Dice::new(seed.rotate_left(32), 1.0),
            stage,
        }
    }

    /// What it reports of a body's joints, in the next frame.
    pub fn see(&mut self, joints: [Point; JOINTS]) -> Body {
        let joints = joints.map(|joint| self.view * (joint - Point::y() * AIM));
        self.add_jitter(&joints);
        if self.stage.noise > 0.0 {
            self.add_faults(&joints);
        }
        self.mapping.apply(&self.seen, &mut self.pose);
        let mut reported = vec![None; self.stage.layout.joints().len()];
        for (&place, point) in self.places.iter().zip(&self.pose) {
            reported[place] = point.map(|point| Joint { position: self.report(point), confidence: None });
        }
        Body { id: None, joints: reported }
    }

    fn add_jitter(&mut self, joints: &[Point; JOINTS]) {
        let renewal = self.jitter * (1.0 - self.persistence.powi(2)).sqrt();
        for ((error, seen), joint) in self.errors.iter_mut().zip(&mut self.seen.joints).zip(joints) {
            *error = *error * self.persistence + Point::from_fn(|_, _| self.dice.normal()) * renewal;
            *seen = Some(Joint { position: joint + *error, confidence: None });
        }
    }

    fn add_faults(&mut self, joints: &[Point; JOINTS]) {
        let step = 1.0 / self.stage.rate as f32;
        let at = |side, part| joints[joint(side, part)];
        // A depth sensor guesses at what it cannot see. An estimator on pictures leaves it out.
        let leaves_out = self.stage.dims == Dims::Two;
        for side in [LEFT, RIGHT] {
            let behind = |part| (at(1 - side, part) - at(side, part)).normalize().z;
            for (part, hidden) in [("ear", behind("ear") > 0.6), ("eye", behind("eye") > 0.93)] {
                if hidden && leaves_out {
                    self.seen.joints[joint(side, part)] = None;
                }
            }
            // An arm is hard to see behind the body, and when it points at the camera.
            let end_on = (at(side, "wrist") - at(side, "elbow")).normalize().z.abs() > 0.85;
            let risk = if end_on || behind("shoulder") > 0.85 { 4.0 } else { 0.5 };
            if self.dice.chance(self.faults_a_second * risk * step) {
                let (first, last) = self.dice.pick(&[
                    ("wrist", "thumb"),
                    ("wrist", "thumb"),
                    ("elbow", "thumb"),
                    ("ankle", "foot"),
                ]);
                let astray = Point::from_fn(|_, _| self.dice.normal()) * 0.08;
                // A lost wrist is often looked for where wrists mostly are.
                let hanging = if first == "wrist" { at(side, "hip") - at(side, first) } else { astray };
                let offset = self.dice.pick(&[None, None, Some(astray), Some(hanging)]);
                self.faults.push(Fault {
                    joints: joint(side, first)..joint(side, last) + 1,
                    offset: offset.or((!leaves_out).then_some(astray)),
                    seconds: 0.3 * self.dice.range(0.0, 1.0).powi(2),
                });
            }
        }
        self.faults.retain_mut(|fault| {
            for seen in &mut self.seen.joints[fault.joints.clone()] {
                *seen = seen
                    .zip(fault.offset)
                    .map(|(joint, by)| Joint { position: joint.position + by, ..joint });
            }
            fault.seconds -= step;
            fault.seconds > 0.0
        });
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
