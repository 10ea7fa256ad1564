//! The signaller: a script in, frames out.

use super::movement::{Movement, Repetitions};
use super::physique::part::SHOULDER;
use super::physique::{Physique, joint, turn};
use super::posture::{LEFT, Posture, RIGHT};
use super::rng::Rng;
use super::sensor::Sensor;
use super::{Action, Signal, Stage};
use crate::skeleton::{Frame, Point};

/// A body that falls out of sight is not seen once it lies still, or its shoulders are under this height, in metres.
const HORIZON: f32 = 0.4;

/// When one action of a script took place, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// What was done.
    pub action: Action,
    /// When the body left its rest.
    pub start: f64,
    /// When it was at rest again.
    pub end: f64,
    /// The part between the way in and the way out. For sitting or lying down, getting up and falling, the move itself.
    pub core: (f64, f64),
    /// For an action with a steady beat that was done at least twice, how often and how fast.
    pub repetitions: Option<Repetitions>,
}

/// A script as it was filmed.
#[derive(Clone, Debug)]
pub struct Performance {
    /// The frames, each with one person and no id, or with nobody.
    pub frames: Vec<Frame>,
    /// One span for each action of the script.
    pub spans: Vec<Span>,
}

/// A simulated person before a simulated sensor. The seed fixes the body, the view, the noise and every style.
///
/// ```
/// use gramline::signaller::{Action, Signal, Signaller, Stage};
///
/// let script = [(Action::Walk, 3.0), (Action::Signal(Signal::Hover), 4.0)];
/// let performance = Signaller::new(7, Stage::default()).perform(&script);
/// assert_eq!(performance.frames.len(), 7 * 30);
/// assert_eq!(performance.spans[1].start, 3.0);
/// ```
pub struct Signaller {
    stage: Stage,
    rng: Rng,
    physique: Physique,
    sensor: Sensor,
    /// The posture between actions: standing, seated or lying.
    rest: Posture,
    /// Which way they face when they stand at rest, in degrees to the left of the camera.
    heading: f32,
    position: Point,
    hidden_on_floor: bool,
    /// When they last came to lie still.
    landing: f64,
    /// The frames filmed so far.
    frames: u64,
    /// The time at which the last action ends.
    now: f64,
}

impl Signaller {
    /// A person standing at rest, at time zero.
    pub fn new(seed: u64, stage: Stage) -> Self {
        let mut rng = Rng::new(seed, stage.variety);
        Self {
            physique: Physique::draw(&mut rng),
            sensor: Sensor::new(stage.clone(), !seed),
            rest: Posture::at_ease(&mut rng),
            position: Point::new(rng.about(0.4), 0.0, 0.0),
            heading: 0.0,
            hidden_on_floor: false,
            landing: 0.0,
            frames: 0,
            now: 0.0,
            stage,
            rng,
        }
    }

    /// Does each action for so many seconds. A later call goes on from where this one ends.
    pub fn perform(&mut self, script: &[(Action, f64)]) -> Performance {
        let (mut frames, mut spans) = (Vec::new(), Vec::new());
        for &(action, seconds) in script {
            let (movement, span) = self.plan(action, seconds.max(0.0));
            // The margin keeps rounding from giving an action the first frame of the next.
            while self.next_time() < span.end - 1e-9 {
                frames.push(self.film(&movement.at((self.next_time() - span.start) as f32)));
            }
            spans.push(span);
        }
        Performance { frames, spans }
    }

    fn next_time(&self) -> f64 {
        self.frames as f64 / self.stage.rate
    }

    fn plan(&mut self, action: Action, seconds: f64) -> (Movement, Span) {
        let mut movement = Movement::new(self.rest, seconds as f32);
        match action {
            Action::Signal(_) => self.heading = 0.0,
            Action::TurnAway if self.rng.chance(0.5) => self.heading = self.rng.about(50.0),
            Action::TurnAway => self.heading = self.rng.range(-180.0, 180.0),
            _ => {}
        }
        if !action.suits(&self.rest) {
            self.rest = Posture::at_ease(&mut self.rng).turned(self.heading);
        }
        if action.changes_rest() {
            movement.begin();
        }
        action.plan(&mut movement, self.rest, &self.physique, &mut self.rng);
        let last = if action.changes_rest() {
            movement.hurry();
            self.rest = movement.posture();
            movement.elapsed()
        } else {
            let exit = self.rng.range(0.4, 0.8).min(movement.seconds / 3.0);
            movement.finish(self.rest, exit);
            movement.seconds - exit
        };
        if action.is_fall() || action == Action::LieDown {
            self.hidden_on_floor = action == Action::FallOutOfSight;
            self.landing = self.now + f64::from(last);
        }
        let (start, end) = (self.now, self.now + seconds);
        self.now = end;
        let at = |t: f32| (start + f64::from(t)).min(end);
        let core = (at(movement.onset().min(last)), at(last));
        let span = Span { action, start, end, core, repetitions: movement.repetitions() };
        (movement, span)
    }

    fn film(&mut self, posture: &Posture) -> Frame {
        // A walker drifts back to the middle, and so never leaves the picture.
        let heading =
            turn(1, posture.turn) * Point::z() - self.position.component_mul(&Point::new(0.4, 0.0, 0.9));
        self.position += heading * posture.speed / self.stage.rate as f32;
        let joints = self.physique.place(posture).map(|joint| joint + self.position);
        let body = self.sensor.see(joints, posture.is_lying());
        let shoulders = (joints[joint(LEFT, SHOULDER)].y + joints[joint(RIGHT, SHOULDER)].y) / 2.0;
        let landed = self.next_time() >= self.landing;
        let hidden = self.hidden_on_floor && posture.is_lying() && (landed || shoulders < HORIZON);
        let t = self.next_time();
        self.frames += 1;
        let people = body.filter(|_| !hidden).into_iter().collect();
        Frame { t, layout: self.stage.layout.clone(), dims: self.stage.dims, people }
    }
}

/// An endless show: each signal in turn, with rests and everyday movements between. Each frame comes
/// with the signal being given in it.
pub fn demo(seed: u64, stage: Stage) -> impl Iterator<Item = (Frame, Option<Signal>)> + Send {
    use Signal::*;
    let signals = [
        Hover,
        MoveToLeft,
        MoveToRight,
        HaveCommand,
        MoveUpward,
        MoveDownward,
        MoveAhead,
        SlowDown,
        LandingDirection,
        Land,
        WaveOff,
    ];
    let interludes = [None, None, Some(Action::Fidget), None, None, Some(Action::Walk)];
    let script =
        signals.into_iter().cycle().zip(interludes.into_iter().cycle()).flat_map(|(signal, interlude)| {
            let interlude = interlude.map(|action| (action, 4.0));
            [(Action::Idle, 1.0), (Action::Signal(signal), 5.5), (Action::Idle, 0.5)]
                .into_iter()
                .chain(interlude)
        });
    let mut signaller = Signaller::new(seed, stage);
    script.flat_map(move |step| {
        signaller.perform(&[step]).frames.into_iter().map(move |frame| (frame, step.0.signal()))
    })
}
