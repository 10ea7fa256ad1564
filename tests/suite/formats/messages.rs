//! What publishers send.

use std::collections::BTreeMap;

use gramline::formats::{
    DecodeError, Decoder, Encoding, Message, RawFormat, ReadOptions, encode_frame, limits, topic,
};
use gramline::skeleton::{Axes, Dims, LayoutSpec, PersonId, TimeUnit};
use serde_json::{Value, json};

use super::{frame, position, refused};

const ARRIVAL: f64 = 99.5;

fn decode_with(options: &ReadOptions, parts: &[impl AsRef<[u8]>]) -> Result<Message, DecodeError> {
    Decoder::new(options).unwrap().decode(parts, ARRIVAL).map(|message| message.expect("a frame"))
}

fn decode(payload: impl ToString) -> Result<Message, DecodeError> {
    decode_with(&ReadOptions::default(), &[payload.to_string()])
}

fn with_layout(name: &str) -> ReadOptions {
    ReadOptions { layout: Some(name.into()), ..ReadOptions::default() }
}

/// A layout of the joints `a` and `b`, as the default.
fn pair() -> ReadOptions {
    let spec = LayoutSpec { joints: vec!["a".into(), "b".into()], axes: Axes::YUp };
    ReadOptions { layouts: BTreeMap::from([("pair".into(), spec)]), ..with_layout("pair") }
}

