//! What the one detector does with time, strictness, confidence and repetitions.

use gramline::builtin::builtin_model;
use gramline::recognizer::{Detector, Event, Kind, LevelError, Strictness};
use gramline::skeleton::performer;
use itertools::Itertools;

use super::learning::{FEW, corpus, fit};
use super::*;

fn events(model: &Arc<Model>, frames: &[Frame], pace: impl Fn(usize) -> Pace) -> Vec<Event> {
    let (mut recognizer, mut events) = (Recognizer::new(model.clone(), Camera::default()), Vec::new());
    for (place, frame) in frames.iter().enumerate() {
        recognizer.push(frame, pace(place), &mut events).unwrap();
    }
    events
}

fn signal(seed: u64, signal: Signal) -> Vec<Frame> {
    once(seed, stage("coco-18", Dims::Two), Action::Signal(signal), 6.0)
}

/// Every eighth frame of 30 a second lies on a tick if the first does, and between two otherwise.
#[test]
fn shedding_decisions_moves_neither_the_start_nor_the_onset() {
    for signal in [Signal::Hover, Signal::WaveOff] {
        let frames = self::signal(20, signal);
        let start = |every: usize, first: usize| {
            let events =
                events(&FEW, &frames, |at| if at % every == first { Pace::Decide } else { Pace::Skip });
            let [Event { t, kind: EventKind::Start { since, .. }, .. }, end] = &events[..] else {
                panic!("{every}, {first}: {events:?}")
            };
            [*t, *since, end.t]
        };
        let usual = start(1, 0);
        for first in [0, 1] {
            let shed = start(8, first);
            assert!(
                usual.iter().zip(shed).all(|(usual, shed)| (usual - shed).abs() < 0.55),
                "{usual:?} {shed:?}"
            );
        }
    }
}

#[test]
fn a_held_pose_is_recognised_at_little_over_a_frame_a_second() {
    for rate in [1.1, 1.5, 2.0] {
        let frames =
            once(20, Stage { rate, ..stage("coco-18", Dims::Two) }, Action::Signal(Signal::Hover), 8.0);
        assert_eq!(labels(&builtin_model(), frames), ["hover"], "{rate}");
    }
}

#[test]
fn more_strictness_never_starts_a_label_sooner_and_a_typical_performance_still_starts() {
    let frames = signal(1, Signal::Hover);
    let start = |strictness: f32| {
        let model = Model::clone(&FEW).with_strictness(&Strictness::uniform(strictness)).unwrap();
        episodes(&model.into(), frames.clone())[0].1
    };
    let starts = [-2.0, -1.0, 0.0, 1.0, 2.0].map(start);
    assert!(starts.is_sorted() && starts[0] < starts[4], "{starts:?}");
}

#[test]
fn a_threshold_is_the_confidence_at_which_a_label_starts_unless_it_cannot_be_reached() {
    let model = Model::clone(&FEW).with_threshold("hover", 0.9).unwrap();
    assert!((model.thresholds()[0] - 0.9).abs() < 1e-4);
    let events = events(&model.into(), &signal(1, Signal::Hover), |_| Pace::Decide);
    assert!(matches!(events[0].kind, EventKind::Start { confidence, .. } if confidence >= 0.9));
    assert!(matches!(Model::clone(&FEW).with_threshold("hover", 1.0), Err(LevelError::Unreachable { .. })));
    assert!(matches!(Model::clone(&FEW).with_threshold("hovver", 0.5), Err(LevelError::Label { .. })));
}

#[test]
fn starts_differ_in_confidence() {
    let wide = Stage { variety: 1.0, ..stage("coco-18", Dims::Two) };
    let starts = (20..50).flat_map(|seed| {
        events(&FEW, &once(seed, wide.clone(), Action::Signal(Signal::MoveToLeft), 6.0), |_| Pace::Decide)
    });
    let confidences = starts.filter_map(|event| match event.kind {
        EventKind::Start { confidence, .. } => Some(confidence),
        _ => None,
    });
    let (least, most) = confidences.minmax().into_option().unwrap();
    assert!(most - least > 0.08, "{least} to {most}");
}

#[test]
fn a_label_s_kind_comes_from_its_motion_and_not_from_its_length() {
    let script = |_| {
        [Signal::Hover, Signal::MoveToLeft]
            .map(|signal| (Action::Signal(signal), 7.0))
            .into_iter()
            .chain([(Action::LieDown, 7.0), (Action::StandUp, 4.5)])
            .collect()
    };
    let label = |action| match action {
        Action::LieDown => Some("lie_down"),
        other => Some(other.signal()?.label()),
    };
    let model = fit(&corpus(&stage("kinect-v1", Dims::Three), 0..4, script, label));
    assert_eq!(model.kinds().collect_vec(), [Kind::Held, Kind::Single, Kind::Repeated]);
}

#[test]
fn repetitions_are_counted_to_within_one_nine_times_in_ten() {
    let (model, stage) = (builtin_model(), Stage { variety: 0.7, ..stage("coco-18", Dims::Two) });
    let repeated = Signal::ALL.into_iter().filter(|signal| ![Signal::Hover, Signal::Land].contains(signal));
    let (mut wrong, mut all) = (Vec::new(), 0);
    for (seed, (signal, seconds)) in
        (10_000..).zip(repeated.cartesian_product([6.0, 8.0, 10.0, 13.0, 17.0, 25.0]))
    {
        let script = [(Action::Idle, 2.0), (Action::Signal(signal), seconds), (Action::Idle, 3.0)];
        let performance = Signaller::new(seed, stage.clone()).perform(&script);
        let truth = performance.spans[1].repetitions.unwrap();
        let counts =
            events(&model, &performance.frames, |_| Pace::Decide).into_iter().filter_map(|event| match event
                .kind
            {
                EventKind::End { repetitions, .. } => repetitions,
                _ => None,
            });
        let counts = counts.collect_vec();
        all += 1;
        if !matches!(counts[..], [seen] if (f64::from(seen.count) - f64::from(truth.count)).abs() <= 1.0) {
            wrong.push((signal, truth, counts));
        }
    }
    println!("{} of {all} counts are within one", all - wrong.len());
    assert!(10 * wrong.len() <= all, "{} of {all}: {wrong:?}", wrong.len());
}

#[test]
fn the_count_so_far_rises_and_a_held_pose_has_none() {
    let model = builtin_model();
    let counts = |signal| {
        let frames = once(10_000, stage("coco-18", Dims::Two), Action::Signal(signal), 12.0);
        let (motion, mut detector) =
            (performer(&frames, model.rig(), &Camera::default()).unwrap(), Detector::new(model.clone()));
        let count = |(&t, pose): (&f64, &Vec<_>)| {
            detector.push(t, pose, Pace::Decide, &mut drop);
            Some(detector.repetitions()?.count)
        };
        motion.times.iter().zip(&motion.poses).filter_map(count).collect_vec()
    };
    let waves = counts(Signal::MoveToLeft);
    assert!(waves[0] + 3 <= waves[waves.len() - 1], "{waves:?}");
    assert_eq!(counts(Signal::Hover), [0; 0]);
}
