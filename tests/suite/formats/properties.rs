//! Laws of the parsers, on seeded random input.

use std::io::Cursor;
use std::path::Path;

use gramline::formats::{
    Dataset, Decoder, Encoding, NewRow, RawFormat, ReadOptions, append_rows, decode_event, encode_frame,
    limits,
};
use gramline::skeleton::{Body, Dims, Frame, Joint, Layouts, PersonId, Point};
use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::arrays::npy;
use super::{at_fps, frame, frames, in_layout, items};
use crate::support::seeded;

fn any_frame() -> impl Strategy<Value = Frame> {
    let layouts = Layouts::default().iter().cloned().collect_vec();
    (select(layouts), select(&[Dims::Two, Dims::Three][..]), -1e10..1e10).prop_flat_map(
        |(layout, dims, t)| {
            let coordinate = || prop_oneof![-1e8f32..1e8, -2f32..2.0];
            let joint = (coordinate(), coordinate(), coordinate(), proptest::option::of(0f32..2.0)).prop_map(
                move |(x, y, z, confidence)| Joint {
                    position: Point::new(x, y, if dims == Dims::Two { 0.0 } else { z }),
                    confidence,
                },
            );
            let id = prop_oneof![
                any::<u64>().prop_map(PersonId::Number),
                ".{0,9}".prop_map(|id| PersonId::Text(id.into()))
            ];
            let body = (
                proptest::option::of(id),
                vec(proptest::option::weighted(0.9, joint), layout.joints().len()),
            );
            let people = vec(body.prop_map(|(id, joints)| Body { id, joints }), 1..4);
            people.prop_map(move |people| Frame { t, layout: layout.clone(), dims, people })
        },
    )
}

/// One of the samples, with a few stretches replaced by bytes that mean something to a parser.
fn damaged(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), select(&b"{}[]\",;:.-e019 \\\n\rN"[..])];
    (select(samples), vec((any::<Index>(), 0..6usize, vec(byte, 0..4)), 1..4)).prop_map(
        |(mut bytes, edits)| {
            for (at, length, new) in edits {
                let at = at.index(bytes.len() + 1);
                bytes.splice(at..bytes.len().min(at + length), new);
            }
            bytes
        },
    )
}

