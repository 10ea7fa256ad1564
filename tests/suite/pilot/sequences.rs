//! Taking control and landing.

use gramline::pilot::{Action, Order, Sequence, Settings};

use super::{Bench, all, is_move, settings, start};

type Script<'a> = &'a [(&'a str, f64)];

fn play(bench: &mut Bench, script: Script<'_>) -> Vec<Order> {
    script.iter().flat_map(|&(label, seconds)| bench.show(&[label], seconds)).collect()
}

/// Scripts around two signals, each with whether it completes their sequence.
fn cases<'a>(first: &'a str, last: &'a str) -> Vec<(Vec<(&'a str, f64)>, bool)> {
    vec![
        (vec![(first, 1.5), (last, 2.0)], true),
        (vec![(first, 1.5), ("", 6.5), (last, 2.0)], true),
        (vec![(first, 1.5), ("slow_down", 0.25), (last, 2.0)], true),
        (vec![(first, 1.5), (last, 0.75), ("", 0.5), (last, 2.0)], true),
        (vec![(first, 60.0)], false),
        (vec![(last, 60.0)], false),
        (vec![(last, 2.0), (first, 2.0)], false),
        (vec![(first, 0.75), (last, 9.0)], false),
        (vec![(first, 1.5), (last, 1.0), ("", 0.25), (last, 1.0)], false),
        (vec![(first, 1.5), ("", 7.5), (last, 9.0)], false),
        (vec![(first, 1.5), ("slow_down", 1.0), (last, 9.0)], false),
        (vec![(first, 1.5), ("wave_off", 0.25), (last, 9.0)], false),
    ]
}

#[test]
fn control_needs_both_signals_held_in_turn() {
    for (script, takes) in cases("have_command", "hover") {
        let orders = play(&mut Bench::new(settings()), &script);
        assert_eq!(!all(&orders, Order::Idle), takes, "{script:?}");
    }
}

#[test]
fn a_landing_needs_both_signals_held_in_turn_and_is_ordered_once() {
    for (script, lands) in cases("move_downward", "land") {
        let mut bench = Bench::in_control(settings());
        let mut orders = play(&mut bench, &script);
        if lands {
            orders.extend(bench.show(&["land"], 10.0));
            assert_eq!(orders.last(), Some(&Order::Idle));
        }
        assert_eq!(
            orders.iter().filter(|&&order| order == Order::Land).count(),
            usize::from(lands),
            "{script:?}"
        );
    }
}

#[test]
fn a_sequence_is_one_persons_and_does_not_reach_across_a_change_of_control() {
    let mut bench = Bench::new(settings());
    bench.show(&["have_command", ""], 2.0);
    assert!(all(&bench.show(&["", "hover"], 2.0), Order::Idle));

    let mut bench = Bench::in_control(settings());
    assert!(all(&bench.show(&["land"], 3.0), Order::Hover), "have_command is no move_downward");
    play(&mut bench, &[("move_downward", 2.0), ("wave_off", 0.25)]);
    assert!(all(&bench.show(&["hover"], 3.0), Order::Idle), "nor the other way round");
}

#[test]
fn control_is_refused_while_two_people_signal() {
    for other in ["have_command", "hover"] {
        let mut bench = Bench::new(settings());
        bench.show(&["have_command", ""], 2.0);
        assert!(all(&bench.show(&["hover", other], 2.0), Order::Idle));
        assert!(bench.status().contains("two people"));
        assert!(all(&bench.show(&["hover", ""], 1.0), Order::Idle), "the hold begins anew");
        assert!(bench.show(&["hover", ""], 0.5).contains(&Order::Hover));
    }
}

#[test]
fn one_label_alone_still_takes_control_and_lands_after_an_unbroken_hold() {
    let breaks: [fn(&mut Bench); 3] = [
        |b| drop(b.show(&[""], 0.25)),
        |b| drop(b.wait(0.5)),
        |b| assert_eq!(b.event("cam0", 0, start("land")), Order::Hover),
    ];
    for interrupt in breaks {
        let commands = Some([("land".into(), Action::Land), ("sit".into(), Action::Land)].into());
        let mut bench = Bench::new(Settings { take: Sequence::one("have_command"), commands, ..settings() });
        assert!(all(&bench.show(&["have_command"], 1.0), Order::Idle));
        assert!(bench.show(&["have_command"], 0.5).contains(&Order::Hover));
        assert!(all(&bench.show(&["land"], 2.75), Order::Hover));
        interrupt(&mut bench);
        assert!(all(&bench.show(&["land"], 3.0), Order::Hover));
        assert!(bench.show(&["land"], 1.0).contains(&Order::Land));
    }
}

#[test]
fn the_signal_that_takes_control_moves_nothing_until_it_is_given_anew() {
    let mut bench = Bench::new(Settings { take: Sequence::two("hover", "move_upward"), ..settings() });
    let orders = play(&mut bench, &[("hover", 1.5), ("move_upward", 3.0), ("", 0.25)]);
    assert!(orders.contains(&Order::Hover) && !orders.iter().any(is_move));
    assert!(is_move(&bench.beat(&["move_upward"])));
}
