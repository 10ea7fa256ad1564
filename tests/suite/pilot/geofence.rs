//! The box, the floor and the bound on each order, with a drone that has inertia.

use gramline::pilot::{Action, Drone, DroneState, LONGEST_STEP, Order, Position, Settings, SimulatedDrone};
use proptest::prelude::*;

use super::{Bench, STEPS, all, is_move, settings};
use crate::support::seeded;

const MOVES: [(&str, Action); 6] = [
    ("up", Action::Up),
    ("down", Action::Down),
    ("left", Action::OperatorLeft),
    ("right", Action::OperatorRight),
    ("away", Action::Away),
    ("towards", Action::Towards),
];

/// With person 0 in control of a simulated drone that hovers 2 m high.
fn flying(settings: Settings, drone: DroneState) -> Bench {
    let commands = Some(MOVES.map(|(label, action)| (label.into(), action)).into());
    let bench = Bench::new(Settings { commands, longest_move: 30.0, ..settings });
    let mut bench = Bench { simulated: Some(SimulatedDrone::default()), drone, ..bench };
    assert!(bench.take());
    bench
}

fn reporting_height() -> DroneState {
    DroneState { height: Some(2.0), ..DroneState::READY }
}

/// Gives control up, lets the drone settle, and takes control again.
fn retake(bench: &mut Bench) {
    bench.show(&["wave_off"], 1.0);
    assert!(bench.take());
}

#[test]
fn a_move_ends_near_the_edge_says_so_and_leaves_the_way_back_open() {
    let mut bench = flying(settings(), reporting_height());
    assert_eq!(bench.show(&["left"], 12.0).last(), Some(&Order::Hover));
    assert!(bench.status().contains("edge of its box"), "{}", bench.status());
    assert!((1.7..2.0).contains(&bench.drone.position.y), "{}", bench.drone.position);
    assert!(is_move(&bench.beat(&["right"])));
}

#[test]
fn taking_control_again_moves_the_box_but_never_the_floor() {
    for (drone, floor) in [(reporting_height(), 1.0), (DroneState::READY, 1.5)] {
        let mut bench = flying(settings(), drone);
        for _ in 0..3 {
            bench.show(&["left"], 12.0);
            bench.show(&["down"], 12.0);
            assert!(bench.status().contains("its floor"), "{}", bench.status());
            retake(&mut bench);
        }
        let position = bench.drone.position;
        assert!(position.y > 5.0 && (floor..floor + 0.3).contains(&position.z), "{position}");
    }
}

#[test]
fn a_drone_under_its_floor_may_climb_but_not_descend() {
    let mut bench = flying(Settings { floor: 3.0, ..settings() }, reporting_height());
    assert!(all(&bench.show(&["down"], 2.0), Order::Hover));
    assert!(is_move(&bench.beat(&["up"])));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_drone_stays_inside_and_a_dead_pilot_leaves_it_within_a_step(
        script in prop::collection::vec((0..MOVES.len() + 2, 1..48u32), 1..24),
        (speed, climb) in (0.05f32..2.0, 0.05f32..1.0),
        (box_level, box_vertical, floor) in (0.5f32..4.0, 0.5f32..4.0, 0.25f32..2.0),
        (has_height, shortest_step) in (any::<bool>(), prop::sample::select(&[0.05f32, 0.21][..])),
    ) {
        let drone = DroneState { height: has_height.then_some(2.0), shortest_step, ..DroneState::READY };
        let mut bench = flying(Settings { speed, climb, box_level, box_vertical, floor, ..settings() }, drone);
        let (mut centre, lowest) = (bench.drone.position, if has_height { floor } else { 1.5 });
        for (choice, beats) in script {
            if choice == MOVES.len() {
                retake(&mut bench);
                centre = bench.drone.position;
            }
            let is_inside = |position: Position| {
                let offset = (position - centre).abs();
                offset.xy().max() <= box_level && offset.z <= box_vertical && position.z >= lowest
            };
            let label = MOVES.get(choice).map_or("", |(label, _)| label);
            for tick in 0..beats * STEPS {
                let order = if tick % STEPS == 0 { bench.beat(&[label]); bench.step() } else { bench.step() };
                prop_assert!(is_inside(bench.drone.position), "{}", bench.drone.position);
                if let Order::Move { step, .. } = order {
                    prop_assert!((shortest_step..=LONGEST_STEP).contains(&step.metres), "{step:?}");
                    prop_assert!(is_inside(bench.drone.position + step.offset()), "{step:?}");
                }
            }
            let mut abandoned = bench.simulated.clone().unwrap();
            let rest = abandoned.poll(bench.now + 10.0, &mut Vec::new()).position;
            prop_assert!(is_inside(rest) && (rest - bench.drone.position).norm() <= 0.55, "{rest}");
        }
    }
}
