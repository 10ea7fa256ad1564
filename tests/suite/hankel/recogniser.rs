//! Training, classifying and watching, on a stick figure that waves, punches and kicks.

use std::sync::Arc;

use gramline::recognizer::{Detector, EventKind, Method, Model, Pace, Score};
use gramline::skeleton::{Dims, Motion, Point, Pose, Rig};
use gramline::training::{Align, Corpus, Settings, Span, Take, TrainError, train};
use nalgebra::Rotation3;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

const METHODS: [Method; 4] = [Method::Jbld, Method::Airm, Method::Lerm, Method::Kldm];
const RATE: f64 = 20.0;
const LABELS: [&str; 3] = ["kick", "punch", "wave"];
const JOINTS: [(&str, [f32; 3]); 7] = [
    ("pelvis", [0.0, 0.0, 0.0]),
    ("neck", [0.0, 0.5, 0.0]),
    ("left_wrist", [0.4, 0.1, 0.1]),
    ("right_wrist", [-0.4, 0.1, 0.1]),
    ("left_hip", [0.1, -0.05, 0.0]),
    ("right_hip", [-0.1, -0.05, 0.0]),
    ("left_ankle", [0.1, -0.9, 0.0]),
];
/// Seconds.
const REST: f64 = 2.0;
const GESTURE: f64 = 1.5;

/// Rests, performs a label (any other number is no gesture), and rests again.
fn perform(label: usize, seed: u64, jitter: f32) -> Motion {
    let mut random = Pcg32::seed_from_u64(seed * 10 + label as u64);
    let (pace, reach) = (random.random_range(7.0..9.0), random.random_range(0.25..0.35));
    let times: Vec<f64> = (0..((2.0 * REST + GESTURE) * RATE) as u32).map(|i| f64::from(i) / RATE).collect();
    let pose = |&t: &f64| {
        let t = (t - REST).clamp(0.0, GESTURE) as f32;
        let swing = reach * (pace * t).sin() * (t * std::f32::consts::PI / GESTURE as f32).sin();
        let mut joints = JOINTS.map(|(_, at)| Point::from(at));
        match label {
            0 => joints[6] += Point::new(swing, 0.0, swing),
            1 => joints[3] += Point::new(0.0, swing, swing),
            2 => joints[2] += Point::new(swing, swing, 0.0),
            _ => {}
        }
        joints
            .iter()
            .map(|at| Some(at + Point::from_fn(|_, _| jitter * random.random_range(-1.0..1.0))))
            .collect()
    };
    Motion { poses: times.iter().map(pose).collect(), times }
}

fn changed(mut motion: Motion, change: impl Fn(usize, &mut Pose)) -> Motion {
    motion.poses.iter_mut().enumerate().for_each(|(frame, pose)| change(frame, pose));
    motion
}

fn moved(motion: Motion, change: impl Fn(Point) -> Point) -> Motion {
    changed(motion, |_, pose| pose.iter_mut().flatten().for_each(|at| *at = change(*at)))
}

fn add_take(corpus: &mut Corpus, label: usize, subject: usize, motion: Motion) {
    let span = Span { recording: corpus.motions.len(), subject, start: REST, end: REST + GESTURE };
    corpus.takes.push(Take { span, label, name: format!("take {}", span.recording) });
    corpus.motions.push(Arc::new(motion));
}

fn corpus_of(labels: usize, takes: usize, change: impl Fn(Motion) -> Motion) -> Corpus {
    let mut corpus = Corpus {
        rig: Rig { joints: JOINTS.map(|(name, _)| name.into()).into(), dims: Dims::Three },
        labels: LABELS[..labels].iter().map(|&label| label.into()).collect(),
        motions: Vec::new(),
        takes: Vec::new(),
        background: Vec::new(),
        unmarked: Vec::new(),
    };
    for (label, subject) in itertools::iproduct!(0..labels, 0..takes) {
        add_take(&mut corpus, label, subject, change(perform(label, subject as u64, 0.003)));
    }
    corpus
}

fn corpus() -> Corpus {
    corpus_of(3, 4, |motion| motion)
}

fn settings(method: Method) -> Settings {
    Settings { method, rows: Some(3), ..Settings::default() }
}

fn trained(corpus: &Corpus, settings: &Settings) -> Arc<Model> {
    train(corpus, settings, &()).unwrap().model.into()
}

fn scores(model: &Model, motion: &Motion) -> Option<Vec<Score>> {
    let scores = model.classify(motion.between(REST, REST + GESTURE))?;
    assert!(scores.iter().all(|score| score.value.is_finite() && (0.0..=1.0).contains(&score.confidence)));
    Some(scores)
}

