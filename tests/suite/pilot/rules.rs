use gramline::formats::{Heartbeat, Notice};
use gramline::pilot::{Action, Direction, DroneState, Facing, Order, Settings, Step};
use gramline::recognizer::EventKind;

use super::{Bench, all, end, is_move, settings, start};

/// With person 0 in control and climbing.
fn climbing(settings: Settings) -> Bench {
    let mut bench = Bench::in_control(settings);
    assert!(bench.show(&["move_upward"], 0.5).iter().all(is_move));
    bench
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
    use Direction::*;
    for (faces, [right, left]) in [(Facing::Operator, [Left, Right]), (Facing::Away, [Right, Left])] {
        let mut bench = Bench::in_control(Settings { faces: Some(faces), ..settings() });
        for (label, direction, speed) in [
            ("move_to_left", right, 0.5),
            ("move_to_right", left, 0.5),
            ("move_upward", Up, 0.3),
            ("move_downward", Down, 0.3),
        ] {
            let Order::Move { step, .. } = bench.beat(&[label]) else { panic!("{label} does not move") };
            assert_eq!(step, Step { direction, metres: speed, speed }, "{label}");
        }
        assert_eq!(bench.beat(&["move_ahead"]), Order::Hover);

        let commands = Some([("shoo".into(), Action::Away)].into());
        let mut bench = Bench::in_control(Settings { faces: Some(faces), commands, ..settings() });
        let away = if faces == Facing::Away { Forward } else { Back };
        assert!(matches!(bench.beat(&["shoo"]), Order::Move { step, .. } if step.direction == away));
    }
}

#[test]
fn any_sign_of_the_release_label_stops_a_move_at_once_and_for_a_while() {
    let signs: [fn(&mut Bench) -> Order; 2] =
        [|b| b.suspect("cam0", 0, "wave_off"), |b| b.beat(&["move_upward?wave_off"])];
    for sign in signs {
        let mut bench = climbing(settings());
        for (stream, person, label) in
            [("cam0", 0, "hover"), ("cam0", 1, "wave_off"), ("cam1", 0, "wave_off")]
        {
            assert!(is_move(&bench.suspect(stream, person, label)));
        }
        assert_eq!(sign(&mut bench), Order::Hover);
        assert!(bench.status().contains("some sign of \"wave_off\""), "{}", bench.status());
        assert!(all(&bench.show(&["move_upward"], 0.25), Order::Hover));
        assert!(bench.show(&["move_to_left"], 3.0).last().is_some_and(is_move));
    }
}

#[test]
fn a_move_stops_when_its_signal_fades_without_waiting_for_the_label_to_end() {
    let mut bench = climbing(settings());
    assert!(is_move(&bench.beat(&["(move_upward)"])));
    assert_eq!(bench.wait(0.125).last(), Some(&Order::Hover));
    assert!(all(&bench.show(&["(move_upward)"], 1.0), Order::Hover));
    assert!(is_move(&bench.beat(&["move_upward"])));
}

#[test]
fn lasting_signs_of_the_release_label_give_control_up_but_scattered_ones_do_not() {
    let mut bench = Bench::in_control(settings());
    for _ in 0..10 {
        assert!(all(&[bench.show(&["?wave_off"], 0.5), bench.show(&[""], 4.0)].concat(), Order::Hover));
    }
    assert!(all(&bench.show(&["?wave_off?move_upward"], 5.0), Order::Hover), "it may be the top of a climb");
    for _ in 0..5 {
        bench.show(&["?wave_off"], 0.5);
        bench.show(&[""], 0.5);
    }
    assert_eq!(bench.steer(), Order::Idle);
}

#[test]
fn a_slow_camera_or_a_drone_that_cannot_step_keeps_the_control_but_does_not_move() {
    let mut bench = climbing(settings());
    bench.rate = 8.4;
    assert!(all(&bench.show(&["move_upward"], 1.0), Order::Hover));
    assert!(bench.status().contains("too slow"), "{}", bench.status());
    bench.rate = 10.0;
    assert!(is_move(&bench.beat(&["move_upward"])));
    bench.drone.can_move = Err("it is lost");
    assert_eq!(bench.steer(), Order::Hover);
    assert!(bench.status().contains("it is lost"), "{}", bench.status());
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
    assert!(bench.status().contains("behind their own times"), "{}", bench.status());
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
        assert!((0..200).all(|_| !bench.take()));
        bench.lag = 0.0;
        assert!(bench.take());
    }
}

#[test]
fn with_another_clock_only_a_growing_delay_counts() {
    let mut bench = Bench { delay: 3600.0, ..Bench::new(settings()) };
    assert!(!bench.take());
    assert!(bench.status().contains("same_clock"));

    let mut bench = Bench { delay: 3600.0, ..Bench::new(Settings { same_clock: false, ..settings() }) };
    assert!(bench.take());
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
        |b| {
            b.rules
                .steer(b.now, &DroneState { obeys: Err("the human pilot has changed the mode"), ..b.drone })
        },
    ];
    for (n, cause) in causes.into_iter().enumerate() {
        let mut bench = climbing(settings());
        assert_eq!(cause(&mut bench), Order::Idle, "cause {n}");
        assert!(all(&bench.show(&["move_upward"], 3.0), Order::Idle), "cause {n}");
    }
}
