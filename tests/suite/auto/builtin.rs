//! The built-in model.

use gramline::builtin::{Builtin, builtin_model};
use itertools::Itertools;
use nalgebra::Rotation3;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::*;

/// Seeds from here on are people whom the model has not seen.
const STRANGER: u64 = 10_000;

fn evidence(model: Arc<Model>, frames: &[Frame]) -> Vec<f32> {
    let (mut recognizer, mut events) = (Recognizer::new(model, Camera::default()), Vec::new());
    frames.iter().for_each(|frame| recognizer.push(frame, Pace::Report, &mut events).unwrap());
    let scores = events.into_iter().filter_map(|event| match event.kind {
        EventKind::Scores { scores, .. } => Some(scores),
        _ => None,
    });
    scores.flatten().map(|score| score.value).collect()
}

/// `cargo run --example rebuild_models` writes the models anew.
#[test]
#[ignore = "trains on hours of simulated people"]
fn are_what_the_signaller_trains() {
    let mut script = Signal::ALL.map(|signal| (Action::Signal(signal), 4.0)).to_vec();
    script.extend([(Action::Fall, 3.0), (Action::StandUp, 4.5)]);
    let perform = |seed| Signaller::new(seed, Stage::default()).perform(&script).frames;
    let people = (STRANGER..STRANGER + 12).map(perform).collect_vec();
    let of_all = |model: Arc<Model>| people.iter().flat_map(|one| evidence(model.clone(), one)).collect_vec();
    for builtin in Builtin::ALL {
        let (fresh, stored) = (Arc::new(builtin.train().unwrap()), builtin.model());
        assert!(fresh.kinds().eq(stored.kinds()));
        // Other vector instructions round differently, and gradient descent then takes another path.
        let (fresh, stored) = (of_all(fresh), of_all(stored));
        let apart: f32 = fresh.iter().zip_eq(&stored).map(|(fresh, stored)| (fresh - stored).abs()).sum();
        let share = apart / stored.iter().sum::<f32>();
        println!("{builtin:?}: the evidence differs by {share:.3} of its sum");
        assert!(share < 0.2);
    }
}

#[test]
fn a_fall_is_reported_once_on_any_body_layout_even_if_the_person_is_then_lost() {
    let stages =
        [stage("coco-17", Dims::Two), stage("mediapipe-pose", Dims::Two), stage("azure-kinect", Dims::Three)];
    for (stage, action) in stages.iter().cartesian_product([Action::Fall, Action::FallOutOfSight]) {
        let found = (STRANGER..STRANGER + 10)
            .map(|seed| labels(&Builtin::Falls.model(), once(seed, stage.clone(), action, 4.0)))
            .collect_vec();
        assert!(found.iter().all(|labels| labels.len() <= 1), "{found:?}");
        assert!(
            found.iter().filter(|labels| **labels == ["fall"]).count() >= 8,
            "{action:?} {stage:?}: {found:?}"
        );
    }
}

#[test]
fn sitting_picking_up_and_lying_down_slowly_are_no_falls() {
    for (action, seconds) in [(Action::SitDown, 2.0), (Action::PickUp, 5.0), (Action::LieDown, 7.0)] {
        let falls = |seed| {
            labels(&Builtin::Falls.model(), once(seed, stage("coco-18", Dims::Two), action, seconds)).len()
        };
        let falls: usize = (STRANGER..STRANGER + 20).map(falls).sum();
        assert!(falls <= 1, "{action:?} gave {falls} falls in twenty people");
    }
}

#[test]
fn hands_that_rest_low_are_not_land() {
    let events =
        |seed| labels(&builtin_model(), once(seed, stage("coco-18", Dims::Two), Action::RestHands, 10.0));
    let events = (STRANGER..STRANGER + 40).flat_map(events).collect_vec();
    assert!(events.len() <= 1, "{events:?}");
}

#[test]
fn a_camera_that_could_take_wave_off_for_move_upward_never_gives_move_upward() {
    let at = |rate, signal| {
        labels(
            &builtin_model(),
            once(STRANGER, Stage { rate, ..stage("coco-18", Dims::Two) }, Action::Signal(signal), 8.0),
        )
    };
    assert_eq!(at(5.0, Signal::MoveUpward), ["move_upward"]);
    assert!(!at(3.0, Signal::MoveUpward).contains(&"move_upward".into()));
    assert_eq!(at(5.0, Signal::WaveOff), ["wave_off"]);
}

#[test]
fn each_signal_starts_once_and_ends_soon_after_it_stops() {
    let mut lags = Vec::new();
    for (seed, signal) in (STRANGER..).zip(Signal::ALL) {
        let frames = once(seed, stage("coco-18", Dims::Two), Action::Signal(signal), 12.0);
        let episodes = episodes(&builtin_model(), frames);
        let [(label, start, Some(end))] = &episodes[..] else { panic!("{signal:?} gave {episodes:?}") };
        assert_eq!(label, signal.label());
        assert!((2.3..5.0).contains(start) && (13.2..15.3).contains(end), "{episodes:?}");
        lags.push(end - 14.0);
    }
    lags.sort_by(f64::total_cmp);
    assert!(lags[lags.len() / 2] < 0.6, "{lags:?}");
}

