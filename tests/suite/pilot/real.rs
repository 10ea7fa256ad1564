//! The pilot on real signals.

use gramline::pilot::{Action, Command, OrderLine, Rehearsal, Settings};
use gramline::signaller::builtin_model;
use gramline::skeleton::{Camera, Frame};
use itertools::Itertools;

use super::settings;
use crate::uav::{clips, join, median};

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
