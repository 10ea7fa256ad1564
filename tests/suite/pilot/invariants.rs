//! Random histories, in which every order is checked against what had been shown before it.

use gramline::pilot::Order;
use gramline::skeleton::PersonId;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{BEAT, Bench, STEPS, end, settings, start};

const LABELS: [&str; 9] =
    ["", "", "", "have_command", "have_command", "move_upward", "move_to_left", "land", "wave_off"];

/// One moment: what the machine had last been told, and what it ordered.
#[derive(Clone, Debug)]
struct Moment {
    now: f64,
    run: u32,
    labels: Vec<&'static str>,
    /// When the frame behind the last heartbeat was really taken.
    captured: f64,
    ready: bool,
    operator: Option<usize>,
    order: Order,
}

fn history(seed: u64) -> Vec<Moment> {
    let mut rng = Pcg64::seed_from_u64(seed);
    let mut bench = Bench::new(settings());
    let order = bench.beat(&[]);
    let mut last =
        Moment { now: 0.0, run: 0, labels: vec![], captured: 0.0, ready: true, operator: None, order };
    let mut moments = Vec::new();
    let mut note = |bench: &Bench, last: &Moment, order| {
        let operator = (0..2).find(|&id| bench.machine.operator() == Some(&PersonId::Number(id as u64)));
        moments.push(Moment { now: bench.now, ready: bench.drone.is_ok(), operator, order, ..last.clone() });
    };
    let mut labels = vec![""];
    for _ in 0..60 {
        (bench.age, bench.delay, bench.drone) = (0.03, 0.0, Ok(()));
        let mut heard = 1.0;
        match rng.random_range(0..30) {
            0 => bench.age = rng.random_range(0.0..1.0),
            1 => bench.delay = rng.random_range(0.0..1.0),
            2 => bench.drone = Err("not now"),
            3 => bench.run += 1,
            4 => heard = 0.0,
            5 | 6 => heard = 0.7,
            7..12 => labels.resize(rng.random_range(0..3), ""),
            _ => {}
        }
        for (id, label) in labels.iter_mut().enumerate() {
            let next = LABELS[rng.random_range(0..LABELS.len())];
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
                (last.run, last.labels) = (bench.run, labels.clone());
                last.captured = bench.now - bench.age - bench.delay;
                note(&bench, &last, order);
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

#[test]
fn every_order_is_justified_by_what_came_before() {
    let (mut takes, mut moves, mut landings) = (0, 0, 0);
    for seed in 0..60 {
        let moments = history(seed);
        let mut moving_since = None;
        for at in 1..moments.len() {
            let (past, before, moment) = (&moments[..=at], &moments[at - 1], &moments[at]);
            let check = |holds: bool, rule: &str| assert!(holds, "seed {seed}: {rule}: {moment:?}");
            let shows = |m: &Moment, id: usize, label| {
                m.labels.get(id) == Some(&label)
                    && m.now - m.captured < 0.45
                    && m.ready
                    && m.run == moment.run
            };
            match (before.operator, moment.operator) {
                (None, Some(id)) => {
                    takes += 1;
                    let alone = |m: &Moment| m.labels.iter().filter(|label| !label.is_empty()).count() == 1;
                    let held = recent(past, 1.0).all(|m| shows(m, id, "have_command") && alone(m));
                    check(held, "control goes only to one who alone has held the signal");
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
                Order::Move { velocity, until } => {
                    moves += 1;
                    let label = if velocity.up > 0.0 { "move_upward" } else { "move_to_left" };
                    check(moment.operator.is_some_and(|id| shows(moment, id, label)), "moves are signalled");
                    check(until < moment.captured + 0.45, "a move runs out with its data");
                    check(
                        until <= *moving_since.get_or_insert(moment.now) + 4.0 + 1e-6,
                        "its time is capped",
                    );
                    check(
                        velocity.forward == 0.0 && velocity.right.hypot(velocity.up) <= 0.5,
                        "and its speed",
                    );
                }
                Order::Land => {
                    landings += 1;
                    let held = |id| recent(past, 3.0).all(|m| shows(m, id, "land"));
                    check(before.operator.is_some_and(held), "landing needs an unbroken hold");
                }
            }
        }
    }
    let seconds_moved = f64::from(moves) * BEAT / f64::from(STEPS);
    assert!(takes > 100 && seconds_moved > 100.0 && landings > 10, "{takes} {seconds_moved} {landings}");
}