fn best(model: &Model, motion: &Motion) -> Option<usize> {
    let scores = scores(model, motion)?;
    (0..scores.len()).max_by(|&a, &b| scores[a].value.total_cmp(&scores[b].value))
}

/// The labels that start. Each must have ended by the end.
fn starts(model: &Arc<Model>, motion: &Motion) -> Vec<String> {
    let (mut detector, mut labels) = (Detector::new(model.clone()), Vec::new());
    for (&t, pose) in motion.times.iter().zip(&motion.poses) {
        detector.push(t, pose, Pace::Decide, &mut |event| {
            if let EventKind::Start { label, since, .. } = event {
                assert!(since <= t && (since - REST).abs() < 0.6, "{label} began at {since}");
                labels.push(label.to_string());
            }
        });
    }
    assert_eq!(detector.active(), None);
    labels
}

#[track_caller]
fn assert_recognises(model: &Arc<Model>, change: impl Fn(Motion) -> Motion) {
    for (label, name) in model.labels().iter().enumerate() {
        let motion = change(perform(label, 77, 0.003));
        assert_eq!(best(model, &motion), Some(label), "{:?}", model.method());
        assert_eq!(starts(model, &motion), [&**name], "{:?}: {:?}", model.method(), model.describe());
    }
}

#[test]
fn a_stranger_is_recognised_wherever_they_stand_and_in_any_unit() {
    for method in METHODS {
        let model = trained(&corpus(), &settings(method));
        assert_eq!((model.method(), model.rate()), (method, RATE));
        assert_recognises(&model, |motion| motion);
        assert_recognises(&model, |motion| moved(motion, |at| at * 1300.0 + Point::new(500.0, 0.0, -3000.0)));
    }
}

#[test]
fn stillness_jitter_and_an_untaught_gesture_start_nothing() {
    for method in METHODS {
        let model = trained(&corpus_of(2, 4, |motion| motion), &settings(method));
        for (label, jitter) in [(9, 0.0), (9, 0.003), (9, 0.03), (9, 0.2), (2, 0.003)] {
            assert_eq!(starts(&model, &perform(label, 77, jitter)), [""; 0], "{method:?}, {label}, {jitter}");
        }
    }
}

#[test]
fn one_label_of_one_take_is_enough() {
    for (method, takes) in itertools::iproduct!(METHODS, 1..=3) {
        let model = trained(&corpus_of(1, takes, |motion| motion), &settings(method));
        assert_recognises(&model, |motion| motion);
        assert_eq!(starts(&model, &perform(1, 77, 0.003)), [""; 0], "{method:?}, {takes}");
    }
}

#[test]
fn aligning_the_hips_undoes_a_turn() {
    let model = trained(&corpus(), &Settings { align: Some(Align::Hips), ..settings(Method::Jbld) });
    let motion = perform(1, 77, 0.003);
    let turned = moved(motion.clone(), |at| Rotation3::from_axis_angle(&Point::y_axis(), 2.0) * at);
    for (a, b) in scores(&model, &motion).unwrap().iter().zip(scores(&model, &turned).unwrap()) {
        assert!((a.value - b.value).abs() < 1e-3 * a.value.abs(), "{a:?} and {b:?}");
    }
}

#[test]
fn a_live_rate_other_than_the_recordings_leaves_clips_as_recorded() {
    let own = trained(&corpus(), &settings(Method::Jbld));
    let slow = trained(&corpus(), &Settings { rate: Some(10.0), ..settings(Method::Jbld) });
    assert_recognises(&slow, |motion| motion);
    let values =
        |model| Vec::from_iter(scores(model, &perform(0, 77, 0.003)).unwrap().iter().map(|s| s.value));
    assert_eq!(values(&own), values(&slow));
}

#[test]
fn any_set_of_joints_works() {
    let rigs: [[&str; 7]; 4] = [
        [
            "left_shoulder",
            "right_shoulder",
            "left_wrist",
            "right_wrist",
            "left_hip",
            "right_hip",
            "left_ankle",
        ],
        ["wrist", "index_mcp", "index_tip", "thumb_tip", "ring_mcp", "pinky_mcp", "pinky_tip"],
        ["pelvis", "neck", "bat", "racket", "left_hip", "right_hip", "tail"],
        ["a", "b", "c", "d", "e", "f", "g"],
    ];
    let flat = |motion| moved(motion, |at| Point::new(at.x, at.y, 0.0) * 400.0);
    for joints in rigs {
        let mut corpus = corpus_of(3, 4, flat);
        corpus.rig = Rig { joints: joints.map(String::from).into(), dims: Dims::Two };
        assert_recognises(&trained(&corpus, &settings(Method::Jbld)), flat);
    }
}

