//! The UAV-Gesture recordings of Perera, Law and Chahl, joined by simulated rests.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::ops::Range;

use gramline::formats::{ReadOptions, read_frames};
use gramline::pilot::{Action, Command, OrderLine, Rehearsal, Settings};
use gramline::signaller::builtin_model;
use gramline::skeleton::{Camera, Frame, Point};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::settings;
use crate::support::shared_data;

/// The seconds from one frame to the next.
const PERIOD: f64 = 0.04;
/// The frames in which the arms rise or drop, and in which they hang between two signals.
const SWING: u16 = 10;
const REST: u16 = 50;
/// In COCO-18: the neck, the right hip, and each arm from its shoulder.
const NECK: usize = 1;
const HIP: usize = 8;
const ARMS: [[usize; 3]; 2] = [[2, 3, 4], [5, 6, 7]];

/// The subject, label and file of each clip.
fn clips() -> Vec<[String; 3]> {
    let mut table = csv::Reader::from_path(shared_data("uav-gesture/labels.csv")).unwrap();
    table.records().map(Result::unwrap).map(|row| [1, 2, 0].map(|column| row[column].to_owned())).collect()
}

fn joint(frame: &Frame, index: usize) -> Option<Point> {
    Some(frame.people.first()?.joints[index]?.position)
}

fn map_joints(frame: &Frame, mut place: impl FnMut(usize, Point) -> Point) -> Frame {
    let mut frame = frame.clone();
    for (index, joint) in frame.people.iter_mut().flat_map(|body| body.joints.iter_mut().enumerate()) {
        joint.iter_mut().for_each(|joint| joint.position = place(index, joint.position));
    }
    frame
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

/// A clip from its first to its last frame with both arms. The clips were filmed apart, so the neck is put
/// in one place and the trunk given one length.
fn load(file: &str) -> Vec<Frame> {
    let frames = read_frames(&shared_data("uav-gesture").join(file), &ReadOptions::default()).unwrap();
    let trunks = frames.iter().filter_map(|frame| joint(frame, NECK).zip(joint(frame, HIP))).collect_vec();
    let typical =
        |of: &dyn Fn(&(Point, Point)) -> f32| median(trunks.iter().map(|trunk| of(trunk).into())) as f32;
    let neck = Point::new(typical(&|trunk| trunk.0.x), typical(&|trunk| trunk.0.y), 0.0);
    let scale = 150.0 / typical(&|trunk| (trunk.0 - trunk.1).norm());
    let has_arms = |frame: &Frame| ARMS.as_flattened().iter().all(|&index| joint(frame, index).is_some());
    let whole = frames.iter().position(has_arms).unwrap()..=frames.iter().rposition(has_arms).unwrap();
    frames[whole]
        .iter()
        .map(|frame| map_joints(frame, |_, at| (at - neck) * scale + Point::new(600.0, 300.0, 0.0)))
        .collect()
}

/// The frame with each bone of the arms turned by a share of the way to hanging.
fn lowered(frame: &Frame, share: f32) -> Frame {
    let at = |index| joint(frame, index).unwrap();
    map_joints(frame, |index, position| {
        let Some(side) = ARMS.iter().position(|arm| arm.contains(&index)) else { return position };
        let (arm, other) = (ARMS[side], ARMS[1 - side]);
        // The picture's second axis points down, and an arm hangs a little outwards.
        let hanging = FRAC_PI_2 - 0.14 * (at(arm[0]).x - at(other[0]).x).signum();
        arm.windows(2).take_while(|bone| bone[0] != index).fold(at(arm[0]), |end, bone| {
            let bone = at(bone[1]) - at(bone[0]);
            let raised = (bone.y.atan2(bone.x) - hanging + PI).rem_euclid(TAU) - PI;
            let angle = hanging + raised * (1.0 - share);
            end + Point::new(angle.cos(), angle.sin(), 0.0) * bone.norm()
        })
    })
}

/// One recording of these clips between rests, and when the arms have reached and when they leave each.
fn join(files: &[&str]) -> (Vec<Frame>, Vec<Range<f64>>) {
    let (mut frames, mut spans) = (Vec::<Frame>::new(), Vec::new());
    for clip in files.iter().map(|file| load(file)) {
        let (first, last) = (&clip[0], &clip[clip.len() - 1]);
        let rest = lowered(first, 1.0);
        let before = frames.last().unwrap_or(&rest).clone();
        frames.extend((0..REST).map(|n| {
            map_joints(&rest, |index, to| {
                joint(&before, index).unwrap_or(to).lerp(&to, f32::from(n) / f32::from(REST))
            })
        }));
        frames.extend((1..=SWING).rev().map(|n| lowered(first, f32::from(n) / f32::from(SWING))));
        spans.push(frames.len() as f64 * PERIOD..(frames.len() + clip.len() - 1) as f64 * PERIOD);
        frames.extend(clip.iter().cloned());
        frames.extend((1..=SWING).map(|n| lowered(last, f32::from(n) / f32::from(SWING))));
    }
    frames.extend(vec![frames[frames.len() - 1].clone(); REST.into()]);
    // Half a pixel of jitter, or the rests would be a frozen camera.
    let mut rng = Pcg64::seed_from_u64(1);
    let mut jitter = || rng.random_range(-0.5..0.5);
    let timed = frames.iter().enumerate().map(|(n, frame)| Frame {
        t: n as f64 * PERIOD,
        ..map_joints(frame, |_, at| at + Point::new(jitter(), jitter(), 0.0))
    });
    (timed.collect(), spans)
}

fn orders(frames: &[Frame], settings: Settings, in_control: bool) -> Vec<OrderLine> {
    let mut rehearsal =
        Rehearsal::new(settings.check().unwrap(), builtin_model(), Camera::default(), in_control);
    frames.iter().for_each(|frame| rehearsal.push(frame).unwrap());
    rehearsal.close();
    rehearsal.orders()
}

/// The signal that asks for a command, as the drone faces the operator. Nothing asks for hovering.
fn cause(command: &Command) -> Option<&'static str> {
    Some(match command {
        Command::Take { .. } => "hover",
        Command::Move(velocity) if velocity.right < 0.0 => "move_to_left",
        Command::Move(velocity) if velocity.right > 0.0 => "move_to_right",
        Command::Move(velocity) if velocity.up > 0.0 => "move_upward",
        Command::Move(_) => "move_downward",
        Command::Land => "land",
        Command::Release => "wave_off",
        Command::Lost => "nothing",
        Command::Hover(_) => return None,
    })
}

