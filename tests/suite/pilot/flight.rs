//! The threads around the rules, with a drone that only takes notes.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::thread;

use gramline::formats::{HEARTBEAT_TOPIC, Stamp, encode_heartbeat};
use gramline::pilot::{Drone, DroneState, FlightError, Monitor, Sequence, Settings, Steering, fly};
use gramline::transport::{Publisher, unix_time};

use super::{heartbeat, settings};
use crate::support::{Run, eventually, free_endpoint, gramline};

#[derive(Clone, Default)]
struct MockDrone {
    last: Arc<Mutex<Option<Steering>>>,
    panics_in_a_move: Arc<AtomicBool>,
    has_moved: Arc<AtomicBool>,
}

impl Drone for MockDrone {
    fn poll(&mut self, _now: f64, _news: &mut Vec<String>) -> DroneState {
        assert!(!(self.panics_in_a_move.load(SeqCst) && self.has_moved.load(SeqCst)), "a fault in the link");
        DroneState::READY
    }

    fn steer(&mut self, _now: f64, steering: Steering) {
        if steering != Steering::Idle {
            *self.last.lock().unwrap() = Some(steering);
            self.has_moved.fetch_or(steering != Steering::Hover, SeqCst);
        }
    }

    fn land(&mut self, _now: f64) {
        unreachable!("nobody signals a landing");
    }
}

/// Takes control and signals a climb until the drone has moved, and then stops the pilot.
fn fly_until_it_moves(drone: &MockDrone) -> Result<(), FlightError> {
    let daemon = Publisher::bind(&"tcp://127.0.0.1:0".parse().unwrap()).unwrap();
    let config = Settings {
        input: daemon.endpoint().clone(),
        take: Sequence::one("have_command"),
        take_hold: 0.5,
        ..settings()
    }
    .check()
    .unwrap();
    let (stopper, stop) = crossbeam_channel::bounded(0);
    let link = Box::new(drone.clone());
    let pilot = thread::spawn(move || fly(config.clone(), link, &Monitor::new(config), &stop));
    let mut seq = 0;
    eventually("the drone moves", || {
        seq += 1;
        let label = if seq % 50 < 40 { "have_command" } else { "move_upward" };
        let (sent, mut payload) = (unix_time(), Vec::new());
        encode_heartbeat(&heartbeat(0, sent, 0.0, 30.0, &[label]), Stamp { seq, sent }, &mut payload);
        daemon.send(HEARTBEAT_TOPIC, payload).unwrap();
        drone.has_moved.load(SeqCst).then_some(())
    });
    if drone.panics_in_a_move.load(SeqCst) {
        eventually("the pilot gives up by itself", || pilot.is_finished().then_some(()));
    }
    drop(stopper);
    pilot.join().unwrap()
}

#[test]
fn the_last_order_on_stopping_is_hover() {
    let drone = MockDrone::default();
    fly_until_it_moves(&drone).unwrap();
    assert_eq!(*drone.last.lock().unwrap(), Some(Steering::Hover));
}

#[test]
fn the_last_order_after_a_panic_is_hover() {
    let drone = MockDrone { panics_in_a_move: Arc::new(true.into()), ..MockDrone::default() };
    assert!(matches!(fly_until_it_moves(&drone), Err(FlightError::Link)));
    assert_eq!(*drone.last.lock().unwrap(), Some(Steering::Hover));
}

#[test]
fn a_wrong_call_is_named_before_anything_is_sent() {
    gramline(["pilot", "--stream", "cam0"]).fails(2, "`faces`");
    gramline(["pilot", "--faces", "away"]).fails(2, "`stream`");
    gramline(["pilot", "--drone", "tello"]).fails(2, "tello:HOST:PORT");
    let flight = ["pilot", "--stream", "cam0", "--faces", "away", "--input", &free_endpoint()];
    for flag in ["--mirror", "--layout=coco-18", "--in-control", "--model=m"] {
        gramline(flight).arg(flag).fails(2, "--recording");
    }
    gramline(["pilot", "--recording", "r.csv", "--drone", "tello:127.0.0.1:9"]).fails(2, "--drone");
    let file = tempfile::NamedTempFile::new().unwrap();
    for (text, words) in [
        ("sped = 1", "sped"),
        ("[commands]\nhover = \"takeoff\"", "takeoff"),
        ("take = []", "list of two"),
        ("take = 1", "list of two"),
        ("land = ['a', 'a']", "differ"),
    ] {
        std::fs::write(&file, text).unwrap();
        gramline(["pilot", "--config"]).arg(file.path()).fails(2, words);
    }
}