fn decode_pair(person: &str) -> Result<Message, DecodeError> {
    decode_with(&pair(), &[format!(r#"{{"people": [{person}]}}"#)])
}

/// `x, y, confidence` for so many joints, with x counting from 1.
fn keypoints(count: u32) -> Vec<f64> {
    (1..=count).flat_map(|x| [f64::from(x), 50.0, 0.5]).collect()
}

#[test]
fn the_native_frame_gives_its_fields() {
    let mut joints = vec![json!([880.5, 374.25]); 18];
    joints[1] = Value::Null;
    let person = json!({"id": 7, "joints": joints, "confidence": vec![0.5; 18], "colour": {"r": [1]}});
    let message =
        decode(json!({"t": 12.345, "stream": "cam0", "layout": "coco-18", "people": [person]})).unwrap();
    assert_eq!((message.stream.as_deref(), message.timed), (Some("cam0"), true));
    let frame = message.frame;
    assert_eq!((frame.t, frame.layout.name(), frame.dims), (12.345, "coco-18", Dims::Two));
    assert_eq!(frame.people[0].id, Some(PersonId::Number(7)));
    assert_eq!((position(&frame, "nose"), position(&frame, "neck")), (Some([880.5, 374.25, 0.0]), None));
    assert_eq!(frame.people[0].joints[0].unwrap().confidence, Some(0.5));
}

#[test]
fn the_three_framings_give_one_frame_in_both_encodings() {
    let sent = frame(1.5, "kinect-v2", Dims::Three);
    for encoding in [Encoding::Json, Encoding::MessagePack] {
        let mut payload = Vec::new();
        encode_frame(&sent, None, encoding, &mut payload);
        let framings = [
            (vec![payload.clone()], None),
            (vec![[b"cam1 ", &payload[..]].concat()], Some("cam1")),
            (vec![[b"front door ", &payload[..]].concat()], Some("front door")),
            (vec![b"cam1".to_vec(), payload.clone()], Some("cam1")),
            (vec![Vec::new(), payload.clone()], None),
        ];
        for (parts, stream) in framings {
            let message = decode_with(&ReadOptions::default(), &parts).unwrap();
            assert_eq!((&message.frame, message.stream.as_deref()), (&sent, stream));
            assert_eq!(topic(&parts), stream.map(str::as_bytes));
        }
    }
}

#[test]
fn the_stream_field_comes_before_the_topic() {
    let message = decode(r#"topic {"stream": "own", "people": []}"#).unwrap();
    assert_eq!(message.stream.as_deref(), Some("own"));
}

#[test]
fn a_frame_without_a_time_gets_its_arrival_whatever_the_unit() {
    let options = ReadOptions { time_unit: Some(TimeUnit::Milliseconds), ..ReadOptions::default() };
    let decoded = |text: &str| decode_with(&options, &[text]).map(|message| (message.frame.t, message.timed));
    assert_eq!(decoded(r#"{"people": []}"#), Ok((ARRIVAL, false)));
    assert_eq!(decoded(r#"{"t": 1500, "people": []}"#), Ok((1.5, true)));
}

#[test]
fn every_openpose_version_goes_by_key_and_length() {
    for key in ["body_parts", "pose_keypoints", "pose_keypoints_2d"] {
        for (count, layout) in [(18, "coco-18"), (25, "body-25")] {
            let person = json!({"person_id": [-1], key: keypoints(count), "pose_keypoints_3d": []});
            let payload = json!({"version": 1.3, "people": [person]}).to_string();
            // A default layout of the same length is for another input.
            let frame = decode_with(&with_layout("kinect-v2"), &[payload]).unwrap().frame;
            assert_eq!((frame.layout.name(), frame.dims, &frame.people[0].id), (layout, Dims::Two, &None));
            assert_eq!(position(&frame, "neck"), Some([2.0, 50.0, 0.0]));
        }
    }
}

#[test]
fn openpose_joints_without_confidence_are_missing() {
    let mut numbers = keypoints(18);
    numbers[..6].copy_from_slice(&[0.0, 0.0, 0.0, -1.0, -1.0, 0.0]);
    let frame = decode(json!({"people": [{"person_id": [3], "pose_keypoints_2d": numbers}]})).unwrap().frame;
    assert_eq!(frame.people[0].joints.iter().flatten().count(), 16);
    assert_eq!(frame.people[0].id, Some(PersonId::Number(3)));
}

#[test]
fn openpose_in_3d_keeps_the_people_whom_it_triangulated() {
    let flat = json!({"pose_keypoints_2d": keypoints(25), "pose_keypoints_3d": []});
    let solid =
        json!({"pose_keypoints_2d": keypoints(25), "pose_keypoints_3d": ([1.0, 2.0, 3.0, 1.0].repeat(25))});
    let frame = decode(json!({"people": [flat, solid, flat]})).unwrap().frame;
    assert_eq!((frame.dims, frame.people.len()), (Dims::Three, 1));
    assert_eq!(position(&frame, "pelvis"), Some([1.0, 2.0, 3.0]));
}

#[test]
fn kinect_2_server_is_read_unchanged_and_its_faces_are_passed_over() {
    let joint = |x: f64| json!({"Position": {"X": x, "Y": 0.5, "Z": 2.0}, "Orientation": {"W": 1.0}, "HandState": "Open"});
    let bodies = json!({"72057594037929467": {"SpineBase": joint(0.25), "HandTipRight": joint(-0.5)}});
    let frame = decode(format!("skeleton {bodies}")).unwrap().frame;
    assert_eq!((frame.layout.name(), frame.dims), ("kinect-v2", Dims::Three));
    assert_eq!(frame.people[0].id, Some(PersonId::Number(72_057_594_037_929_467)));
    assert_eq!(position(&frame, "pelvis"), Some([0.25, 0.5, 2.0]));
    assert_eq!(position(&frame, "right_hand_tip"), Some([-0.5, 0.5, 2.0]));
    assert_eq!(position(&frame, "head"), None);

    let mut decoder = Decoder::new(&ReadOptions::default()).unwrap();
    assert_eq!(
        decoder.decode(&[r#"face {"72057594037929467": {"happy": "no", "X": "0,1"}}"#], 0.0),
        Ok(None)
    );
    assert_eq!(decoder.decode(&["face {}"], 0.0), Ok(None));
    assert!(decoder.decode(&[r#"face {"people": []}"#], 0.0).unwrap().is_some());
    assert!(decode("skeleton {}").unwrap().frame.people.is_empty());
}

#[test]
fn pose_zmq_is_coco_17() {
    let frame = decode(json!({"version": 0.1, "bodies": [{"joints": keypoints(17)}]})).unwrap().frame;
    assert_eq!(frame.layout.name(), "coco-17");
    assert_eq!(position(&frame, "left_shoulder"), Some([6.0, 50.0, 0.0]));
}

#[test]
fn mediapipe_scripts_may_send_some_landmarks() {
    let frame = decode(r#"{"15": [0.5, 0.25, -0.125, 0.75], "11": [0.5, 0.5, 0, 1]}"#).unwrap().frame;
    assert_eq!((frame.layout.name(), frame.people[0].joints.iter().flatten().count()), ("mediapipe-pose", 2));
    assert_eq!(position(&frame, "left_wrist"), Some([0.5, 0.25, -0.125]));

    let numbered = rmp_serde::to_vec(&BTreeMap::from([(4, [0.5, 0.25, 0.0])])).unwrap();
    let hand = decode_with(&with_layout("mediapipe-hand"), &[numbered]).unwrap().frame;
    assert_eq!(position(&hand, "thumb_tip"), Some([0.5, 0.25, 0.0]));
    refused(decode(r#"{"33": [1, 1]}"#), "34 joints, but mediapipe-pose has 33");
}

#[test]
fn raw_floats_need_a_declared_layout_and_take_any_framing() {
    // The first bytes are a brace and a space, and the second person begins like a pickle.
    let odd = [f32::from_le_bytes(*b"{ \x80\x3f"), f32::from_le_bytes([0x80, 4, 0x80, 0x3f])];
    let floats = [odd[0], 2.0, 0.5, 3.0, 4.0, 0.0, odd[1], 6.0, 1.0, f32::NAN, 8.0, 1.0];
    let payload: Vec<_> = floats.into_iter().flat_map(f32::to_le_bytes).collect();
    let options = ReadOptions { raw: Some(RawFormat::Xyc), ..pair() };
    for parts in
        [vec![payload.clone()], vec![[b"cam ", &payload[..]].concat()], vec![b"cam".into(), payload.clone()]]
    {
        let frame = decode_with(&options, &parts).unwrap().frame;
        let seen: Vec<_> = frame.people.iter().map(|body| body.joints.iter().flatten().count()).collect();
        assert_eq!((seen, position(&frame, "a")), (vec![1, 1], Some([odd[0], 2.0, 0.0])));
    }
    assert_eq!(decode_with(&options, &[&payload[24..]]).unwrap().frame.people.len(), 1);
    assert!(decode_with(&options, &[r#"{"people": []}          "#]).unwrap().frame.people.is_empty());
    refused(decode_with(&options, &[&payload[4..]]), "raw float32 has 24");
    refused(decode_with(&pair(), &[&payload[4..]]), "`raw`");
    refused(Decoder::new(&ReadOptions { layout: None, ..options.clone() }), "`raw` needs `layout`");

    let doubles: Vec<_> = [0.3f64, 0.7, 0.9, 0.6, 0.45, 0.9].into_iter().flat_map(f64::to_le_bytes).collect();
    refused(decode_with(&options, &[doubles]), "float64");
}

#[test]
fn a_pickle_is_refused_by_name() {
    for pickle in [&b"\x80\x04\x95\x05\x00 }\x94."[..], b"\x80\x02}q\x00.", b"(dp0\n.", b"cam \x80\x05}\x94."]
    {
        let error = decode_with(&ReadOptions::default(), &[pickle]).unwrap_err();
        assert_eq!((error.kind(), error.to_string().contains("pickle")), ("pickle", true));
    }
}

#[test]
fn joints_that_are_not_finite_are_missing() {
    for bad in ["NaN", "Infinity", "-Infinity", "null", "\"NaN\"", "1e300"] {
        let person =
            format!(r#"{{"id": "NaN \" NaN", "joints": [[{bad}, 1], [-2, 3]], "confidence": [1, {bad}]}}"#);
        let body = decode_pair(&person).unwrap().frame.people.remove(0);
        assert_eq!(body.id, Some(PersonId::Text("NaN \" NaN".into())));
        assert_eq!((body.joints[0], body.joints[1].unwrap().confidence), (None, None), "{bad}");
    }
    refused(decode(r#"{"t": NaN, "people": []}"#), "`t` is not a finite number");
}

#[test]
fn zeros_are_missing_joints_unless_the_body_is_centred_on_one() {
    let seen = |person| {
        decode_pair(person).unwrap().frame.people[0].joints.iter().map(Option::is_some).collect::<Vec<_>>()
    };
    assert_eq!(seen(r#"{"joints": [[1, 2], [0, 0]]}"#), [true, false]);
    assert_eq!(seen(r#"{"joints": [[0, 0], [0, 0]]}"#), [false, false]);
    assert_eq!(seen(r#"{"joints": [[0, 0], [1, 2]]}"#), [true, true]);
    assert_eq!(seen(r#"{"joints": [[1, 2], [0, 0]], "confidence": [1, 1]}"#), [true, false]);
    assert_eq!(seen(r#"{"joints": [[-1, -1], [1, 2]], "confidence": [1, 1]}"#), [false, true]);
    assert_eq!(seen(r#"{"joints": [[0, 5], [-1, 0]]}"#), [true, true]);
}

#[test]
fn a_nose_at_the_pictures_corner_is_missing_but_a_body_may_be_centred_on_it() {
    for (offset, seen) in [(300, false), (0, true)] {
        let mut joints: Vec<_> = (0..17).map(|index| [offset + index, offset + 2 * index]).collect();
        joints[0] = [0, 0];
        let message = json!({"layout": "coco-17", "people": [{"joints": joints, "confidence": ([0.3; 17])}]});
        assert_eq!(position(&decode(message).unwrap().frame, "nose").is_some(), seen);
    }
}

#[test]
fn kinect_2_servers_messages_about_one_instant_are_one_frame() {
    let mut decoder = Decoder::new(&ReadOptions::default()).unwrap();
    // Each body is at the x of its id. The server gives every id so far the joints of the last.
    let mut round = |topic: &str, ids: &[u64]| -> Vec<Vec<u64>> {
        let frames = (1..=ids.len()).filter_map(|count| {
            let joints = json!({"Head": {"Position": {"X": ids[count - 1], "Y": 1, "Z": 2}}});
            let bodies: Vec<_> = ids[..count].iter().map(|id| format!("\"{id}\": {joints}")).collect();
            decoder.decode(&[format!("{topic} {{{}}}", bodies.join(","))], 0.0).unwrap()
        });
        let id_of = |body: &gramline::skeleton::Body| {
            let x = body.joints[3].unwrap().position.x as u64;
            assert_eq!(body.id, Some(PersonId::Number(x)));
            x
        };
        frames.map(|message| message.frame.people.iter().map(id_of).collect()).collect()
    };
    assert_eq!(round("a", &[9, 4]), [[9]]);
    assert_eq!(round("a", &[9, 4]), [[9, 4]]);
    assert_eq!(round("b", &[5]), [[5]]);
    assert_eq!(round("a", &[9, 4, 7]), [[9, 4]]);
    assert_eq!(round("a", &[9, 4, 7]), [[9, 4, 7]]);
    assert!(round("a", &[4]).is_empty(), "the others might yet have come");
    assert_eq!(round("a", &[4]), [[4]]);
    assert_eq!(round("a", &[4]), [[4]]);
}

#[test]
fn a_layout_is_never_guessed_from_a_count() {
    let people = json!([{"joints": vec![[1, 2, 3]; 25]}]);
    refused(decode(json!({"people": people})), "give `layout`");
    refused(decode(json!({"people": people, "layout": "coco-18"})), "25 joints, but coco-18 has 18");
    refused(decode(json!({"people": people, "layout": "kinect"})), "kinect-v2");
    let frame =
        decode_with(&with_layout("kinect-v2"), &[json!({"people": people}).to_string()]).unwrap().frame;
    assert_eq!(frame.layout.name(), "kinect-v2");
}

#[test]
fn a_layout_of_the_users_own_travels_with_the_frame() {
    let sent = decode_pair(r#"{"joints": [[1, 2], [3, 4]]}"#).unwrap().frame;
    let mut payload = Vec::new();
    encode_frame(&sent, Some("cam"), Encoding::MessagePack, &mut payload);
    assert_eq!(decode_with(&ReadOptions::default(), &[payload]).unwrap().frame, sent);
}

#[test]
fn faults_are_named() {
    refused(decode_pair(r#"{"joints": [[1, 2], [3, 4, 5]]}"#), "2D and 3D");
    refused(decode_pair(r#"{"joints": [[1], [3, 4]]}"#), "expected a joint");
    refused(decode_pair(r#"{"joints": [1, 2, 3, 4]}"#), "expected a joint");
    refused(decode_pair(r#"{"joints": [null, null], "confidence": [1]}"#), "2 joints have 1 confidences");
    refused(decode_pair(r#"{"keypoints": []}"#), "missing field `joints`");
    refused(decode_pair(r#"{"id": 1.5, "joints": []}"#), "an id");
    refused(decode_pair(r#"{"pose_keypoints_2d": [1, 2, 3, 4]}"#), "3 numbers each");
    refused(decode(r#"{"type": "start", "t": 1}"#), "no `people`");
    refused(decode(r#"{"people": []"#), "EOF");
    refused(decode(r#"{"people": []}{"people": []}"#), "trailing");
    refused(decode(""), "neither a JSON nor");
    refused(decode_with(&pair(), &["a", "b", "{}"]), "3 parts");
}

#[test]
fn limits_are_refused_in_few_words() {
    let long = "x".repeat(limits::NAME_BYTES + 1);
    let person = json!({"joints": [[1, 2], [3, 4]]});
    let cases = [
        (json!({"people": [], "pad": "x".repeat(limits::MESSAGE_BYTES)}), "the limit is"),
        (json!({"people": vec![&person; limits::PEOPLE + 1]}), "people"),
        (json!({"people": [{"joints": vec![(); limits::JOINTS + 1]}]}), "joints"),
        (json!({"people": [], "stream": long}), "longer than"),
        (json!({"people": [{"id": long, "joints": []}]}), "longer than"),
        (json!({"people": "x".repeat(100_000)}), "invalid type"),
    ];
    for (payload, words) in cases {
        let result = decode_with(&pair(), &[payload.to_string()]);
        assert!(result.as_ref().is_err_and(|error| error.to_string().len() < 300), "{words}");
        refused(result, words);
    }
    refused(decode_with(&pair(), &[long.as_str(), "{}"]), "topic is longer");
    assert!(decode_with(&pair(), &[json!({"people": vec![&person; limits::PEOPLE]}).to_string()]).is_ok());
}

#[test]
fn deep_nesting_and_huge_announced_lengths_cost_nothing() {
    let deep = "[".repeat(400_000);
    for key in ["people", "extra", "layout", "0", "t"] {
        assert!(decode(format!(r#"{{"{key}": {deep}"#)).is_err());
    }
    assert!(decode_pair(&format!(r#"{{"id": {deep}"#)).is_err());
    refused(decode_with(&pair(), &[[&b"\x81\xa1x"[..], &[0x91; 400_000]].concat()]), "depth");
    let used = allocation_counter::measure(|| {
        assert!(decode_with(&pair(), &[b"\x81\xa6people\xdd\xff\xff\xff\xff"]).is_err());
    });
    assert!(used.bytes_max < 100_000, "{used:?}");
}

#[test]
fn a_frame_takes_one_allocation_and_one_more_for_each_person() {
    for encoding in [Encoding::Json, Encoding::MessagePack] {
        let mut payload = Vec::new();
        encode_frame(&frame(1.0, "mediapipe-pose", Dims::Three), Some("cam"), encoding, &mut payload);
        let mut decoder = Decoder::new(&ReadOptions::default()).unwrap();
        let mut decode = || assert!(decoder.decode(&[&payload], 0.0).unwrap().is_some());
        decode();
        assert_eq!(allocation_counter::measure(decode).count_total, 2);
    }
}
