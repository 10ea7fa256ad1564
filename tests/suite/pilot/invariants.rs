//! Random histories, in which every order is checked against what had been shown before it.

use gramline::pilot::{Direction, LONGEST_STEP, Order};
use gramline::skeleton::PersonId;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{BEAT, Bench, STEPS, end, settings, start};

const LABELS: [&str; 12] = [
    "",
    "",
    "",
    "have_command",
    "have_command",
    "hover",
    "move_upward",
    "move_downward",
    "move_downward",
    "move_to_left",
    "land",
    "wave_off",
];

/// Any label, but often the one that continues a sequence, which chance alone would seldom complete.
fn after(label: &str, rng: &mut Pcg64) -> &'static str {
    match label {
        "have_command" if rng.random_bool(0.7) => "hover",
        "move_downward" if rng.random_bool(0.5) => "land",
        _ => LABELS[rng.random_range(0..LABELS.len())],
    }
}

/// One moment: what the rules had last been told, and what they ordered.
#[derive(Clone, Debug)]
struct Moment {
    now: f64,
    run: u32,
    labels: Vec<&'static str>,
    /// When the frame behind the last heartbeat was really taken.
    captured: f64,
    ready: bool,
    rate: f64,
    /// When each person last showed a sign of `wave_off`.
    signs: [f64; 2],
    operator: Option<usize>,
    order: Order,
}

fn history(seed: u64) -> Vec<Moment> {
    let mut rng = Pcg64::seed_from_u64(seed);
    let mut bench = Bench::new(settings());
    let order = bench.beat(&[]);
    let mut last = Moment {
        now: 0.0,
        run: 0,
        labels: vec![],
        captured: 0.0,
        ready: true,
        rate: 30.0,
        signs: [-9.0; 2],
        operator: None,
        order,
    };
    let mut moments = Vec::new();
    let mut note = |bench: &Bench, last: &Moment, order| {
        let operator =
            (0..2).find(|&id| bench.rules.status().operator.as_ref() == Some(&PersonId::Number(id as u64)));
        moments.push(Moment {
            now: bench.now,
            ready: bench.drone.obeys.is_ok(),
            operator,
            order,
            ..last.clone()
        });
    };
    let mut labels = vec![""];
    for _ in 0..60 {
        (bench.age, bench.delay, bench.rate, bench.drone.obeys) = (0.03, 0.0, 30.0, Ok(()));
        let mut heard = 1.0;
        match rng.random_range(0..30) {
            0 => bench.age = rng.random_range(0.0..1.0),
            1 => bench.delay = rng.random_range(0.0..1.0),
            2 => bench.drone.obeys = Err("not now"),
            3 => bench.run += 1,
            4 => heard = 0.0,
            5 | 6 => heard = 0.7,
            7..12 => labels.resize(rng.random_range(0..3), ""),
            12 | 13 => bench.rate = rng.random_range(0.0..12.0),
            _ => {}
        }
        for (id, label) in labels.iter_mut().enumerate() {
            let next = after(label, &mut rng);
            // Half of the events go missing.
            if next != *label && id < last.labels.len() && last.run == bench.run && rng.random_bool(0.5) {
                let order =
                    bench.event("cam0", id as u64, if next.is_empty() { end(label) } else { start(next) });
                last.labels[id] = next;
                note(&bench, &last, order);
            }
            *label = next;
        }
        for _ in 0..rng.random_range(1..24) {
            if rng.random_bool(heard) {
                let order = bench.beat(&labels);
                (last.run, last.rate, last.labels) = (bench.run, bench.rate, labels.clone());
                last.captured = bench.now - bench.age - bench.delay;
                note(&bench, &last, order);
                if !labels.is_empty() && rng.random_bool(0.02) {
                    let id = rng.random_range(0..labels.len());
                    let order = bench.suspect("cam0", id as u64, "wave_off");
                    last.signs[id] = bench.now;
                    note(&bench, &last, order);
                }
            }
            for _ in 0..STEPS {
                let order = bench.step();
                note(&bench, &last, order);
            }
        }
    }
    moments
}

/// The moments of the so many seconds that end with the last one.
fn recent(moments: &[Moment], seconds: f64) -> impl Iterator<Item = &Moment> {
    let end = moments[moments.len() - 1].now;
    moments.iter().rev().take_while(move |moment| moment.now > end - seconds + 1e-6)
}

