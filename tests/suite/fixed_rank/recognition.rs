//! The gak and dtw methods, trained on simulated people and tried on others.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use gramline::recognizer::{Detector, EventKind, Method, Model, Pace};
use gramline::signaller::{Action, Signal, Signaller, Stage};
use gramline::skeleton::{Camera, Clip, Dims, Layout, Motion, Point, Pose, performer};
use gramline::training::{Align, Corpus, Settings, Span, Take, TrainError, train};
use itertools::{Itertools, iproduct};
use nalgebra::Rotation3;

/// One held pose and two repeated motions.
const SIGNALS: [Signal; 3] = [Signal::Hover, Signal::MoveAhead, Signal::WaveOff];

/// Each person performs each signal once, with rest before and after.
fn corpus(dims: Dims, people: Range<u64>, signals: &[Signal]) -> Corpus {
    let layout = Layout::named(if dims == Dims::Two { "coco-18" } else { "kinect-v1" }).unwrap();
    let (rig, labels) = (layout.rig(dims), signals.iter().map(|signal| signal.label().into()).collect());
    let mut corpus = Corpus::new(rig, labels);
    let pairs = signals.iter().flat_map(|&signal| [(Action::Idle, 2.0), (Action::Signal(signal), 3.5)]);
    let script = pairs.chain([(Action::Idle, 2.0)]).collect_vec();
    for (recording, seed) in people.enumerate() {
        let stage = Stage { layout: layout.clone(), dims, rate: 20.0, variety: 0.5, ..Stage::default() };
        let performance = Signaller::new(seed, stage).perform(&script);
        corpus.motions.push(performer(&performance.frames, &corpus.rig, &Camera::default()).unwrap().into());
        for done in performance.spans {
            let span = Span { recording, subject: recording, start: done.start, end: done.end };
            match signals.iter().position(|&signal| Some(signal) == done.action.signal()) {
                Some(label) => {
                    corpus.takes.push(Take { span, label, name: format!("{seed} at {}", span.start) })
                }
                None => corpus.background.push(span),
            }
        }
    }
    corpus
}

fn settings(method: Method) -> Settings {
    Settings { method, ..Settings::default() }
}

fn model(corpus: &Corpus, settings: &Settings) -> Arc<Model> {
    let trained = train(corpus, settings, &()).unwrap().model;
    let stored: Model = rmp_serde::from_slice(&rmp_serde::to_vec_named(&trained).unwrap()).unwrap();
    Arc::new(stored)
}

/// Every kind of model, with strangers to try it on.
static MODELS: LazyLock<Vec<(Settings, Arc<Model>, Corpus)>> = LazyLock::new(|| {
    let (gak, dtw) = (settings(Method::Gak), settings(Method::Dtw));
    let kinds = [
        (Dims::Three, gak.clone()),
        (Dims::Two, Settings { smooth: Some(10.0), ..gak.clone() }),
        (Dims::Two, Settings { means: true, sigma: Some(0.3), ..gak }),
        (Dims::Two, dtw.clone()),
        (Dims::Three, Settings { means: true, smooth: Some(0.5), ..dtw }),
    ];
    let kind = |(dims, settings)| {
        let model = model(&corpus(dims, 0..8, &SIGNALS), &settings);
        (settings, model, corpus(dims, 100..104, &SIGNALS))
    };
    kinds.map(kind).into()
});

fn values(model: &Model, clip: Clip<'_>) -> Option<Vec<f32>> {
    let scores = model.classify(clip)?;
    assert!(scores.iter().all(|score| score.value.is_finite() && (0.0..=1.0).contains(&score.confidence)));
    Some(scores.iter().map(|score| score.value).collect())
}

fn label(model: &Model, clip: Clip<'_>) -> Option<usize> {
    values(model, clip)?.into_iter().position_max_by(f32::total_cmp)
}

/// A label, from its start to its end.
struct Report {
    label: Arc<str>,
    since: f64,
    start: f64,
    end: f64,
}

fn reports(model: &Arc<Model>, motion: &Motion) -> Vec<Report> {
    let (mut detector, mut reports) = (Detector::new(model.clone()), Vec::new());
    for (&t, pose) in motion.times.iter().zip(&motion.poses) {
        detector.push(t, pose, Pace::Decide, &mut |event| match event {
            EventKind::Start { label, since, .. } => {
                reports.push(Report { label, since, start: t, end: f64::MAX })
            }
            EventKind::End { .. } => reports.last_mut().unwrap().end = t,
            _ => {}
        });
    }
    reports
}

