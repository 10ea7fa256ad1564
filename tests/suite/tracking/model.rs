//! A small model of three signals, so that these tests do not move with the built-in one.

use std::sync::{Arc, LazyLock};

use gramline::recognizer::{Method, Model};
use gramline::skeleton::{Rig, performer};
use gramline::training::{Corpus, Settings, Span, Take, train};

use super::*;

const SIGNALS: [Signal; 3] = [Signal::Hover, Signal::MoveToLeft, Signal::MoveToRight];

pub fn model() -> Arc<Model> {
    static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| {
        let settings = Settings { method: Method::Gak, window: Some(1.2), ..Settings::default() };
        train(&corpus(), &settings, &()).unwrap().model.into()
    });
    MODEL.clone()
}

/// Six people, with the joints from the neck to the hips.
fn corpus() -> Corpus {
    let joints = [1, 2, 3, 4, 5, 6, 7, 8, 11].map(|joint| stage().layout.joints()[joint].clone());
    let mut corpus = Corpus {
        rig: Rig { joints: joints.into(), dims: Dims::Two },
        labels: SIGNALS.map(|signal| signal.label().into()).into(),
        motions: Vec::new(),
        takes: Vec::new(),
        background: Vec::new(),
        unmarked: Vec::new(),
    };
    let script = SIGNALS.map(|signal| [(Action::Idle, 2.0), (Action::Signal(signal), 6.0)]).concat();
    for person in 0..6 {
        let performance = Signaller::new(person as u64, Stage { variety: 0.06 * person as f32, ..stage() })
            .perform(&script);
        corpus.motions.push(performer(&performance.frames, &corpus.rig, &Camera::default()).unwrap().into());
        for done in performance.spans {
            let span = Span { recording: person, subject: person, start: done.core.0, end: done.core.1 };
            match SIGNALS.iter().position(|&signal| done.action == Action::Signal(signal)) {
                Some(label) => corpus.takes.push(Take { span, label, name: format!("{person} {label}") }),
                None => corpus.background.push(span),
            }
        }
    }
    corpus
}
