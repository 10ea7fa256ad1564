//! The simulated people that the built-in models are learned from.

use std::sync::Arc;

use rayon::prelude::*;

use crate::signaller::{Action, Rng, Signal, Signaller, Stage, everyday_script};
use crate::skeleton::{Camera, Dims, Layout, Rig, performer};
use crate::training::{Corpus, Span, Take};

/// What one person does: actions, and the seconds that each lasts.
type Script = Vec<(Action, f64)>;

/// What is no signal and no part of an ordinary day, but comes near a signal.
const NEAR_MISSES: [Action; 8] = [
    Action::HalfSignal,
    Action::HalfSignal,
    Action::Hold,
    Action::Hold,
    Action::Greet,
    Action::Clap,
    Action::Punch,
    Action::Kick,
];

/// People who each give a few signals among everything else that they do.
pub(super) fn signals() -> Corpus {
    let labels = Signal::ALL.map(Signal::label);
    let label = |action: Action| Signal::ALL.iter().position(|&signal| Some(signal) == action.signal());
    film(440, &["shoulder", "elbow", "wrist", "hip"], &labels, label, |person, rng| {
        let mut script = Script::new();
        for turn in 0..4 {
            let signal = Signal::ALL[(4 * person + turn) % Signal::ALL.len()];
            script.push((Action::Idle, rng.range(0.3, 2.0).into()));
            script.push((Action::Signal(signal), rng.range(4.5, 7.0).into()));
            if rng.chance(0.4) {
                script.push((Action::Idle, rng.range(0.5, 2.0).into()));
            }
            if rng.chance(0.5) {
                script.push((rng.pick(&NEAR_MISSES), rng.range(2.5, 5.0).into()));
            }
            script.extend(everyday_script(rng.range(-3.0, 10.0).into(), rng));
        }
        let drift = rng.range(-0.5, 0.5).max(0.0);
        (Stage { drift, ..stage(person, rng) }, script)
    })
}

/// Every fourth person is seen by a depth sensor, and every third by a slow camera.
fn stage(person: usize, rng: &mut Rng) -> Stage {
    let (layout, dims) =
        if person.is_multiple_of(4) { ("kinect-v1", Dims::Three) } else { ("coco-18", Dims::Two) };
    let rate = if person.is_multiple_of(3) { rng.pick(&[3.0, 4.0, 5.0, 5.0, 6.0, 8.0, 12.0]) } else { 15.0 };
    Stage { layout: Layout::named(layout).expect("it is built in"), dims, rate, ..Stage::default() }
}

/// Films so many people in 2D, each on their own stage. What `label` gives no label is background.
fn film(
    people: usize,
    parts: &[&str],
    labels: &[&str],
    label: impl Fn(Action) -> Option<usize>,
    direct: impl Fn(usize, &mut Rng) -> (Stage, Script) + Sync,
) -> Corpus {
    let joints = parts.iter().flat_map(|part| ["left", "right"].map(|side| format!("{side}_{part}")));
    let rig = Rig { joints: joints.collect(), dims: Dims::Two };
    let film_one = |person: usize| {
        let (stage, script) = direct(person, &mut Rng::new(!(person as u64) << 8, 1.0));
        let performance = Signaller::new(person as u64, stage).perform(&script);
        let motion =
            performer(&performance.frames, &rig, &Camera::default()).expect("the signaller has a body");
        (Arc::new(motion), performance.spans)
    };
    let (motions, spans): (Vec<_>, Vec<_>) = (0..people).into_par_iter().map(film_one).unzip();

    let labels = labels.iter().map(|&label| label.into()).collect();
    let mut corpus = Corpus { motions, ..Corpus::new(rig, labels) };
    for (person, spans) in spans.into_iter().enumerate() {
        let between = |start, end| Span { recording: person, subject: person, start, end };
        let mut idle_since = 0.0;
        for span in &spans {
            let Some(label) = label(span.action) else { continue };
            let (start, end) = span.core;
            corpus.background.push(between(idle_since, start));
            corpus.takes.push(Take { span: between(start, end), label, name: format!("signaller {person}") });
            idle_since = end;
        }
        corpus.background.extend(spans.last().map(|last| between(idle_since, last.end)));
    }
    corpus
}