fn messages() -> Vec<Vec<u8>> {
    let encoded = |encoding| {
        let mut bytes = Vec::new();
        encode_frame(&frame(1.0, "coco-17", Dims::Two), Some("cam"), encoding, &mut bytes);
        bytes
    };
    vec![
        encoded(Encoding::Json),
        encoded(Encoding::MessagePack),
        format!(r#"cam {{"people": [{{"person_id": [2], "pose_keypoints_2d": {:?}}}]}}"#, [1.5; 54]).into(),
        br#"skeleton {"7": {"Head": {"Position": {"X": 1, "Y": NaN, "Z": 3}}}}"#.into(),
        br#"{"11": [0.5, 0.5, 0.1, 1], "12": [0, 0, 0, 0]}"#.into(),
        br#"{"layout": {"joints": ["a"], "axes": "y-up"}, "people": [{"joints": [[1, 2]]}]}"#.into(),
        br#"{"type": "scores", "stream": "a", "t": 1, "scores": {"a": 1}, "seq": 1, "sent": 2}"#.into(),
        1.5f32.to_le_bytes().repeat(34),
    ]
}

fn files() -> Vec<Vec<u8>> {
    let entry = format!(r#"{{"image_id": "1.jpg", "keypoints": {:?}}}"#, [1; 51]);
    let texts = [
        "Title\nt,a_x,a_y,a_z,a_confidence,note\n0.1,1.5,2,3,1,\"a,\nb\"\n0.2,,,,,\n",
        "frame;neck_x;neck_y\r\n1;1,5;2\r\n2;1.000,5;2\r\n",
        "Head;Spine;HipCenter;HandLeft;HandRight\n1 2 3;1 2 3;;1 2 3;1 2 3;0\n",
        "recording,subject,label,start,end\na.csv,'1,\"wave\",0.5,1\nb.csv,,,,\n",
        "{\n\"11\": [1, 2]\n}\n{\"people\": []}\n",
        &format!("[{entry}, {}]", entry.replace("1.jpg", "2.jpg")),
        "frame,time,person,joint,x,y,score\n0,1:00.5,a,0,1,2,1\n0,1:00.5,b,16,1,2,5%\n1,2026-03-01T09:00:58Z,a,0,1,2,\n",
        "scorer,n,n,n,n\nindividuals,a,a,b,b\nbodyparts,nose,nose,nose,nose\ncoords,x,y,x,y\n0,1,2,3,4\n",
        ",neck,,,pelvis,,\nt,x,y,z,x,y,z\n0,1,2,9,1,2,3\n0,1,2,9,1,2,3\n",
        "x0,y0,x16,y16\n1,2,3,4\n",
        r#"{"meta_info": {"keypoint_id2name": {"0": "nose"}}, "instance_info": [{"frame_id": 1, "instances": [{"keypoints": [[1, 2]], "keypoint_scores": [1]}]}]}"#,
        &format!(
            r#"{{"frames": [{{"timestamp_usec": 5, "bodies": [{{"joint_positions": {:?}}}]}}]}}"#,
            [[1; 3]; 32]
        ),
        &format!("1\n1\n7 0\n25\n{}", "1 2 3\n".repeat(25)),
    ];
    texts.map(Vec::from).into_iter().chain([npy("<i2", false, &[2, 17, 2], &[1; 136])]).collect()
}

/// What the rest of the program takes for granted.
fn is_sound(frame: &Frame) -> bool {
    let sound = |joint: &Joint| {
        joint.position.iter().all(|value| value.abs() < limits::COORDINATE)
            && (frame.dims == Dims::Three || joint.position.z == 0.0)
            && joint.confidence.is_none_or(f32::is_finite)
    };
    let whole = |body: &Body| {
        body.joints.len() == frame.layout.joints().len() && body.joints.iter().flatten().all(sound)
    };
    frame.t.is_finite() && frame.people.iter().all(whole)
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_frame_decodes_to_itself(frame in any_frame(), stream in ".{1,20}") {
        for encoding in [Encoding::Json, Encoding::MessagePack] {
            let mut bytes = Vec::new();
            encode_frame(&frame, Some(&stream), encoding, &mut bytes);
            let message = Decoder::new(&ReadOptions::default())?.decode(&[bytes], 0.0)?.unwrap();
            prop_assert_eq!((&message.frame, message.stream.as_deref()), (&frame, Some(&*stream)));
        }
    }

    #[test]
    fn a_table_means_the_same_in_every_dialect(
        rows in vec(vec(proptest::option::of(-1e4..1e4f64), 4), 1..6),
        separator in select(&[",", ";", "\t", "|"][..]),
        ending in select(&["\n", "\r\n", "\r"][..]),
        (comma, quotes) in any::<(bool, bool)>(),
    ) {
        let write = |separator: &str, ending: &str, mark: &str, quote: &str| {
            let cell = |number: &Option<f64>| number.map_or("NaN".into(), |number| number.to_string().replace('.', mark));
            let rows = rows.iter().map(|row| row.iter().map(cell).collect_vec());
            let lines = std::iter::once(["a_x", "a_y", "b_x", "b_y"].map(String::from).into()).chain(rows);
            lines.map(|cells| cells.iter().map(|cell| format!("{quote}{cell}{quote}")).join(separator) + ending).join("")
        };
        let quote = if quotes || (comma && separator == ",") { "\"" } else { "" };
        let saved = write(separator, ending, if comma { "," } else { "." }, quote);
        prop_assert_eq!(frames(saved, &at_fps(30.0)).unwrap(), frames(write(",", "\n", ".", ""), &at_fps(30.0)).unwrap());
    }

    #[test]
    fn rows_of_one_joint_give_the_same_frames_in_any_order(
        order in Just((0..3).cartesian_product(0..2).cartesian_product(0..17).collect_vec()).prop_shuffle(),
        xs in vec(1..1000, 3 * 2 * 17),
    ) {
        let x = |frame: usize, person: usize, joint: usize| xs[(frame * 2 + person) * 17 + joint];
        let long = order.iter().map(|&((frame, person), joint)| format!("{frame},{person},{joint},{},5\n", x(frame, person, joint)));
        let wide = (0..3).cartesian_product(0..2).map(|(frame, person)| {
            format!("{frame},{person},{}\n", (0..17).map(|joint| format!("{},5", x(frame, person, joint))).join(","))
        });
        let headings = (1..=17).map(|joint| format!("x{joint},y{joint}")).join(",");
        let mut long = frames(format!("frame,person,joint,x,y\n{}", long.format("")), &in_layout("coco-17")).unwrap();
        long.iter_mut().for_each(|frame| frame.people.sort_by_key(|body| body.id.clone()));
        prop_assert_eq!(long, frames(format!("frame,person,{headings}\n{}", wide.format("")), &in_layout("coco-17")).unwrap());
    }

    #[test]
    fn clock_times_keep_their_steps_past_midnight(start in 86_390_000..86_400_000u32, steps in vec(1..2000u32, 1..9)) {
        let millis = steps.iter().scan(start, |now, step| Some(std::mem::replace(now, *now + step))).collect_vec();
        let clock = |ms: u32| format!("{}:{:02}:{:02}.{:03}", ms / 3_600_000 % 24, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000);
        let table = format!("time,a_x,a_y\n{}", millis.iter().map(|&ms| clock(ms) + ",1,2\n").join(""));
        let read = frames(table, &ReadOptions::default()).unwrap();
        prop_assert_eq!(read.iter().map(|frame| (frame.t * 1e3).round() as u32).collect_vec(), millis);
    }

    #[test]
    fn any_label_reads_back(label in "[!-~é]([ -~é\n]{0,8}[!-~é])?", subject in "[!-~]{1,4}") {
        let folder = tempfile::tempdir()?;
        let row = NewRow { recording: format!("{subject}.jsonl"), subject, label, start: None, end: None };
        append_rows(folder.path(), std::slice::from_ref(&row))?;
        let Dataset { recordings, rows, .. } = Dataset::open(folder.path())?;
        prop_assert_eq!((&recordings[0].name, &rows[0].subject, &rows[0].label), (&row.recording, &Some(row.subject), &Some(row.label)));
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_damaged_message_gives_an_error_or_a_sound_frame(bytes in damaged(messages()), raw in any::<bool>()) {
        let options = ReadOptions { layout: Some("coco-17".into()), raw: raw.then_some(RawFormat::Xy), ..ReadOptions::default() };
        if let Ok(Some(message)) = Decoder::new(&options)?.decode(&[&bytes], 0.0) {
            prop_assert!(is_sound(&message.frame));
        }
        let _ = decode_event(&bytes);
    }

    #[test]
    fn a_damaged_file_gives_errors_or_sound_contents(bytes in damaged(files())) {
        for options in [at_fps(30.0), in_layout("coco-17")] {
            prop_assert!(items(bytes.clone(), &options).iter().flatten().all(|message| is_sound(&message.frame)));
        }
        if let Ok(dataset) = Dataset::from_reader(Cursor::new(bytes), Path::new("labels.csv")) {
            let ordered = |start: Option<f64>, end: Option<f64>| start.zip(end).is_none_or(|(start, end)| start <= end);
            prop_assert!(dataset.rows.iter().all(|row| row.recording < dataset.recordings.len() && ordered(row.start, row.end)));
        }
    }
}
