use gramline::formats::{Heartbeat, Notice};
use gramline::pilot::{Action, Facing, Order, Settings, Velocity};
use gramline::recognizer::EventKind;

use super::{Bench, end, is_move, settings, start};

/// With person 0 in control and climbing.
fn climbing(settings: Settings) -> Bench {
    let mut bench = Bench::in_control(settings);
    assert!(bench.show(&["move_upward"], 0.5).iter().all(is_move));
    bench
}

fn all(orders: &[Order], order: Order) -> bool {
    orders.iter().all(|&given| given == order)
}

#[test]
fn control_needs_a_hold_and_nothing_else_counts_before() {
    let mut bench = Bench::new(settings());
    for (label, seconds) in
        [("move_upward", 3.0), ("land", 5.0), ("have_command", 1.0), ("", 0.25), ("have_command", 1.0)]
    {
        assert!(all(&bench.show(&[label], seconds), Order::Idle), "{label}");
    }
    assert!(bench.show(&["have_command"], 0.5).contains(&Order::Hover));
}

#[test]
fn control_is_refused_while_two_people_signal() {
    for other in ["have_command", "hover"] {
        let mut bench = Bench::new(settings());
        assert!(all(&bench.show(&["have_command", other], 5.0), Order::Idle));
        assert!(bench.machine.status().contains("two people"));
        assert!(all(&bench.show(&["have_command", ""], 1.0), Order::Idle), "the hold begins anew");
        assert!(bench.show(&["have_command", ""], 0.5).contains(&Order::Hover));
    }
}

#[test]
fn bystanders_and_other_streams_are_ignored() {
    let mut bench = Bench::in_control(settings());
    for label in ["move_upward", "land", "wave_off", "have_command"] {
        assert!(all(&bench.show(&["", label], 5.0), Order::Hover), "{label}");
        bench.beat(&["", ""]);
        assert_eq!(bench.event("cam0", 1, start(label)), Order::Hover);
        assert_eq!(bench.event("cam0/b", 0, start(label)), Order::Hover);
    }
}

#[test]
fn facing_fixes_left_and_right_and_no_default_comes_nearer() {
    for (faces, sign) in [(Facing::Operator, -1.0), (Facing::Away, 1.0)] {
        let mut settings = Settings { faces: Some(faces), ..settings() };
        assert!(!settings.commands.values().any(|&action| action == Action::Towards));
        settings.commands.insert("shoo".into(), Action::Away);
        let mut bench = Bench::in_control(settings);
        for (label, [forward, right, up]) in [
            ("move_to_left", [0.0, 0.5 * sign, 0.0]),
            ("move_to_right", [0.0, -0.5 * sign, 0.0]),
            ("move_upward", [0.0, 0.0, 0.3]),
            ("move_downward", [0.0, 0.0, -0.3]),
            ("shoo", [0.5 * sign, 0.0, 0.0]),
        ] {
            let Order::Move { velocity, .. } = bench.beat(&[label]) else { panic!("{label} does not move") };
            assert_eq!(velocity, Velocity { forward, right, up }, "{label}");
        }
        assert_eq!(bench.beat(&["move_ahead"]), Order::Hover);
    }
}

#[test]
fn events_act_at_once_and_heartbeats_make_up_for_missed_ones() {
    let mut bench = Bench::in_control(settings());
    assert!(is_move(&bench.event("cam0", 0, start("move_upward"))));
    assert_eq!(bench.event("cam0", 0, end("move_upward")), Order::Hover);
    assert!(is_move(&bench.beat(&["move_upward"])));
    assert_eq!(bench.beat(&[""]), Order::Hover);
}

#[test]
fn a_move_is_capped_until_it_is_signalled_anew() {
    let mut bench = climbing(settings());
    assert!(bench.show(&["move_upward"], 3.25).iter().all(is_move));
    bench.show(&["move_upward"], 0.5);
    assert!(all(&bench.show(&["move_upward"], 10.0), Order::Hover));
    bench.beat(&[""]);
    assert!(is_move(&bench.beat(&["move_upward"])));
}

#[test]
fn silence_brings_a_hover_within_half_a_second_and_then_ends_the_control() {
    let mut bench = climbing(settings());
    bench.beat(&["move_upward"]);
    assert_eq!(bench.wait(0.425).last(), Some(&Order::Hover));
    assert_eq!(bench.wait(2.0).last(), Some(&Order::Idle));
    assert!(all(&bench.show(&["move_upward"], 2.0), Order::Idle));
}

#[test]
fn each_sign_of_stale_data_alone_stops_a_move() {
    let frozen_time = |b: &mut Bench| {
        b.lag = 0.24;
        b.show(&["move_upward"], 0.25);
        b.lag = 0.48;
    };
    let spoilers: [fn(&mut Bench); 4] =
        [|b| b.age = 0.45, |b| b.delay = 0.45, |b| b.delay = -0.45, frozen_time];
    for spoil in spoilers {
        let mut bench = climbing(settings());
        spoil(&mut bench);
        assert!(!bench.show(&["move_upward"], 1.0).iter().any(is_move));
        assert!(!is_move(&bench.event("cam0", 0, start("move_downward"))));
    }
}