#[test]
fn every_body_layout_and_frame_rate_gives_the_same_labels() {
    let flat =
        ["coco-17", "coco-18", "body-25", "halpe-26", "mediapipe-pose"].map(|name| stage(name, Dims::Two));
    let spatial =
        ["kinect-v1", "kinect-v2", "azure-kinect", "mediapipe-pose"].map(|name| stage(name, Dims::Three));
    let rates = [10.0, 24.0, 60.0, 120.0].map(|rate| Stage { rate, ..flat[0].clone() });
    for stage in flat.iter().chain(&spatial).chain(&rates) {
        for signal in [Signal::Hover, Signal::MoveToLeft] {
            let frames = once(STRANGER, stage.clone(), Action::Signal(signal), 5.0);
            assert_eq!(labels(&builtin_model(), frames), [signal.label()], "{stage:?}");
        }
    }
}

#[test]
fn unit_position_and_a_turned_camera_do_not_change_the_labels() {
    let script =
        [Signal::MoveToRight, Signal::Land, Signal::MoveUpward].map(|signal| (Action::Signal(signal), 6.0));
    let stage = Stage { variety: 0.0, ..stage("kinect-v2", Dims::Three) };
    let frames = Signaller::new(STRANGER, stage).perform(&script).frames;
    for (unit, tilt, turn, roll) in
        [(1.0, 0.0, 0.0, 0.0), (1000.0, 0.0, 25.0, 0.0), (0.01, 15.0, -15.0, 0.0), (3.0, -12.0, 0.0, 7.0)]
    {
        let view = Rotation3::new(Point::new(tilt, turn, roll).map(f32::to_radians));
        let seen = frames
            .iter()
            .map(|frame| moved(frame.clone(), |at| (view * at + Point::new(4.0, -1.0, 2.0)) * unit));
        assert_eq!(
            labels(&builtin_model(), seen),
            ["move_to_right", "land", "move_upward"],
            "{unit} {tilt} {turn}"
        );
    }
}

#[test]
fn mediapipe_needs_no_aspect_ratio() {
    for signal in [Signal::Hover, Signal::MoveToLeft] {
        let frames = once(STRANGER, stage("mediapipe-pose", Dims::Two), Action::Signal(signal), 5.0);
        for size in [Point::new(1920.0, 1080.0, 1920.0), Point::new(1125.0, 2000.0, 1125.0)] {
            let normalised = frames.iter().map(|frame| moved(frame.clone(), |at| at.component_div(&size)));
            assert_eq!(labels(&builtin_model(), normalised), [signal.label()], "{size}");
        }
    }
}

#[test]
fn hidden_legs_do_not_matter_and_a_hidden_arm_is_silence() {
    let stage = stage("coco-18", Dims::Two);
    let without = |parts: &[&str]| {
        let mut frames = once(STRANGER, stage.clone(), Action::Signal(Signal::MoveToLeft), 5.0);
        for body in frames.iter_mut().flat_map(|frame| &mut frame.people) {
            let joints = body.joints.iter_mut().zip(stage.layout.joints());
            joints
                .filter(|(_, name)| parts.iter().any(|part| name.ends_with(part)))
                .for_each(|(joint, _)| *joint = None);
        }
        labels(&builtin_model(), frames)
    };
    assert_eq!(without(&["hip", "knee", "ankle"]), ["move_to_left"]);
    assert_eq!(without(&["right_wrist"]), [""; 0]);
}

/// An hour in all: sixty people, who each freeze for a minute, with no jitter or up to 3% of their height.
pub(super) fn an_hour_of_stillness(
    model: &Arc<Model>,
    stage: &Stage,
    actions: &[Action],
) -> Vec<(u64, Episode)> {
    let of_person = |seed: u64| {
        let action = actions[seed as usize % actions.len()];
        let stage = Stage { noise: 0.0, variety: 1.0, ..stage.clone() };
        let pose = Signaller::new(seed, stage.clone()).perform(&[(action, 4.0)]).frames.swap_remove(60);
        let heights = pose.people[0].joints.iter().flatten().map(|joint| joint.position.y);
        let (low, high) = heights.minmax().into_option().unwrap();
        let (jitter, mut rng) = ((seed % 4) as f32 * 0.01 * (high - low), Pcg64Mcg::seed_from_u64(seed));
        let frames = (0..60 * 15).map(|at| {
            let mut shake = |axis: usize, _| {
                if axis < stage.dims.count() { jitter * rng.random_range(-1.0..1.0) } else { 0.0 }
            };
            moved(Frame { t: f64::from(at) / 15.0, ..pose.clone() }, |place| {
                place + Point::from_fn(&mut shake)
            })
        });
        episodes(model, frames).into_iter().map(move |episode| (seed, episode)).collect_vec()
    };
    (STRANGER..STRANGER + 60).flat_map(of_person).collect()
}

#[test]
fn a_still_or_jittering_person_in_an_untaught_pose_gives_no_event_in_an_hour() {
    // Besides rest and arbitrary poses: single moments of signals that move.
    let frozen = [Signal::HaveCommand, Signal::MoveAhead, Signal::SlowDown].map(Action::Signal);
    let actions = [&[Action::Idle, Action::Hold, Action::Fidget, Action::Hold][..], &frozen].concat();
    assert_eq!(an_hour_of_stillness(&builtin_model(), &Stage::default(), &actions), []);
}

#[test]
fn deciding_allocates_nothing() {
    let frames = once(STRANGER, stage("coco-18", Dims::Two), Action::Fidget, 5.0);
    let (mut recognizer, mut events) =
        (Recognizer::new(builtin_model(), Camera::default()), Vec::with_capacity(64));
    let mut push = |frames: &[Frame]| {
        frames.iter().for_each(|frame| recognizer.push(frame, Pace::Decide, &mut events).unwrap())
    };
    push(&frames[..60]);
    assert_eq!(allocation_counter::measure(|| push(&frames[60..])).count_total, 0);
}
