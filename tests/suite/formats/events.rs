//! What subscribers receive.

use gramline::formats::{
    Heartbeat, Notice, PersonStatus, Stamp, StreamStatus, Suspicion, decode_event, encode_event,
    encode_heartbeat, encode_suspicion, event_topic,
};
use gramline::recognizer::{EndReason, Event, EventKind, Score};
use gramline::skeleton::PersonId;
use serde_json::{Value, json};

use super::refused;

const STAMP: Stamp = Stamp { seq: 41, sent: 1_798_891_200.125 };

/// Asserts an event's own fields, and that it reads back.
#[track_caller]
fn check(person: Option<PersonId>, kind: EventKind, mut fields: Value) {
    let event = Event { t: 12.345, person, kind };
    let mut bytes = Vec::new();
    encode_event("cam0", &event, STAMP, &mut bytes);
    assert_eq!(event_topic("cam0", &event), format!("{}/cam0/", fields["type"].as_str().unwrap()));
    for (key, value) in
        [("stream", json!("cam0")), ("t", json!(12.345)), ("seq", json!(41)), ("sent", json!(STAMP.sent))]
    {
        fields[key] = value;
    }
    assert_eq!(serde_json::from_slice::<Value>(&bytes).unwrap(), fields);
    assert_eq!(decode_event(&bytes).unwrap(), (Notice::Event { stream: "cam0".into(), event }, STAMP));
}

#[test]
fn start_and_end_have_the_documented_fields() {
    check(
        Some(PersonId::Number(7)),
        EventKind::Start { label: "hover".into(), confidence: 0.93, since: 11.6 },
        json!({"type": "start", "person": 7, "label": "hover", "confidence": 0.93, "since": 11.6}),
    );
    check(
        Some(PersonId::Text("ana".into())),
        EventKind::End {
            label: "\"<b>\n".into(),
            since: 11.6,
            reason: EndReason::Finished,
            repetitions: None,
        },
        json!({"type": "end", "person": "ana", "label": "\"<b>\n", "reason": "finished", "since": 11.6}),
    );
    let repetitions = Some(gramline::recognizer::Repetitions { count: 12, period: 0.75 });
    check(
        Some(PersonId::Number(7)),
        EventKind::End { label: "wave".into(), since: 1.5, reason: EndReason::Lost, repetitions },
        json!({"type": "end", "person": 7, "label": "wave", "reason": "lost", "since": 1.5, "count": 12, "period": 0.75}),
    );
}

#[test]
fn lost_names_the_last_label_and_its_time() {
    check(
        Some(PersonId::Number(u64::MAX)),
        EventKind::Lost { last: Some(("fall".into(), 9.5)) },
        json!({"type": "lost", "person": u64::MAX, "label": "fall", "since": 9.5}),
    );
    check(
        None,
        EventKind::Lost { last: None },
        json!({"type": "lost", "person": null, "label": null, "since": null}),
    );
}

#[test]
fn scores_go_by_label() {
    let scores = vec![
        Score { value: -1.5, confidence: 0.75, bound: false },
        Score { value: -9.0, confidence: 0.0, bound: true },
    ];
    check(
        Some(PersonId::Number(1)),
        EventKind::Scores { labels: ["hover".into(), "land".into()].into(), scores },
        json!({"type": "scores", "person": 1, "scores": {"hover": -1.5, "land": -9.0},
               "confidences": {"hover": 0.75, "land": 0.0}, "bounds": ["land"]}),
    );
}

#[test]
fn a_heartbeat_lists_streams_and_people() {
    let people = vec![PersonStatus::new(PersonId::Number(7), 0.25)];
    let streams = vec![StreamStatus { stream: "cam0".into(), age: 0.5, t: Some(3.0), people }];
    let heartbeat = Heartbeat { run: "a1".into(), streams };
    let mut bytes = Vec::new();
    encode_heartbeat(&heartbeat, STAMP, &mut bytes);
    let stream = json!({"stream": "cam0", "age": 0.5, "t": 3.0, "people": [{"person": 7, "age": 0.25, "active": null}]});
    let expected =
        json!({"type": "heartbeat", "run": "a1", "streams": [stream], "seq": 41, "sent": STAMP.sent});
    assert_eq!(serde_json::from_slice::<Value>(&bytes).unwrap(), expected);
    assert_eq!(decode_event(&bytes).unwrap(), (Notice::Heartbeat(heartbeat), STAMP));
}

#[test]
fn a_suspicion_lists_its_labels() {
    let suspicion = Suspicion { person: PersonId::Number(7), labels: vec!["wave_off".into()], t: 3.0 };
    let mut bytes = Vec::new();
    encode_suspicion("cam0", &suspicion, STAMP, &mut bytes);
    let expected = json!({"type": "suspected", "stream": "cam0", "person": 7, "labels": ["wave_off"], "t": 3.0,
                          "seq": 41, "sent": STAMP.sent});
    assert_eq!(serde_json::from_slice::<Value>(&bytes).unwrap(), expected);
    assert_eq!(
        decode_event(&bytes).unwrap(),
        (Notice::Suspected { stream: "cam0".into(), suspicion }, STAMP)
    );
}

#[test]
fn a_new_type_is_passed_over_and_an_incomplete_event_refused() {
    assert_eq!(
        decode_event(br#"{"type": "new", "seq": 1, "sent": 2, "more": []}"#).unwrap().0,
        Notice::Other
    );
    refused(decode_event(br#"{"type": "start", "stream": "a", "t": 1, "seq": 1, "sent": 2}"#), "`label`");
}
