//! The signaller: a script in, frames out.

use std::sync::Arc;

use super::dice::Dice;
use super::physique::{Physique, turn};
use super::posture::{Movement, Posture};
use super::sensor::Sensor;
use super::{Action, Signal};
use crate::skeleton::{Dims, Frame, Layout, Point};

/// Tipped further than this, in degrees, a body that falls out of sight is not seen.
const HORIZON: f32 = 65.0;

/// How the signaller is filmed.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The joints reported. Any that the signaller's body does not have are always missing.
    pub layout: Arc<Layout>,
    /// Pixels, or positions in space.
    pub dims: Dims,
    /// Frames a second.
    pub rate: f64,
    /// From 0, for the one typical body, view and style, to 1, for their whole range.
    pub variety: f32,
    /// Scales jitter, lost joints and misplaced limbs: 0 for none, 1 for the range of real sensors.
    pub noise: f32,
}

impl Default for Stage {
    /// COCO-18 in 2D at 30 Hz, with full variety and noise.
    fn default() -> Self {
        let layout = Layout::named("coco-18").expect("it is built in");
        Self { layout, dims: Dims::Two, rate: 30.0, variety: 1.0, noise: 1.0 }
    }
}

/// When one action of a script took place, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// What was done.
    pub action: Action,
    /// When the body left its rest.
    pub start: f64,
    /// When it was at rest again.
    pub end: f64,
    /// The part between the way in and the way out. For sitting down, getting up and falling, the move itself.
    pub core: (f64, f64),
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
    dice: Dice,
    physique: Physique,
    sensor: Sensor,
    /// The posture between actions: standing, seated or lying.
    rest: Posture,
    position: Point,
    hidden_on_floor: bool,
    /// The frames filmed so far.
    frames: u64,
    /// The time at which the last action ends.
    now: f64,
}

impl Signaller {
    /// A person standing at rest, at time zero.
    pub fn new(seed: u64, stage: Stage) -> Self {
        let mut dice = Dice::new(seed, stage.variety);
        Self {
            physique: Physique::draw(&mut dice),
            sensor: Sensor::new(stage.clone(), !seed),
            rest: Posture::at_ease(&mut dice),
            position: Point::new(dice.about(0.4), 0.0, 0.0),
            hidden_on_floor: false,
            frames: 0,
            now: 0.0,
            stage,
            dice,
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
        if !action.suits(&self.rest) {
            self.rest = Posture::at_ease(&mut self.dice);
        }
        action.plan(&mut movement, self.rest, &mut self.dice);
        let (entry, exit) = if action.changes_rest() {
            let moving;
            (moving, self.rest) = movement.last();
            if moving > movement.seconds {
                movement.finish(self.rest, movement.seconds / 3.0);
            }
            (0.0, (movement.seconds - moving).max(0.0))
        } else {
            let exit = self.dice.range(0.45, 0.8).min(movement.seconds / 3.0);
            movement.finish(self.rest, exit);
            (movement.entry().min(movement.seconds - exit), exit)
        };
        if matches!(action, Action::Fall | Action::FallOutOfSight) {
            self.hidden_on_floor = action == Action::FallOutOfSight;
        }
        let (start, end) = (self.now, self.now + seconds);
        self.now = end;
        (movement, Span { action, start, end, core: (start + f64::from(entry), end - f64::from(exit)) })
    }

    fn film(&mut self, posture: &Posture) -> Frame {
        // A walker drifts back to the middle, and so never leaves the picture.
        let heading =
            turn(1, posture.turn) * Point::z() - self.position.component_mul(&Point::new(0.4, 0.0, 0.9));
        self.position += heading * posture.speed / self.stage.rate as f32;
        let body = self.sensor.see(self.physique.place(posture).map(|joint| joint + self.position));
        let hidden = self.hidden_on_floor && posture.topple.abs() > HORIZON;
        let t = self.next_time();
        self.frames += 1;
        let people = if hidden { Vec::new() } else { vec![body] };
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
