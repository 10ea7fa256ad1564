//! Files and standard input.

use std::io::Write;
use std::time::Duration;

use gramline::formats::{Notice, decode_event};
use gramline::signaller::Signal;
use gramline::skeleton::Layout;
use gramline::transport::Subscriber;
use tempfile::TempDir;

use super::rig::{Watched, essence, interrupted, json, json_lines, labels, performing, played, write};
use crate::support::{Run, eventually, free_endpoint, gramline};

#[test]
fn many_files_give_the_same_events_in_the_same_order_on_any_number_of_threads() {
    let folder = TempDir::new().unwrap();
    let (long, short) = (performing(&[Signal::Hover, Signal::Land]), interrupted(Signal::MoveToLeft).0);
    let file = |n| write(&folder, &format!("{n}.jsonl"), json_lines(if n % 5 == 0 { &long } else { &short }));
    let files: Vec<_> = (0..10).map(file).collect();
    let run = |threads| {
        let mut command = gramline(["run", "--output", "-", "--threads", threads]);
        let mut events =
            command.args(files.iter().flat_map(|file| ["--input", file])).succeeds().json_lines();
        events.iter_mut().for_each(|event| assert!(event["sent"].take().is_f64()));
        events
    };
    let events = run("1");
    assert_eq!(run("4"), events);
    assert_eq!(run("32"), events);
    let mut streams: Vec<_> = events.iter().map(|event| event["stream"].as_str().unwrap()).collect();
    streams.dedup();
    assert_eq!(streams, files);
    assert!(events.iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
}

#[test]
fn a_recording_that_runs_out_ends_its_label_at_the_last_frame() {
    let (frames, _) = interrupted(Signal::Hover);
    let [start, end] = &played(&frames, &[])[..] else { panic!("one start and one end") };
    assert_eq!((&end["reason"], &end["since"]), (&"stopped".into(), &start["since"]));
    assert_eq!(end["t"], frames.last().unwrap().t);
}

#[test]
fn the_streams_of_one_file_are_kept_apart() {
    let (hover, land) = (performing(&[Signal::Hover]), performing(&[Signal::Land]));
    let lines = hover.iter().zip(&land).flat_map(|(a, b)| [json(a, Some("a")), json(b, Some("b"))]);
    let folder = TempDir::new().unwrap();
    let both = write(&folder, "both.jsonl", lines.collect::<Vec<_>>().join(&b'\n'));
    let mut events = gramline(["run", "--input", &both, "--output", "-"]).succeeds().json_lines();
    events.sort_by_key(|event| event["stream"].to_string());
    assert_eq!(essence(&events), [essence(&played(&hover, &[])), essence(&played(&land, &[]))].concat());
    let only = gramline(["run", "--input", &both, "--output", "-", "--topic", "b"]).succeeds().json_lines();
    assert_eq!(labels(&only), ["land"]);
}

#[test]
fn a_bad_line_is_counted_and_passed_over() {
    let (before, after) = interrupted(Signal::Hover);
    let folder = TempDir::new().unwrap();
    let file = write(
        &folder,
        "torn.jsonl",
        [json_lines(&before), b"{\"t\": 4,\n".into(), json_lines(&after)].concat(),
    );
    let outcome = gramline(["run", "--input", &file, "--output", "-"]).succeeds();
    assert!(outcome.stderr.contains("1 of 241 frames not used"), "{}", outcome.stderr);
    assert_eq!(essence(&outcome.json_lines()), essence(&played(&[before, after].concat(), &[])));
}

#[test]
fn a_recording_that_cannot_be_used_fails_by_name_and_spoils_no_other() {
    let folder = TempDir::new().unwrap();

    let mut frames = performing(&[]);
    for frame in &mut frames {
        frame.layout = Layout::named("mediapipe-hand").unwrap();
        let seen = frame.people[0].joints.iter().flatten().next().copied();
        frame.people[0].joints.resize(21, seen);
    }
    let hand = write(&folder, "hand.jsonl", json_lines(&frames));
    let good = write(&folder, "good.jsonl", json_lines(&performing(&[Signal::Hover])));
    let outcome =
        gramline(["run", "--input", &hand, "--input", &good, "--output", "-"]).fails(1, "left_shoulder");
    assert!(outcome.stderr.contains("hand.jsonl"));
    assert_eq!(labels(&outcome.json_lines()), ["hover"]);
    gramline(["run", "--input", "no-such.jsonl", "--output", "-"]).fails(1, "no-such.jsonl");
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn standard_input_is_labelled_as_it_comes_and_a_signal_stops_it() {
    let (frames, _) = interrupted(Signal::Hover);
    let mut daemon = Watched::start("", &["--input", "-"]);
    daemon.process.stdin.as_mut().unwrap().write_all(&json_lines(&frames)).unwrap();
    assert_eq!(daemon.next("start")["stream"], "-");
    let events = daemon.stop();
    assert_eq!((events.len(), &events[1]["reason"]), (2, &"stopped".into()));
}

#[test]
fn a_subscriber_that_was_waiting_misses_nothing_of_a_recording() {
    let folder = TempDir::new().unwrap();
    let frames = performing(&[Signal::Hover]);
    let (file, endpoint) = (write(&folder, "hover.jsonl", json_lines(&frames)), free_endpoint());
    let mut subscriber = Subscriber::open(&endpoint.parse().unwrap(), &[]).unwrap();
    let expected = played(&frames, &["--scores"]).len() as u64;
    let mut daemon = gramline(["run", "--scores", "--input", &file, "--output", &endpoint]).start();
    let mut seqs = Vec::new();
    eventually("the last event comes", || {
        while let Some(message) = subscriber.recv(Duration::from_millis(200)) {
            let (Notice::Event { .. }, stamp) = decode_event(&message.parts[1]).unwrap() else {
                panic!("no event")
            };
            seqs.push(stamp.seq);
        }
        (seqs.last() == Some(&expected)).then_some(())
    });
    assert!(seqs.into_iter().eq(1..=expected));
    assert!(daemon.finish().success());
}