/// Motionless, of one and two frames, collapsed to a point, wild, and with joints missing.
fn poor_takes() -> Vec<Motion> {
    let good = || perform(0, 5, 0.003);
    let only = |frames: std::ops::Range<usize>| {
        changed(good(), |frame, pose| {
            pose.iter_mut().for_each(|at| *at = at.filter(|_| frames.contains(&frame)))
        })
    };
    vec![
        perform(9, 5, 0.0),
        only(50..51),
        only(50..52),
        moved(good(), |_| Point::zeros()),
        moved(good(), |at| at * 3e38),
        changed(good(), |frame, pose| pose[frame % 7] = None),
        changed(good(), |frame, pose| pose[2] = pose[2].filter(|_| frame < 55)),
    ]
}

#[test]
fn poor_clips_get_a_defined_result() {
    for method in METHODS {
        let model = trained(&corpus(), &settings(method));
        for motion in poor_takes() {
            assert!(best(&model, &motion).is_some());
            assert!(starts(&model, &motion).iter().all(|label| label == "kick"));
        }
        let wave = || perform(2, 77, 0.003);
        assert_eq!(best(&model, &changed(wave(), |frame, pose| pose[frame % 7] = None)), Some(2));
        assert_eq!(best(&model, &changed(wave(), |_, pose| pose[2] = None)), None);
        assert_eq!(best(&model, &Motion::default()), None);
    }
}

#[test]
fn poor_takes_do_not_stop_training() {
    let mut corpus = corpus_of(3, 10, |motion| motion);
    let handless = changed(perform(0, 5, 0.003), |_, pose| pose[2] = None);
    for (number, motion) in poor_takes().into_iter().chain([handless]).enumerate() {
        add_take(&mut corpus, 0, number, motion);
    }
    for method in METHODS {
        assert_recognises(&trained(&corpus, &settings(method)), |motion| motion);
    }
}

#[test]
fn a_joint_that_one_label_lacks_is_left_out() {
    let blind = |motion| changed(motion, |_, pose| pose[5] = None);
    let mut corpus = corpus();
    corpus.motions[..4].iter_mut().for_each(|motion| *motion = Arc::new(blind((**motion).clone())));
    assert_recognises(&trained(&corpus, &settings(Method::Jbld)), blind);
}

#[test]
fn a_setting_out_of_range_is_named() {
    let good = || settings(Method::Jbld);
    let refused = [
        (Settings { rows: Some(0), ..good() }, "rows is 0"),
        (Settings { rows: Some(300), ..good() }, "must be 1 to 227"),
        (Settings { sigma: Some(0.0), ..good() }, "sigma is 0"),
        (Settings { sigma: Some(f64::NAN), ..good() }, "sigma is NaN"),
        (Settings { window: Some(0.1), ..good() }, "2 frames, and must be 4 to 600"),
        (Settings { window: Some(100.0), ..good() }, "window times rate"),
        (Settings { rate: Some(0.0), ..good() }, "rate is 0"),
        (Settings { smooth: Some(1.0), ..good() }, "smooth"),
    ];
    for (settings, words) in refused {
        let Err(TrainError::Settings(why)) = train(&corpus(), &settings, &()) else {
            panic!("{settings:?} passed")
        };
        assert!(why.contains(words), "{why}");
    }
    let mut flat = corpus();
    flat.rig.dims = Dims::Two;
    let error = train(&flat, &Settings { align: Some(Align::Hips), ..good() }, &()).err().unwrap();
    assert!(error.to_string().contains("2D"), "{error}");
}

#[test]
fn the_same_input_gives_the_same_model_which_is_stored_exactly() {
    let motion = perform(1, 77, 0.003);
    for method in METHODS {
        let [first, second] = [(); 2].map(|()| trained(&corpus(), &settings(method)));
        let stored = serde_json::to_string(&*first).unwrap();
        assert!(stored == serde_json::to_string(&*second).unwrap());
        let read: Model = serde_json::from_str(&stored).unwrap();
        assert_eq!(scores(&read, &motion), scores(&first, &motion));
        let damaged = serde_json::from_str::<Model>(&stored.replace("\"rows\":3", "\"rows\":4"));
        assert!(damaged.unwrap_err().to_string().contains("unsound"));
    }
}

#[test]
fn watching_allocates_nothing() {
    let motion = perform(9, 77, 0.003);
    for method in METHODS {
        let mut detector = Detector::new(trained(&corpus(), &settings(method)));
        let mut play = |from: f64| {
            for (t, pose) in motion.times.iter().zip(&motion.poses) {
                detector.push(from + t, pose, Pace::Decide, &mut |_| {});
            }
        };
        play(0.0);
        assert_eq!(allocation_counter::measure(|| play(2.0 * REST + GESTURE)).count_total, 0, "{method:?}");
        assert!(detector.scores().is_ok());
    }
}
