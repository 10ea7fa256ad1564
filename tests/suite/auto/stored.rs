//! Models of earlier formats, learned from the simulated signaller. These files are never rewritten.

use std::path::Path;

use gramline::formats::load_model;
use gramline::recognizer::Method;
use gramline::skeleton::performer;
use gramline::training::best_class;

use super::*;

#[test]
fn models_of_format_1_open_and_recognise() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/auto/format-1");
    let frames = once(20, stage("coco-18", Dims::Two), Action::Signal(Signal::MoveToLeft), 6.0);
    for (method, name) in [(Method::Auto, "auto"), (Method::Jbld, "jbld"), (Method::Gak, "gak")] {
        let model: Arc<Model> = load_model(&folder.join(name).with_extension("model")).unwrap().into();
        assert_eq!(model.method(), method);
        let motion = performer(&frames, &model.rig, &Camera::default()).unwrap();
        let best = best_class(&model.classify(motion.between(3.0, 7.0)).unwrap()).unwrap();
        assert_eq!(&*model.labels[best], "move_to_left", "{method:?}");
        // From three takes with no background, the Hankel method is not sure enough to speak.
        let expected: &[&str] = if method == Method::Jbld { &[] } else { &["move_to_left"] };
        assert_eq!(labels(&model, frames.clone()), expected, "{method:?}");
    }
}