/// How many takes were reported, with a timely onset, start and end, and how many other reports there were.
fn hits_and_false(model: &Arc<Model>, corpus: &Corpus) -> (usize, usize) {
    let all = corpus.motions.iter().map(|motion| reports(model, motion)).collect_vec();
    let hit = |take: &&Take| {
        let Span { recording, start, end, .. } = take.span;
        all[recording].iter().any(|report| {
            report.label == corpus.labels[take.label]
                && (start - 1.5..report.start).contains(&report.since)
                && (start..end + 0.5).contains(&report.start)
                && report.end < end + 1.5
        })
    };
    let hits = corpus.takes.iter().filter(hit).count();
    (hits, all.iter().map(Vec::len).sum::<usize>() - hits)
}

#[test]
fn clips_of_strangers_are_classified() {
    for (settings, model, strangers) in MODELS.iter() {
        assert_eq!(model.method(), settings.method);
        for take in &strangers.takes {
            assert_eq!(
                label(model, strangers.clip(take.span)),
                Some(take.label),
                "{settings:?}: {}",
                take.name
            );
        }
    }
}

#[test]
fn streams_of_strangers_are_labelled_and_their_rest_is_not() {
    for (settings, model, strangers) in MODELS.iter() {
        let (hits, false_starts) = hits_and_false(model, strangers);
        // One mean for each class, with no SVM, buys its silence with more misses.
        let least = if settings.means { 6 } else { 9 };
        assert!(hits >= least && false_starts <= 1, "{settings:?}: {hits} of 12, and {false_starts} false");
    }
}

#[test]
fn a_model_that_was_shown_no_background_is_silent_at_rest() {
    let taught = Corpus { background: Vec::new(), ..corpus(Dims::Two, 0..8, &SIGNALS) };
    let model = model(&taught, &settings(Method::Gak));
    let (hits, false_starts) = hits_and_false(&model, &corpus(Dims::Two, 100..104, &SIGNALS));
    assert!(hits >= 9 && false_starts <= 1, "{hits} of 12, and {false_starts} false");
    assert_eq!(hits_and_false(&model, &corpus(Dims::Two, 100..120, &[])), (0, 0));
}

#[test]
fn unit_place_and_turning_change_no_score() {
    for (_, model, strangers) in MODELS.iter() {
        let clip = strangers.clip(strangers.takes[1].span);
        let turn = match model.rig().dims {
            Dims::Two => Rotation3::from_euler_angles(0.0, 0.0, 1.0),
            Dims::Three => Rotation3::from_euler_angles(0.3, 2.0, 1.0),
        };
        let moved =
            |point: &Option<Point>| point.map(|point| 1000.0 * (turn * point + Point::new(3.0, -2.0, 0.0)));
        let poses: Vec<Pose> = clip.poses.iter().map(|pose| pose.iter().map(moved).collect()).collect();
        let (before, after) =
            (values(model, clip).unwrap(), values(model, Clip { poses: &poses, ..clip }).unwrap());
        assert!(before.iter().zip(&after).all(|(a, b)| (a - b).abs() < 1e-2), "{before:?} {after:?}");
    }
}

#[test]
fn broken_clips_have_a_defined_result() {
    for (_, model, strangers) in MODELS.iter() {
        let take = &strangers.takes[2];
        let clip = strangers.clip(take.span);
        let edited = |edit: &dyn Fn(usize, &mut Pose)| {
            let mut poses = clip.poses.to_vec();
            poses.iter_mut().enumerate().for_each(|(frame, pose)| edit(frame, pose));
            label(model, Clip { poses: &poses, ..clip })
        };
        let [wrist, ankle] = ["right_wrist", "left_ankle"].map(|joint| model.rig().index(joint).unwrap());
        assert_eq!(
            edited(&|frame, pose| pose[wrist] = pose[wrist].filter(|_| frame % 3 > 0)),
            Some(take.label)
        );
        assert_eq!(edited(&|_, pose| pose[ankle] = None), Some(take.label));
        assert_eq!(
            edited(&|frame, pose| pose.iter_mut().filter(|_| frame % 9 < 2).for_each(|at| *at = None)),
            Some(take.label)
        );
        assert_eq!(edited(&|_, pose| pose.fill(None)), None);
        assert!(edited(&|_, pose| pose.fill(Some(Point::x()))).is_some());
        assert!(edited(&|_, pose| pose.clone_from(&clip.poses[0])).is_some());
        assert!(edited(&|_, pose| pose[wrist] = Some(Point::x() * 1e30)).is_some());
        assert!(label(model, Clip { times: &clip.times[..1], poses: &clip.poses[..1] }).is_some());
        assert_eq!(label(model, Clip { times: &[], poses: &[] }), None);
    }
}

