//! The built-in model: the UAV signals, learned from the signaller alone.

use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

use super::dice::Dice;
use super::{Action, Signal, Signaller, Stage};
use crate::formats::model_from_bytes;
use crate::recognizer::Model;
use crate::skeleton::{Camera, Dims, Layout, Rig, performer};
use crate::training::{Corpus, Span, Take};

/// How many simulated people it is learned from. Every fourth is seen by a depth sensor.
const PEOPLE: usize = 440;
/// Every body layout has these, and every sensor can give them in 2D.
const JOINTS: [&str; 4] = ["shoulder", "elbow", "wrist", "hip"];

/// The model that is used when none is named. It is what [`builtin_corpus`] trains.
pub fn builtin_model() -> Arc<Model> {
    static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| {
        Arc::new(model_from_bytes(include_bytes!("builtin.model")).expect("the built-in model is tested"))
    });
    MODEL.clone()
}

/// Many simulated people, who each give a few signals among everything else that they do.
pub fn builtin_corpus() -> Corpus {
    let joints = JOINTS.iter().flat_map(|part| ["left", "right"].map(|side| format!("{side}_{part}")));
    let rig = Rig { joints: joints.collect(), dims: Dims::Two };
    let film = |person: usize| {
        let (layout, dims) =
            if person.is_multiple_of(4) { ("kinect-v1", Dims::Three) } else { ("coco-18", Dims::Two) };
        let layout = Layout::named(layout).expect("it is built in");
        let stage = Stage { layout, dims, rate: 15.0, ..Stage::default() };
        let performance = Signaller::new(person as u64, stage).perform(&script(person));
        let motion =
            performer(&performance.frames, &rig, &Camera::default()).expect("the signaller has a body");
        (Arc::new(motion), performance.spans)
    };
    let (motions, spans): (Vec<_>, Vec<_>) = (0..PEOPLE).into_par_iter().map(film).unzip();

    let labels = Signal::ALL.map(|signal| signal.label().into()).into();
    let mut corpus = Corpus { rig, labels, motions, takes: Vec::new(), background: Vec::new() };
    for (person, spans) in spans.into_iter().enumerate() {
        let between = |start, end| Span { recording: person, subject: person, start, end };
        let mut idle_since = 0.0;
        for span in &spans {
            let Some(label) = Signal::ALL.iter().position(|&signal| Some(signal) == span.action.signal())
            else {
                continue;
            };
            let (start, end) = span.core;
            corpus.background.push(between(idle_since, start));
            corpus.takes.push(Take { span: between(start, end), label, name: format!("signaller {person}") });
            idle_since = end;
        }
        corpus.background.extend(spans.last().map(|last| between(idle_since, last.end)));
    }
    corpus
}

/// What one person does.
fn script(person: usize) -> Vec<(Action, f64)> {
    let mut dice = Dice::new(!(person as u64), 1.0);
    let mut script = Vec::new();
    for turn in 0..4 {
        script.push((
            Action::Signal(Signal::ALL[(4 * person + turn) % Signal::ALL.len()]),
            dice.range(5.0, 8.0).into(),
        ));
        for _ in 0..dice.pick(&[0, 2, 3, 3]) {
            script.push((dice.pick(&Action::BACKGROUND), dice.range(2.0, 5.0).into()));
        }
    }
    if person.is_multiple_of(3) {
        let down = dice.pick(&[Action::SitDown, Action::SitDown, Action::Fall]);
        script.extend([
            (down, 2.5),
            (dice.pick(&[Action::Idle, Action::Fidget]), 2.0),
            (Action::StandUp, 3.0),
        ]);
    }
    script
}
