//! The simulated operator of `gramline demo --fly`.

use crate::simulation::{Action, Signal, Signaller, Stage};
use crate::skeleton::Frame;

/// An endless show of the rules: what the pilot obeys, and what it does not. Each frame comes with the
/// signal being given in it.
pub fn demo_operator(seed: u64) -> impl Iterator<Item = (Frame, Option<Signal>)> + Send {
    use Signal::*;
    let signal = |signal, seconds| (Action::Signal(signal), seconds);
    let take = [signal(HaveCommand, 5.0), signal(Hover, 4.0)];
    let script = [
        &take[..],
        &[signal(MoveToLeft, 4.5), signal(MoveUpward, 4.5), signal(MoveToRight, 4.5)],
        // Clasped hands alone do not land it, and nothing moves it once the operator has waved off.
        &[signal(Land, 4.0), signal(WaveOff, 4.5), (Action::Greet, 3.0), signal(MoveToLeft, 4.0)],
        &take,
        &[signal(MoveToRight, 4.5), signal(MoveToRight, 4.5), signal(MoveDownward, 6.0), signal(Land, 7.0)],
        &[(Action::Idle, 9.0)],
    ]
    .concat();
    let mut signaller = Signaller::new(seed, Stage::default());
    script.into_iter().cycle().flat_map(|step| [(Action::Idle, 1.2), step]).flat_map(move |step| {
        signaller.perform(&[step]).frames.into_iter().map(move |frame| (frame, step.0.signal()))
    })
}
