//! Recordings that are only partly marked, or wrongly; and gestures that only the path tells apart.

use gramline::skeleton::{Motion, Rig};
use gramline::training::{Corpus, Finding, Settings, Span, Take, Trained, train};
use itertools::Itertools;

use super::learning::corpus;
use super::*;

/// Three people who each pick something up and kick eight times. All but their first takes are unmarked.
fn partly_marked() -> (Corpus, Vec<Take>) {
    let script =
        |_| [(Action::Idle, 2.0), (Action::PickUp, 2.5), (Action::Idle, 2.0), (Action::Kick, 1.5)].repeat(8);
    let label = |action| {
        [(Action::PickUp, "pick_up"), (Action::Kick, "kick")]
            .into_iter()
            .find(|it| it.0 == action)
            .map(|it| it.1)
    };
    let mut corpus = corpus(&stage("kinect-v1", Dims::Three), 0..3, script, label);
    let marked = corpus.takes.iter().cloned().unique_by(|take| (take.label, take.span.subject)).collect_vec();
    let hidden = std::mem::replace(&mut corpus.takes, marked)
        .into_iter()
        .filter(|take| !corpus.takes.contains(take))
        .collect_vec();
    corpus.unmarked = std::mem::take(&mut corpus.background);
    corpus.unmarked.extend(hidden.iter().map(|take| take.span));
    (corpus, hidden)
}

fn unmarked(findings: &[Finding]) -> Vec<(Span, usize)> {
    let places = findings.iter().filter_map(|finding| match *finding {
        Finding::Unmarked { span, label } => Some((span, label)),
        _ => None,
    });
    places.collect()
}

#[test]
fn unmarked_performances_are_named_and_not_taught_as_background() {
    let (corpus, hidden) = partly_marked();
    let Trained { model, findings } = train(&corpus, &Settings::default(), &()).unwrap();
    let found = unmarked(&findings);
    let meets = |take: &Take, (span, label): &(Span, usize)| {
        (span.recording, *label) == (take.span.recording, take.label)
            && span.start < take.span.end + 0.5
            && take.span.start < span.end + 0.5
    };
    let hits = hidden.iter().filter(|take| found.iter().any(|one| meets(take, one))).count();
    assert!(4 * hits >= 3 * hidden.len(), "{hits} of {}", hidden.len());
    assert!(
        found.iter().all(|one| hidden.iter().chain(&corpus.takes).any(|take| meets(take, one))),
        "{found:?}"
    );

    let (model, stage) = (Arc::new(model), stage("kinect-v1", Dims::Three));
    let heard = (20..40).map(|seed| labels(&model, once(seed, stage.clone(), Action::Kick, 1.5)));
    assert!(heard.filter(|heard| *heard == ["kick"]).count() >= 10);
}

#[test]
fn what_is_marked_as_background_stays_background() {
    let (mut corpus, _) = partly_marked();
    corpus.background = std::mem::take(&mut corpus.unmarked);
    assert_eq!(unmarked(&train(&corpus, &Settings::default(), &()).unwrap().findings), []);
}

#[test]
fn a_model_that_will_not_work_says_so() {
    let script = |_| [(Action::Idle, 1.0), (Action::Signal(Signal::Hover), 2.0)].repeat(4);
    let mut corpus =
        corpus(&stage("coco-18", Dims::Two), 0..6, script, |action| Some(action.signal()?.label()));
    let is_weak = |corpus: &Corpus| {
        train(corpus, &Settings::default(), &())
            .unwrap()
            .findings
            .iter()
            .any(|it| matches!(it, Finding::Weak { .. }))
    };
    assert!(!is_weak(&corpus));
    corpus.labels = ["a", "b", "c", "d"].map(Into::into).into();
    corpus.takes.iter_mut().enumerate().for_each(|(place, take)| take.label = (place + place / 4) % 4);
    assert!(is_weak(&corpus));
}

/// A rigid hand, or one point, that rests, goes 25 cm along a direction in half a second, and rests.
fn swipe(joints: usize, direction: Point, seed: usize) -> Motion {
    let times = (0..150).map(|frame| f64::from(frame) / 30.0).collect_vec();
    let pose = |&t: &f64| {
        let gone = ((t as f32 - 2.0) / (0.45 + 0.03 * seed as f32)).clamp(0.0, 1.0);
        let place = direction * 0.25 * gone * gone * (3.0 - 2.0 * gone) + Point::x() * seed as f32;
        (0..joints)
            .map(|joint| Some(place + Point::new(0.02 * (joint % 2) as f32, 0.04 * joint as f32, 0.0)))
            .collect()
    };
    Motion { poses: times.iter().map(pose).collect(), times }
}

#[test]
fn gestures_that_differ_only_in_their_path_are_told_apart_on_any_joints() {
    let directions = [-Point::x(), Point::x(), Point::y()];
    for joints in [&["wrist", "index_mcp", "index_pip", "index_tip"][..], &["marker"]] {
        let rig = Rig { joints: joints.iter().map(|&joint| joint.into()).collect(), dims: Dims::Three };
        let mut corpus = Corpus::new(rig, ["left", "right", "up"].map(Into::into).into());
        for (label, subject) in itertools::iproduct!(0..3, 0..3) {
            let span = Span { recording: corpus.motions.len(), subject, start: 2.0, end: 2.5 };
            corpus.takes.push(Take { span, label, name: String::new() });
            corpus.motions.push(swipe(joints.len(), directions[label], subject).into());
        }
        let model: Arc<Model> = train(&corpus, &Settings::default(), &()).unwrap().model.into();
        let expected = [&["left"][..], &["right"], &["up"], &[], &[]];
        for (direction, expected) in directions.into_iter().chain([-Point::y(), Point::zeros()]).zip(expected)
        {
            let (motion, mut detector) =
                (swipe(joints.len(), direction, 1), gramline::recognizer::Detector::new(model.clone()));
            let mut started = Vec::new();
            for (&t, pose) in motion.times.iter().zip(&motion.poses) {
                detector.push(t, pose, Pace::Decide, &mut |event| {
                    if let EventKind::Start { label, .. } = event {
                        started.push(label.to_string());
                    }
                });
            }
            assert_eq!(started, expected, "{joints:?}");
        }
    }
}