/// Whether `first` was held for a second, and `last` for `hold` seconds up to the end, from within five
/// seconds of `first` and with no other signal held for a second between them.
fn ends_with_sequence(
    moments: &[Moment],
    id: usize,
    [first, last]: [&str; 2],
    hold: f64,
    shows: impl Fn(&Moment, &str) -> bool,
) -> bool {
    let held = |end: usize, label, seconds| recent(&moments[..=end], seconds).all(|m| shows(m, label));
    let label = |at: usize| moments[at].labels.get(id).copied().unwrap_or_default();
    let end = moments.len() - 1;
    let Some(began) = (0..end).rfind(|&at| label(at) != last) else { return false };
    let Some(ended) = (0..=began).rfind(|&at| label(at) == first) else { return false };
    let is_interrupted =
        (ended..=began).any(|at| !["", first, last].contains(&label(at)) && held(at, label(at), 1.0));
    held(end, last, hold)
        && moments[began].now - moments[ended].now <= 7.0 + BEAT
        && !is_interrupted
        && (0..=ended).rev().any(|at| held(at, first, 1.0))
}

#[test]
fn every_order_is_justified_by_what_came_before() {
    let (mut takes, mut moves, mut landings) = (0, 0, 0);
    for seed in 0..100 {
        let moments = history(seed);
        let mut moving_since = None;
        for at in 1..moments.len() {
            let (past, before, moment) = (&moments[..=at], &moments[at - 1], &moments[at]);
            let check = |holds: bool, rule: &str| assert!(holds, "seed {seed}: {rule}: {moment:?}");
            let shows = |m: &Moment, id: usize, label: &str| {
                m.labels.get(id) == Some(&label)
                    && m.now - m.captured < 0.45
                    && m.ready
                    && m.run == moment.run
            };
            match (before.operator, moment.operator) {
                (None, Some(id)) => {
                    takes += 1;
                    let alone = |m: &Moment| m.labels.iter().filter(|label| !label.is_empty()).count() == 1;
                    check(recent(past, 1.0).all(alone), "control goes only to one who signals alone");
                    let signalled =
                        ends_with_sequence(past, id, ["have_command", "hover"], 1.0, |m, label| {
                            shows(m, id, label)
                        });
                    check(signalled, "control needs its sequence");
                }
                (Some(old), Some(new)) => {
                    check(
                        old == new && before.run == moment.run && moment.ready,
                        "control is never inherited",
                    );
                    check(
                        moment.labels.get(new).is_some_and(|&label| label != "wave_off"),
                        "it can be given up",
                    );
                }
                _ => {}
            }
            if before.labels.get(moment.operator.unwrap_or(0))
                != moment.labels.get(moment.operator.unwrap_or(0))
            {
                moving_since = None;
            }
            match moment.order {
                Order::Idle => check(moment.operator.is_none(), "an operator's drone is steered"),
                Order::Hover => check(moment.operator.is_some(), "nobody else's drone is steered"),
                Order::Move { step, until } => {
                    moves += 1;
                    let label = match step.direction {
                        Direction::Up => "move_upward",
                        Direction::Down => "move_downward",
                        Direction::Left => "move_to_left",
                        _ => "nothing that was signalled",
                    };
                    check(moment.operator.is_some_and(|id| shows(moment, id, label)), "moves are signalled");
                    check(until < moment.captured + 0.45, "a move runs out with its data");
                    check(
                        until <= *moving_since.get_or_insert(moment.now) + 4.0 + 1e-6,
                        "its time is capped",
                    );
                    check(step.metres <= LONGEST_STEP && step.speed <= 0.5, "and its distance and speed");
                    check(moment.rate >= 9.0, "a slow camera moves nothing");
                    let is_doubted = |id: usize| moment.now < moment.signs[id] + 0.3;
                    check(!moment.operator.is_some_and(is_doubted), "nor does a sign of wave_off");
                }
                Order::Land => {
                    landings += 1;
                    let signalled = |id| {
                        ends_with_sequence(past, id, ["move_downward", "land"], 1.2, |m, label| {
                            shows(m, id, label)
                        })
                    };
                    check(before.operator.is_some_and(signalled), "landing needs its sequence");
                }
            }
        }
    }
    let seconds_moved = f64::from(moves) * BEAT / f64::from(STEPS);
    assert!(takes > 50 && seconds_moved > 100.0 && landings > 5, "{takes} {seconds_moved} {landings}");
}
