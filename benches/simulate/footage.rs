//! Any number of classes, performed by the simulated signaller.

use gramline::signaller::{Action, Signal, Signaller, Stage};
use gramline::skeleton::{Dims, Frame, Layout};

/// With the signals, these make twenty simple classes.
const OTHERS: [Action; 9] = [
    Action::Greet,
    Action::Clap,
    Action::Throw,
    Action::Push,
    Action::Pull,
    Action::Punch,
    Action::Kick,
    Action::PickUp,
    Action::Carry,
];

/// Kinect v1's 20 joints in 3D, or COCO's 18 in 2D, at 30 Hz.
pub fn stage(dims: Dims) -> Stage {
    let layout = Layout::named(if dims == Dims::Three { "kinect-v1" } else { "coco-18" });
    Stage { layout: layout.expect("it is built in"), dims, ..Stage::default() }
}

/// One take. Past the twentieth, a class is two simple ones in a row.
pub fn take(signaller: &mut Signaller, class: usize, seconds: f64) -> Vec<Frame> {
    let simple: Vec<Action> = Signal::ALL.map(Action::Signal).into_iter().chain(OTHERS).collect();
    let action = |number: usize| simple[number % simple.len()];
    let script = match class / simple.len() {
        0 => vec![(action(class), seconds)],
        further => vec![(action(class), seconds / 2.0), (action(class + further), seconds / 2.0)],
    };
    signaller.perform(&script).frames
}
