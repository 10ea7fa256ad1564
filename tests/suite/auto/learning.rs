//! Models that are trained here.

use std::ops::Range;
use std::sync::LazyLock;

use gramline::formats::model_to_bytes;
use gramline::skeleton::{Motion, performer};
use gramline::training::{Corpus, Finding, Settings, Span, Take, TrainError, best_class, train};

use super::builtin::an_hour_of_stillness;
use super::*;

/// Each person performs the script. Actions with a label are takes, and all else is background.
pub(super) fn corpus(
    stage: &Stage,
    people: Range<u64>,
    script: impl Fn(u64) -> Vec<(Action, f64)>,
    label: impl Fn(Action) -> Option<&'static str>,
) -> Corpus {
    let mut labels: Vec<Arc<str>> =
        people.clone().flat_map(&script).filter_map(|(action, _)| Some(label(action)?.into())).collect();
    labels.sort();
    labels.dedup();
    let rig = stage.layout.rig(stage.dims);
    let mut corpus = Corpus::new(rig, labels);
    for (person, seed) in people.enumerate() {
        let performance = Signaller::new(seed, stage.clone()).perform(&script(seed));
        corpus.motions.push(performer(&performance.frames, &corpus.rig, &Camera::default()).unwrap().into());
        for done in performance.spans {
            let span = |(start, end)| Span { recording: person, subject: person, start, end };
            match label(done.action).and_then(|label| corpus.labels.iter().position(|own| &**own == label)) {
                Some(label) => {
                    corpus.takes.push(Take {
                        span: span(done.core),
                        label,
                        name: format!("{person} {label}"),
                    });
                    corpus
                        .background
                        .extend([span((done.start, done.core.0)), span((done.core.1, done.end))]);
                }
                None => corpus.background.push(span((done.start, done.end))),
            }
        }
    }
    corpus
}

const TAUGHT: [Signal; 3] = [Signal::Hover, Signal::MoveToLeft, Signal::WaveOff];

/// Three takes each of three signals, and no background.
pub(super) fn few_takes() -> Corpus {
    let script = |_| TAUGHT.map(|signal| (Action::Signal(signal), 6.0)).into();
    let corpus = corpus(&stage("coco-18", Dims::Two), 0..3, script, |action| Some(action.signal()?.label()));
    Corpus { background: Vec::new(), ..corpus }
}

pub(super) fn fit(corpus: &Corpus) -> Arc<Model> {
    train(corpus, &Settings::default(), &()).unwrap().model.into()
}

pub(super) static FEW: LazyLock<Arc<Model>> = LazyLock::new(|| fit(&few_takes()));

#[test]
fn three_takes_and_no_background_give_the_taught_and_nothing_else() {
    let heard = |action| labels(&FEW, once(20, stage("coco-18", Dims::Two), action, 6.0));
    for signal in TAUGHT {
        assert_eq!(heard(Action::Signal(signal)), [signal.label()]);
    }
    let untaught =
        [Signal::Land, Signal::MoveToRight, Signal::HaveCommand, Signal::SlowDown].map(Action::Signal);
    for action in [Action::Idle, Action::Walk, Action::Punch, Action::Clap].into_iter().chain(untaught) {
        assert_eq!(heard(action), [""; 0], "{action:?}");
    }
}

#[test]
fn three_takes_and_no_background_are_silent_for_an_hour_of_stillness() {
    let actions =
        [Action::Idle, Action::Hold, Action::Fidget, Action::Signal(Signal::MoveToLeft), Action::Hold];
    assert_eq!(an_hour_of_stillness(&FEW, &Stage::default(), &actions), []);
}

#[test]
fn the_same_input_gives_the_same_model_on_any_number_of_cores() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    assert!(model_to_bytes(&pool.install(|| fit(&few_takes()))) == model_to_bytes(&FEW));
}