#[test]
fn frames_that_fall_behind_by_a_thousandth_are_noticed_without_the_daemon() {
    let mut bench = Bench::in_control(settings());
    while bench.lag < 0.51 {
        bench.lag += 0.00025;
        bench.show(&[""], 0.25);
    }
    assert_eq!(bench.beat(&["move_upward"]), Order::Hover);
    assert!(bench.machine.status().contains("behind their own times"), "{}", bench.machine.status());
}

#[test]
fn late_frames_stay_late_through_an_outage_or_a_new_daemon_until_they_catch_up() {
    let outages: [fn(&mut Bench); 2] = [
        |b| {
            assert_eq!(
                b.tell(&Notice::Heartbeat(Heartbeat { run: "0".into(), streams: vec![] })),
                Order::Idle
            )
        },
        |b| b.run += 1,
    ];
    for outage in outages {
        let mut bench = Bench::in_control(settings());
        bench.wait(3.0);
        outage(&mut bench);
        bench.lag = 1.0;
        assert!(all(&bench.show(&["have_command"], 600.0), Order::Idle));
        bench.lag = 0.0;
        assert_eq!(bench.show(&["have_command"], 2.0).last(), Some(&Order::Hover));
    }
}

#[test]
fn with_another_clock_only_a_growing_delay_counts() {
    let mut bench = Bench { delay: 3600.0, ..Bench::new(settings()) };
    assert!(all(&bench.show(&["have_command"], 3.0), Order::Idle));
    assert!(bench.machine.status().contains("same_clock"));

    let mut bench = Bench { delay: 3600.0, ..Bench::new(Settings { same_clock: false, ..settings() }) };
    bench.show(&["have_command"], 2.0);
    assert!(is_move(&bench.beat(&["move_upward"])));
    bench.delay += 0.45;
    assert_eq!(bench.beat(&["move_upward"]), Order::Hover);
}

#[test]
fn each_cause_ends_the_control_at_once_and_for_good() {
    let causes: [fn(&mut Bench) -> Order; 7] = [
        |b| {
            b.lag = 100.0;
            b.beat(&["move_upward"])
        },
        |b| b.event("cam0", 0, start("wave_off")),
        |b| b.event("cam0", 0, EventKind::Lost { last: None }),
        |b| b.beat(&[]),
        |b| {
            b.run += 1;
            b.beat(&["move_upward"])
        },
        |b| {
            b.seq = 0;
            b.event("cam0", 0, start("move_upward"))
        },
        |b| b.machine.steer(b.now, Err("the human pilot has changed the mode")),
    ];
    for (n, cause) in causes.into_iter().enumerate() {
        let mut bench = climbing(settings());
        assert_eq!(cause(&mut bench), Order::Idle, "cause {n}");
        assert!(all(&bench.show(&["move_upward"], 3.0), Order::Idle), "cause {n}");
    }
}

#[test]
fn landing_needs_an_unbroken_hold_and_is_ordered_once() {
    let breaks: [fn(&mut Bench); 3] = [
        |b| drop(b.show(&[""], 0.25)),
        |b| drop(b.wait(0.5)),
        |b| assert_eq!(b.event("cam0", 0, start("land")), Order::Hover),
    ];
    for interrupt in breaks {
        let mut bench = Bench::in_control(settings());
        assert!(all(&bench.show(&["land"], 2.75), Order::Hover));
        interrupt(&mut bench);
        assert!(all(&bench.show(&["land"], 3.0), Order::Hover));
        let orders = bench.show(&["land"], 10.0);
        assert_eq!(orders.iter().filter(|&&order| order == Order::Land).count(), 1);
        assert_eq!(orders.last(), Some(&Order::Idle));
    }
}

#[test]
fn unsafe_or_incomplete_settings_are_refused_by_name() {
    for (wrong, words) in [
        (Settings { faces: None, ..settings() }, "faces"),
        (Settings { stream: None, ..settings() }, "stream"),
        (Settings { speed: 5.0, ..settings() }, "speed is 5"),
        (Settings { climb: f32::NAN, ..settings() }, "climb"),
        (Settings { longest_move: f64::INFINITY, ..settings() }, "longest_move"),
        (Settings { land_hold: 1.0, ..settings() }, "land_hold"),
        (Settings { release: "land".into(), ..settings() }, "\"land\""),
        (Settings { release: "have_command".into(), ..settings() }, "\"have_command\""),
    ] {
        let error = wrong.check().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_shipped_configuration_is_the_defaults_and_names_no_drone() {
    let shipped: Settings = toml::from_str(include_str!("../../../config/pilot.toml")).unwrap();
    assert_eq!(shipped, Settings::default());
    assert_eq!(shipped.drone, None);
}
