//! The simulated signaller.

mod pictures;

use std::collections::BTreeSet;

use gramline::signaller::{Action, Signal, Signaller, Stage, demo};
use gramline::skeleton::{Camera, Dims, Frame, Layout, Layouts, Point, Rig, performer};

fn clean(variety: f32) -> Stage {
    let layout = Layout::named("kinect-v2").unwrap();
    Stage { layout, dims: Dims::Three, variety, noise: 0.0, ..Stage::default() }
}

/// The named joints in each frame, in the axes of a pose.
fn paths<const N: usize>(frames: &[Frame], joints: [&str; N]) -> Vec<[Point; N]> {
    let rig = Rig { joints: joints.map(String::from).into(), dims: Dims::Three };
    let motion = performer(frames, &rig, &Camera::default()).unwrap();
    motion.poses.iter().map(|pose| std::array::from_fn(|joint| pose[joint].unwrap())).collect()
}

fn every_action() -> Vec<(Action, f64)> {
    let lasting =
        [Action::SitDown, Action::Clap, Action::StandUp, Action::Fall, Action::Idle, Action::StandUp];
    let signals = Signal::ALL.map(Action::Signal);
    signals.into_iter().chain(Action::BACKGROUND).chain(lasting).map(|action| (action, 3.0)).collect()
}

#[test]
fn a_seed_fixes_the_film_however_the_script_is_cut() {
    let script = every_action();
    let film = |seed| Signaller::new(seed, Stage::default()).perform(&script).frames;
    let mut signaller = Signaller::new(3, Stage::default());
    let in_pieces: Vec<_> = script.chunks(2).flat_map(|piece| signaller.perform(piece).frames).collect();
    assert!(film(3) == in_pieces && film(3) != film(4));
}

#[test]
fn spans_tile_the_film() {
    let script =
        [(Action::Walk, 1.25), (Action::Clap, 0.0), (Action::Fall, 0.1), (Action::Signal(Signal::Land), 3.0)];
    let performance = Signaller::new(1, Stage { rate: 20.0, ..Stage::default() }).perform(&script);
    assert_eq!(performance.frames.len(), 87);
    let mut now = 0.0;
    for (span, (action, seconds)) in performance.spans.iter().zip(script) {
        assert_eq!((span.action, span.start, span.end), (action, now, now + seconds));
        assert!([span.start, span.core.0, span.core.1, span.end].is_sorted(), "{span:?}");
        now = span.end;
    }
}

#[test]
fn every_body_layout_is_filled() {
    for layout in Layouts::default().iter().filter(|layout| layout.name() != "mediapipe-hand") {
        for dims in [Dims::Two, Dims::Three] {
            let stage = Stage { layout: layout.clone(), dims, ..clean(1.0) };
            for frame in Signaller::new(1, stage).perform(&[(Action::Kick, 1.0)]).frames {
                let joints = &frame.people[0].joints;
                assert_eq!(joints.iter().flatten().count(), layout.joints().len(), "{}", layout.name());
                assert!(
                    joints.iter().flatten().all(|joint| (joint.position.z == 0.0) == (dims == Dims::Two))
                );
            }
        }
    }
}

#[test]
fn the_body_holds_together_and_never_jumps() {
    for seed in 0..4 {
        let frames = Signaller::new(seed, Stage { rate: 60.0, ..clean(1.0) }).perform(&every_action()).frames;
        let paths = paths(&frames, ["right_elbow", "right_wrist", "left_ankle", "head"]);
        assert_eq!(paths.len(), frames.len());
        let forearm = |joints: &[Point; 4]| (joints[0] - joints[1]).norm();
        for (pair, frame) in paths.windows(2).zip(&frames) {
            assert!((forearm(&pair[0]) - forearm(&pair[1])).abs() < 1e-4);
            let step = pair[0].iter().zip(&pair[1]).map(|(from, to)| (to - from).norm()).fold(0.0, f32::max);
            assert!(step < 0.3, "seed {seed} moves {step} m in one frame at {} s", frame.t);
        }
    }
}

#[test]
fn each_signal_puts_the_wrists_where_its_description_says() {
    // The lowest and the highest place of the left wrist and of the right: Down, Level or Up.
    let expected =
        ["DD DU", "LL LL", "DD DD", "LU LU", "LL LL", "DL DL", "LU LL", "LL LU", "LU LU", "DL DL", "DU DU"];
    for (signal, expected) in Signal::ALL.into_iter().zip(expected) {
        let performance = Signaller::new(1, clean(0.0)).perform(&[(Action::Signal(signal), 6.0)]);
        let paths = paths(&performance.frames[30..150], ["left_wrist", "right_wrist", "spine_shoulder"]);
        let reach = |side: usize| {
            let heights = || paths.iter().map(|joints| joints[side].y - joints[2].y);
            let name = |height: f32| {
                if height < -0.32 {
                    'D'
                } else if height < 0.2 {
                    'L'
                } else {
                    'U'
                }
            };
            String::from_iter(
                [heights().fold(f32::MAX, f32::min), heights().fold(f32::MIN, f32::max)].map(name),
            )
        };
        assert_eq!(format!("{} {}", reach(0), reach(1)), expected, "{signal:?}");
    }
}

#[test]
fn a_fall_ends_lower_than_sitting_and_both_last_until_standing_up() {
    let head_drop = |action| {
        let script = [(action, 2.5), (Action::Idle, 2.0), (Action::StandUp, 3.0)];
        let heads = paths(&Signaller::new(1, clean(0.0)).perform(&script).frames, ["head"]);
        [130, heads.len() - 1].map(|frame| heads[0][0].y - heads[frame][0].y)
    };
    let ([seated, risen], [fallen, recovered]) = (head_drop(Action::SitDown), head_drop(Action::Fall));
    assert!((0.25..0.6).contains(&seated) && fallen > 1.2, "{seated} {fallen}");
    assert!(risen.abs() < 0.05 && recovered.abs() < 0.05);
}

#[test]
fn a_fall_out_of_sight_is_seen_to_begin_but_not_to_end() {
    let script = [(Action::FallOutOfSight, 2.0), (Action::Idle, 1.0), (Action::StandUp, 3.0)];
    let frames = Signaller::new(1, Stage::default()).perform(&script).frames;
    assert_eq!([15, 50, 85, 150].map(|frame| frames[frame].people.len()), [1, 0, 0, 1]);
}

#[test]
fn the_demo_shows_every_signal_on_a_steady_clock() {
    let mut shown = BTreeSet::new();
    for (count, (frame, signal)) in demo(1, Stage::default()).take(30 * 120).enumerate() {
        assert_eq!(frame.t, count as f64 / 30.0);
        shown.extend(signal);
    }
    assert!(shown.iter().eq(&Signal::ALL));
    assert!(Signal::ALL.map(Signal::label).is_sorted());
}
