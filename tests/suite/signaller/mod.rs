//! The simulated signaller.

mod pictures;

use std::collections::{BTreeSet, HashSet};

use gramline::signaller::{Action, Signal, Signaller, Stage, demo, everyday};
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
    let lasting = [
        Action::SitDown,
        Action::Clap,
        Action::StandUp,
        Action::Fall,
        Action::Idle,
        Action::StandUp,
        Action::TurnAway,
        Action::LieDown,
        Action::StandUp,
        Action::Trip,
    ];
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
            // An arm that lags behind the body catches up when its action ends, which is every 3 s.
            let most = if frame.t % 3.0 > 2.98 { 0.6 } else { 0.3 };
            assert!(step < most, "seed {seed} moves {step} m in one frame at {} s", frame.t);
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
                } else if height < 0.15 {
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
    let frames = Signaller::new(1, clean(1.0)).perform(&script).frames;
    assert_eq!([10, 55, 85, 170].map(|frame| frames[frame].people.len()), [1, 0, 0, 1]);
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

#[test]
fn an_ordinary_day_is_varied_and_as_long_as_asked_with_no_signal_and_no_fall() {
    let mut seen = HashSet::new();
    for (seed, seconds) in (0..24).zip([0.0, 0.4, 45.0, 100.0].into_iter().cycle()) {
        let day = everyday(seed, seconds, Stage { rate: 10.0, ..Stage::default() });
        assert_eq!(day.frames.len(), (10.0 * seconds) as usize);
        let mut joints =
            day.frames.iter().flat_map(|frame| &frame.people).flat_map(|body| &body.joints).flatten();
        assert!(joints.all(|joint| joint.position.norm().is_finite()), "{seed}");
        seen.extend(day.spans.iter().map(|span| span.action));
    }
    assert!(seen.len() >= 28 && seen.iter().all(|action| action.signal().is_none() && !action.is_fall()));
    assert!(everyday(1, 9.0, Stage::default()).frames == everyday(1, 9.0, Stage::default()).frames);
}

#[test]
fn a_span_gives_the_count_and_the_period_that_the_wrist_shows() {
    for seed in 0..20 {
        let script = [(Action::Signal(Signal::HaveCommand), 12.0), (Action::Signal(Signal::Hover), 6.0)];
        let performance = Signaller::new(seed, clean(1.0)).perform(&script);
        let raised: Vec<bool> = paths(&performance.frames[..360], ["right_wrist", "right_shoulder"])
            .iter()
            .map(|[wrist, shoulder]| wrist.y > shoulder.y - 0.1)
            .collect();
        let drops: Vec<usize> = (1..360).filter(|&at| raised[at - 1] && !raised[at]).collect();
        let truth = performance.spans[0].repetitions.unwrap();
        assert!(drops.len().abs_diff(truth.count as usize) <= 2, "{seed}: {drops:?} {truth:?}");
        let period = (drops[2] - drops[1]) as f64 / 30.0;
        assert!((period / truth.period - 1.0).abs() < 0.2, "{seed}: {period} {truth:?}");
        assert_eq!(performance.spans[1].repetitions, None);
    }
}

#[test]
fn the_wrists_meet_in_wave_off_and_stay_apart_in_move_upward() {
    for seed in 0..40 {
        let [meeting, apart] = [Signal::WaveOff, Signal::MoveUpward].map(|signal| {
            let frames = Signaller::new(seed, clean(1.0)).perform(&[(Action::Signal(signal), 6.0)]).frames;
            let wrists = paths(&frames[25..150], ["left_wrist", "right_wrist"]);
            wrists.iter().map(|[left, right]| (left - right).norm()).fold(f32::MAX, f32::min)
        });
        assert!(meeting < 0.25 && apart > 0.17, "{seed}: {meeting} {apart}");
    }
}

#[test]
fn lying_down_is_slower_than_nearly_any_fall() {
    let fastest_drop = |seed, action| {
        let frames = Signaller::new(seed, clean(1.0)).perform(&[(action, 7.0)]).frames;
        let heights = paths(&frames, ["spine_shoulder"]);
        heights.windows(45).map(|span| span[0][0].y - span[44][0].y).fold(0.0, f32::max)
    };
    let is_slower = |&seed: &u64| {
        let [lying, falling, tripping] =
            [Action::LieDown, Action::Fall, Action::Trip].map(|action| fastest_drop(seed, action));
        lying < falling.min(tripping)
    };
    // Someone who sinks into a heap may not drop far.
    assert!((0..20).filter(is_slower).count() >= 17);
}