#[test]
fn a_fall_is_told_from_sitting_down_also_when_tracking_is_lost_on_the_floor() {
    let stage = Stage { variety: 0.8, ..stage("kinect-v1", Dims::Three) };
    let script = |_| {
        let down_and_up =
            |down| [(Action::Idle, 1.5), (down, 2.5), (Action::Idle, 1.5), (Action::StandUp, 3.0)];
        [
            &[(Action::Walk, 3.0), (Action::PickUp, 3.0)][..],
            &down_and_up(Action::SitDown),
            &down_and_up(Action::Fall),
        ]
        .concat()
    };
    let label = |action| match action {
        Action::SitDown => Some("sit_down"),
        Action::Fall => Some("fall"),
        _ => None,
    };
    let model = fit(&corpus(&stage, 0..18, script, label));
    for (action, label) in
        [(Action::SitDown, "sit_down"), (Action::Fall, "fall"), (Action::FallOutOfSight, "fall")]
    {
        let heard: Vec<_> =
            (100..120).map(|seed| labels(&model, once(seed, stage.clone(), action, 2.5))).collect();
        assert!(heard.iter().flatten().all(|heard| heard == label), "{action:?} gave {heard:?}");
        assert!(heard.iter().filter(|heard| heard.len() == 1).count() >= 15, "{action:?} gave {heard:?}");
    }
}

#[test]
fn motionless_short_and_partly_missing_takes_train_and_classify() {
    let mut corpus = few_takes();
    let whole = corpus.clip(corpus.takes[1].span);
    let clip = |count: usize, pose: &dyn Fn(usize) -> Vec<Option<Point>>| Motion {
        times: whole.times[..count].into(),
        poses: (0..count).map(pose).collect(),
    };
    let odd = [
        clip(40, &|_| whole.poses[0].clone()),
        clip(1, &|at| whole.poses[at].clone()),
        clip(40, &|at| {
            whole.poses[at]
                .iter()
                .enumerate()
                .map(|(joint, &place)| place.filter(|_| joint % 3 > 0))
                .collect()
        }),
        clip(40, &|_| vec![Some(Point::zeros()); corpus.rig.joints.len()]),
    ];
    for motion in &odd {
        let (start, end) = (motion.times[0], motion.times[motion.times.len() - 1]);
        let span = Span { recording: corpus.motions.len(), subject: 0, start, end };
        corpus.motions.push(motion.clone().into());
        corpus.takes.push(Take { span, label: 1, name: "odd".into() });
    }
    let model = fit(&corpus);
    for motion in &odd[..3] {
        assert!(
            model.classify(motion.between(0.0, 1e9)).unwrap().iter().all(|score| score.value.is_finite())
        );
    }
    assert_eq!(model.classify(odd[3].between(0.0, 1e9)), None);
    assert_eq!(best_class(&model.classify(corpus.clip(corpus.takes[2].span)).unwrap()), Some(2));
}

#[test]
fn a_mislabelled_take_and_twin_labels_are_named() {
    let script = |_| {
        [Signal::Hover, Signal::MoveToLeft, Signal::WaveOff, Signal::WaveOff]
            .map(|signal| (Action::Signal(signal), 4.0))
            .into()
    };
    let mut corpus =
        corpus(&stage("coco-18", Dims::Two), 0..8, script, |action| Some(action.signal()?.label()));
    corpus.labels.push("wave_too".into());
    corpus.takes.iter_mut().skip(3).step_by(4).for_each(|take| take.label = 3);
    corpus.takes[5].label = 0;
    let findings =
        train(&corpus, &Settings { clips_only: true, ..Settings::default() }, &()).unwrap().findings;
    assert!(findings.contains(&Finding::Outlier { take: 5, like: Some(1) }), "{findings:?}");
    let confusable = |finding: &&Finding| matches!(finding, Finding::Confusable { .. });
    let confusable: Vec<_> = findings.iter().filter(confusable).collect();
    assert!(matches!(confusable[..], [Finding::Confusable { labels: (2, 3), .. }]), "{findings:?}");
}

#[test]
fn unknown_joints_and_the_users_own_settings_train_and_wrong_settings_are_named() {
    let mut corpus = few_takes();
    corpus.rig.joints = (0..corpus.rig.joints.len()).map(|joint| format!("marker_{joint}")).collect();
    let settings = Settings {
        rows: Some(9),
        window: Some(2.5),
        rate: Some(10.0),
        sigma: Some(0.1),
        ..Settings::default()
    };
    let model = train(&corpus, &settings, &()).unwrap().model;
    assert_eq!(model.settings(), &settings);
    assert_eq!(best_class(&model.classify(corpus.clip(corpus.takes[1].span)).unwrap()), Some(1));

    let refused = train(&corpus, &Settings { rows: Some(40), ..Settings::default() }, &());
    assert!(matches!(refused, Err(TrainError::Settings(cause)) if cause.contains("rows is 40")));
}