#[test]
#[ignore = "needs the real recordings"]
fn each_person_with_all_the_signals_takes_control_moves_each_way_and_lands() {
    const FLIGHT: [&str; 7] =
        ["have_command", "hover", "move_to_left", "move_to_right", "move_upward", "move_downward", "land"];
    let (clips, mut flown, mut faults) = (clips(), 0, Vec::new());
    for subject in clips.iter().map(|[subject, ..]| subject).unique() {
        let file = |label: &&str| {
            clips.iter().find(|clip| clip[0] == *subject && clip[1] == *label).map(|clip| &*clip[2])
        };
        let Some(files) = FLIGHT.iter().map(file).collect::<Option<Vec<_>>>() else { continue };
        let (frames, spans) = join(&files);
        // Each order, with the signal that was being given or had just been.
        let signal_at =
            |t| spans.iter().rposition(|span| span.start - 0.5 <= t).map_or("", |place| FLIGHT[place]);
        let orders = orders(&frames, settings(), false);
        let given = orders
            .iter()
            .filter_map(|line| Some((signal_at(line.t), cause(&line.command)?)))
            .dedup()
            .collect_vec();
        if !given.iter().copied().eq(FLIGHT[1..].iter().map(|&label| (label, label))) {
            faults.push(format!("subject {subject}: {given:?}"));
        }
        flown += 1;
    }
    assert!(faults.is_empty() && flown == 7, "{flown} people; (signal, order):\n{}", faults.join("\n"));
}

/// The figures of docs/drones.md: `cargo test --test suite pilot::real::how_soon -- --ignored --nocapture`.
#[test]
#[ignore = "needs the real recordings"]
fn how_soon_a_real_signal_moves_and_stops_the_drone() {
    // No limit may end a move before the arms drop, so the descent is flown level.
    let moves = [
        ("move_to_left", Action::OperatorRight),
        ("move_to_right", Action::OperatorLeft),
        ("move_upward", Action::Up),
        ("move_downward", Action::Away),
    ];
    let commands = Some(moves.map(|(label, action)| (label.into(), action)).into());
    let settings =
        Settings { commands, longest_move: 30.0, box_level: 50.0, box_vertical: 50.0, ..settings() };
    let mut rows = Vec::new();
    for [_, label, file] in clips().iter().filter(|clip| moves.iter().any(|(label, _)| *label == clip[1])) {
        let (frames, spans) = join(&[file]);
        let (span, orders) = (&spans[0], orders(&frames, settings.clone(), true));
        let pairs = orders.iter().tuple_windows().filter(|(line, _)| cause(&line.command) == Some(label));
        let moving = pairs.map(|(line, next)| line.t..next.t).collect_vec();
        let begun = moving.first().map_or(f64::INFINITY, |first| first.start - span.start);
        let stopped = moving.last().map(|last| last.end - span.end).filter(|&seconds| seconds > 0.0);
        let share = moving.iter().map(|it| (it.end.min(span.end) - it.start).max(0.0)).sum::<f64>()
            / (span.end - span.start);
        rows.push((label.clone(), begun, stopped, share));
    }
    println!("{:<15}clips  to move  slowest  to stop  slowest  stopped early  moving", "");
    for name in moves.iter().map(|(label, _)| *label).chain(["all"]) {
        let own = rows.iter().filter(|row| row.0 == name || name == "all").collect_vec();
        let (begun, stopped) =
            (own.iter().map(|row| row.1).collect_vec(), own.iter().filter_map(|row| row.2).collect_vec());
        let [to_move, to_stop] =
            [&begun, &stopped].map(|seconds| match seconds.iter().copied().reduce(f64::max) {
                Some(slowest) => format!("{:7.2} s{slowest:7.2} s", median(seconds.iter().copied())),
                None => " ".repeat(18),
            });
        let (early, share) = (own.len() - stopped.len(), 100.0 * median(own.iter().map(|row| row.3)));
        println!("{name:<15}{:5}{to_move}{to_stop}{early:15}{share:7.0}%", own.len());
    }
    assert!(median(rows.iter().map(|row| row.1)).is_finite(), "most clips move nothing");
}