#[test]
fn a_live_frame_allocates_nothing() {
    for (_, model, strangers) in MODELS.iter() {
        let (motion, mut detector) = (&strangers.motions[0], Detector::new(model.clone()));
        let mut play = |frames: Range<usize>| {
            frames
                .for_each(|at| detector.push(motion.times[at], &motion.poses[at], Pace::Decide, &mut |_| {}));
        };
        play(0..20);
        assert_eq!(allocation_counter::measure(|| play(20..motion.times.len())).count_total, 0);
    }
}

#[test]
fn live_segments_are_bounded_however_many_takes_there_are() {
    let segments = |people| {
        let model = model(&corpus(Dims::Two, 0..people, &SIGNALS), &settings(Method::Dtw));
        let stored = serde_json::to_value(&*model).unwrap();
        stored
            .pointer("/learned/live/features/0/segments/bank/trajectories")
            .unwrap()
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!([segments(6), segments(30)], [24; 2]);
}

#[test]
fn a_few_takes_of_one_gesture_make_a_working_model() {
    for (method, takes) in iproduct!([Method::Gak, Method::Dtw], [1, 3]) {
        let taught = corpus(Dims::Two, 0..takes, &[Signal::WaveOff]);
        let model = model(&taught, &settings(method));
        assert_eq!(label(&model, taught.clip(taught.takes[0].span)), Some(0));
        assert_eq!(hits_and_false(&model, &taught), (takes as usize, 0), "{method:?}");
    }
}

#[test]
fn training_repeats_exactly_and_turning_the_hips_changes_no_clip() {
    let taught = corpus(Dims::Three, 0..3, &SIGNALS);
    let [plain, again, turned] = [Align::None, Align::None, Align::Hips]
        .map(|align| model(&taught, &Settings { align: Some(align), ..settings(Method::Gak) }));
    assert!(rmp_serde::to_vec(&*plain).unwrap() == rmp_serde::to_vec(&*again).unwrap());
    let clip = taught.clip(taught.takes[1].span);
    assert_eq!(plain.classify(clip), turned.classify(clip));
}

#[test]
fn wrong_settings_and_too_few_joints_are_refused_by_name() {
    let (mut taught, gak) = (corpus(Dims::Two, 0..1, &SIGNALS), settings(Method::Gak));
    let wrong = [
        ("sigma", Settings { sigma: Some(0.0), ..gak.clone() }),
        ("sigma", Settings { sigma: Some(0.3), ..settings(Method::Dtw) }),
        ("smooth", Settings { smooth: Some(f64::NAN), ..gak.clone() }),
        ("rows", Settings { rows: Some(3), ..gak.clone() }),
        ("window", Settings { window: Some(6000.0), ..gak.clone() }),
    ];
    for (name, settings) in wrong {
        assert!(
            matches!(train(&taught, &settings, &()), Err(TrainError::Settings(why)) if why.contains(name))
        );
    }
    taught.rig.joints.truncate(2);
    assert!(matches!(train(&taught, &gak, &()), Err(TrainError::Data(why)) if why.contains("3 joints")));
}

#[test]
fn a_model_whose_parts_do_not_fit_is_refused() {
    let sound = serde_json::to_value(&*MODELS[0].1).unwrap();
    let edits = [
        ("/clips/trajectory/bank/trajectories/0/width", 0),
        ("/clips/trajectory/alignment/gak/sigma", 0),
        ("/clips/trajectory/decision/svm/pairs/0/weights/sparse/0/0", 9999),
        ("/clips/trajectory/shaper/joints/0", 9999),
        ("/embedding/posture", 9999),
        ("/embedding/skeleton/bones/0/child", 9999),
        ("/live/features/0/segments/prefixes/0/0/1", 9999),
        ("/live/features/1/delays/components/end", 9999),
        ("/live/scorer/0/first", 9999),
        ("/live/classes/0/needs/0", 9999),
        ("/live/classes/0/level", 0),
    ];
    for (path, value) in edits {
        let mut edited = sound.clone();
        *edited["learned"].pointer_mut(path).expect(path) = value.into();
        assert!(serde_json::from_value::<Model>(edited).is_err(), "{path}");
    }
}
