//! Models of earlier formats, learned from the simulated signaller. These files are never rewritten.

use std::path::Path;

use gramline::formats::{load_model, model_from_bytes, model_to_bytes};
use gramline::recognizer::Method;
use gramline::skeleton::performer;
use gramline::training::best_class;

use super::*;

fn stored(name: &str) -> Arc<Model> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/auto/format-1");
    load_model(&folder.join(name).with_extension("model")).unwrap().into()
}

const FAMILIES: [(Method, &str); 3] = [(Method::Auto, "auto"), (Method::Jbld, "jbld"), (Method::Gak, "gak")];

fn performance(seed: u64, signal: Signal) -> Vec<Frame> {
    once(seed, stage("coco-18", Dims::Two), Action::Signal(signal), 6.0)
}

#[test]
fn models_of_format_1_classify_clips_and_give_events() {
    for (method, name) in FAMILIES {
        let model = stored(name);
        assert_eq!(model.method(), method);
        for signal in [Signal::MoveToLeft, Signal::WaveOff] {
            let mut started = 0;
            for seed in 20..28 {
                let frames = performance(seed, signal);
                let motion = performer(&frames, model.rig(), &Camera::default()).unwrap();
                let best = best_class(&model.classify(motion.between(3.0, 7.0)).unwrap()).unwrap();
                assert_eq!(&*model.labels()[best], signal.label(), "{method:?}, {seed}");
                let labels = labels(&model, frames);
                assert!(labels.iter().all(|label| label == signal.label()), "{method:?}, {seed}: {labels:?}");
                started += usize::from(!labels.is_empty());
            }
            assert!(started >= 4, "{method:?}: {signal:?} started for {started} people of 8");
        }
        assert_eq!(labels(&model, once(20, stage("coco-18", Dims::Two), Action::Idle, 20.0)), [""; 0]);
    }
}

#[test]
fn a_migrated_model_is_saved_in_the_present_format_unchanged() {
    let frames = performance(20, Signal::MoveToLeft);
    for (_, name) in FAMILIES {
        let model = stored(name);
        let bytes = model_to_bytes(&model);
        assert_eq!(bytes[8], 2);
        let again = model_from_bytes(&bytes).unwrap().into();
        assert_eq!(episodes(&again, frames.clone()), episodes(&model, frames.clone()));
    }
}
