//! Frames from sockets: heartbeats, ages, lost streams, limits and signals.

use std::time::Duration;

use crate::support::Stop;
use gramline::signaller::Signal;
use gramline::skeleton::Frame;
use serde_json::Value;

use super::rig::{PATIENT, Watched, camera, essence, interrupted, labels, performing, played, publish};
use crate::support::{Run, gramline};

fn age(entry: &Value) -> f64 {
    entry["age"].as_f64().unwrap()
}

fn stream_names(heartbeat: &Value) -> Vec<&str> {
    heartbeat["streams"].as_array().unwrap().iter().map(|entry| entry["stream"].as_str().unwrap()).collect()
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn a_burst_gives_the_events_of_the_file() {
    let frames = performing(&[Signal::Hover, Signal::MoveToLeft]);
    let (mut daemon, camera) = Watched::live(PATIENT, &[]);
    publish(&camera, "", &frames);
    daemon.reached(&camera.endpoint().to_string(), frames.last());
    let events = daemon.stop();
    assert_eq!(labels(&events), ["hover", "move_to_left"]);
    assert_eq!(essence(&events), essence(&played(&frames, &[])));
    assert!(events.iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
}

#[test]
fn a_label_is_suspected_before_it_starts_and_heartbeats_give_the_frame_rate() {
    let (frames, _) = interrupted(Signal::Hover);
    let (mut daemon, camera) = Watched::live(PATIENT, &[]);
    publish(&camera, "cam", &frames);
    let person = daemon.reached("cam", frames.last())["people"][0].clone();
    let has_hover = |labels: &Value| labels.as_array().is_some_and(|labels| labels.contains(&"hover".into()));
    assert!(has_hover(&person["suspected"]), "{person}");
    assert!((person["rate"].as_f64().unwrap() * (frames[1].t - frames[0].t) - 1.0).abs() < 0.01, "{person}");
    let mut before = daemon.seen.iter().take_while(|event| event["type"] != "start");
    assert!(before.any(|event| event["type"] == "suspected" && has_hover(&event["labels"])));
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn either_signal_ends_what_is_active_and_each_run_has_its_own_name() {
    let (frames, _) = interrupted(Signal::Hover);
    let runs = [Stop::Interrupt, Stop::Terminate].map(|signal| {
        let (mut daemon, camera) = Watched::live(PATIENT, &[]);
        let idle = daemon.next("heartbeat");
        assert!(stream_names(&idle).is_empty());
        publish(&camera, "cam", &frames);
        assert_eq!(daemon.reached("cam", frames.last())["people"][0]["active"], "hover");
        daemon.process.signal(signal);
        let end = daemon.finish().into_iter().find(|event| event["type"] == "end").unwrap();
        assert_eq!((&end["reason"], &end["t"]), (&"stopped".into(), &frames.last().unwrap().t.into()));
        idle["run"].clone()
    });
    assert_ne!(runs[0], runs[1]);
}

#[test]
fn a_silent_stream_is_lost_and_forgotten_and_may_come_back() {
    let (frames, _) = interrupted(Signal::Hover);
    let (mut daemon, camera) = Watched::live("[limits]\nburst = 600", &[]);
    for _ in 0..2 {
        publish(&camera, "cam", &frames);
        let (start, end) = (daemon.next("start"), daemon.next("end"));
        assert_eq!((&end["reason"], &end["t"]), (&"lost".into(), &frames.last().unwrap().t.into()));
        let (person, stream) = (daemon.next("lost"), daemon.next("lost"));
        assert_eq!((&person["person"], &person["label"]), (&start["person"], &start["label"]));
        assert!(stream["person"].is_null());
        daemon.until(|event| event["type"] == "heartbeat" && stream_names(event).is_empty());
    }
}

#[test]
fn a_frozen_camera_ages_although_its_times_go_on() {
    let (mut frames, _) = interrupted(Signal::Hover);
    let last = frames.last().unwrap().clone();
    frames.extend((1..=900).map(|n| Frame { t: last.t + f64::from(n) / 30.0, ..last.clone() }));
    let (mut daemon, camera) = Watched::live(PATIENT, &[]);
    publish(&camera, "cam", &frames);
    let stream = daemon.reached("cam", frames.last());
    assert!(age(&stream) >= 30.0 && age(&stream["people"][0]) >= 30.0, "{stream}");
}

#[test]
fn frames_that_arrive_ever_later_age_until_they_catch_up() {
    let frames = performing(&[Signal::Hover, Signal::Land]);
    let (mut daemon, camera) = Watched::live(PATIENT, &[]);
    publish(&camera, "cam", &frames[..30]);
    daemon.reached("cam", frames.get(29));
    for frame in frames[30..40].chunks(1) {
        std::thread::sleep(Duration::from_millis(200));
        publish(&camera, "cam", frame);
    }
    let late = daemon.reached("cam", frames.get(39));
    assert!(age(&late) > 1.5 && age(&late["people"][0]) > 1.5, "{late}");
    for chunk in frames[40..].chunks(30) {
        publish(&camera, "cam", chunk);
        if age(&daemon.reached("cam", chunk.last())) < 0.5 {
            return;
        }
    }
    panic!("the stream stayed old");
}

#[test]
fn topics_are_matched_whole() {
    let (frames, _) = interrupted(Signal::Hover);
    let (mut daemon, camera) = Watched::live(PATIENT, &["--topic", "cam1"]);
    ["cam10", "cam", "", "cam1"].iter().for_each(|topic| publish(&camera, topic, &frames));
    daemon.reached("cam1", frames.last());
    assert_eq!(stream_names(&daemon.next("heartbeat")), ["cam1"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn two_inputs_never_feed_one_stream() {
    let (frames, _) = interrupted(Signal::Hover);
    let cameras = [camera(), camera(), camera()];
    let [a, b, c] = cameras.each_ref().map(|camera| format!("[[input]]\nsource = '{}'\n", camera.endpoint()));
    let mut daemon = Watched::start(&format!("{PATIENT}{a}{b}{c}prefix = 'hall-'"), &[]);
    publish(&cameras[0], "cam", &frames);
    daemon.reached("cam", frames.last());
    publish(&cameras[1], "cam", &performing(&[Signal::Land, Signal::Land]));
    daemon.logs("give one input a prefix");
    publish(&cameras[2], "cam", &frames);
    daemon.reached("hall-cam", frames.last());
    assert_eq!(labels(&daemon.stop()), ["hover", "hover"]);
}

#[test]
fn streams_and_crowds_past_the_limits_are_refused_and_the_others_go_on() {
    let (frames, rest) = interrupted(Signal::Hover);
    let mut crowd = frames.clone();
    for frame in &mut crowd {
        frame.people = vec![frame.people[0].clone(); 6];
        for (body, place) in frame.people.iter_mut().zip(0_u8..) {
            body.joints.iter_mut().flatten().for_each(|joint| joint.position.x += 500.0 * f32::from(place));
        }
    }
    let (mut daemon, camera) = Watched::live(&format!("{PATIENT}streams = 2\npeople = 4"), &[]);
    publish(&camera, "one", &frames);
    // Frame by frame, since the next is refused as soon as the crowd has been counted.
    let counted = (0..crowd.len()).find(|&n| {
        publish(&camera, "crowd", &crowd[n..=n]);
        daemon.reached("crowd", crowd.get(n))["people"][0].is_object()
    });
    let last = counted.expect("the crowd is followed");
    publish(&camera, "crowd", &crowd[last + 1..]);
    publish(&camera, "third", &frames);
    publish(&camera, "one", &rest);
    daemon.reached("one", rest.last());
    daemon.reached("crowd", crowd.get(last));
    assert_eq!(stream_names(&daemon.next("heartbeat")), ["crowd", "one"]);
    daemon.logs("limits.streams allows 2");
    daemon.logs("limits.people allows 4");
    assert!(daemon.log().lines().count() < 12, "{}", daemon.log());
}

#[test]
fn a_port_that_is_taken_is_named() {
    let taken = camera();
    let endpoint = taken.endpoint().to_string();
    gramline(["run", "--input", "@tcp://127.0.0.1:0", "--output", &endpoint]).fails(1, &endpoint);
    let address = endpoint.trim_start_matches("tcp://");
    gramline(["run", "--input", "@tcp://127.0.0.1:0", "--output", "-", "--http", address]).fails(1, address);
}
