//! JSON Lines, OpenPose's folders, AlphaPose's results, and real producers' files.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::write::GzEncoder;
use gramline::formats::{Dataset, ReadOptions, Recording, limits, read_frames};
use gramline::skeleton::{Dims, TimeUnit};
use serde_json::{Value, json};

use super::{at_fps, frames, items, position, refused, times};
use crate::support::shared_data;

fn line(t: f64, stream: &str) -> String {
    json!({"t": t, "stream": stream, "people": []}).to_string() + "\n"
}

fn openpose(x: f64) -> Value {
    json!({"people": [{"pose_keypoints_2d": ([x, 2.0, 0.5].repeat(18))}]})
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// Each item as its time, or as the line of its error and whether that is fatal.
fn outline(bytes: impl Into<Vec<u8>>) -> Vec<Result<f64, (Option<u64>, bool)>> {
    let items = items(bytes, &ReadOptions::default()).into_iter();
    items
        .map(|item| item.map(|message| message.frame.t).map_err(|error| (error.line(), error.is_fatal())))
        .collect()
}

#[test]
fn a_bad_line_loses_only_itself() {
    let long = "x".repeat(limits::MESSAGE_BYTES + 1);
    let text = format!("{}\n{{oops\n{long}\n{}[]\n", line(0.0, "a"), line(0.1, "a"));
    assert_eq!(
        outline(text),
        [Ok(0.0), Err((Some(3), false)), Err((Some(4), false)), Ok(0.1), Err((Some(6), false))]
    );
}

#[test]
fn a_file_of_nothing_but_bad_lines_ends_in_a_fatal_error() {
    assert_eq!(outline("{\"a\": 1}\n"), [Err((Some(1), false)), Err((Some(1), true))]);
    assert_eq!(outline(""), [Err((None, true))]);
}

#[test]
fn a_cut_off_last_line_loses_only_itself() {
    let (first, second) = (line(0.0, "a"), line(0.1, "a"));
    for kept in 0..second.len() - 1 {
        assert_eq!(outline(first.clone() + &second[..kept]), [Ok(0.0)], "{kept}");
    }
    let zipped = gzip(&(first + &second));
    assert_eq!(outline(&zipped[..zipped.len() - 15]), [Ok(0.0)]);
    assert_eq!(outline(zipped), [Ok(0.0), Ok(0.1)]);
}

#[test]
fn a_cut_off_gzipped_table_is_an_error() {
    let zipped = gzip("t,a_x,a_y\n0,1,2\n0.1,1,2\n");
    assert!(frames(&zipped[..zipped.len() - 12], &ReadOptions::default()).is_err());
}

#[test]
fn streams_without_times_are_counted_apart() {
    let text = "left {\"people\": []}\nright {\"people\": []}\nface {}\n".repeat(2);
    assert_eq!(times(&frames(text.as_str(), &at_fps(10.0)).unwrap()), [0.0, 0.0, 0.1, 0.1]);
    refused(frames(text, &ReadOptions::default()), "`fps`");
}

#[test]
fn milliseconds_are_refused_in_json_too() {
    let text: String = (0..9).map(|index| line(f64::from(index) * 33.0, "a") + &line(5e8, "b")).collect();
    refused(frames(text, &ReadOptions::default()), "`time_unit` ms");
}

#[test]
fn a_burst_of_arrivals_and_stated_seconds_are_believed() {
    let spaced = |step: f64| (0..9).map(|index| line(f64::from(index) * step, "a")).collect::<String>();
    let seconds = ReadOptions { time_unit: Some(TimeUnit::Seconds), ..ReadOptions::default() };
    assert_eq!(frames(spaced(1e-5), &ReadOptions::default()).unwrap().len(), 9);
    assert_eq!(frames(spaced(33.0), &seconds).unwrap().len(), 9);
}

#[test]
fn a_take_is_one_stream() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("two.jsonl");
    fs::write(&path, line(0.0, "left") + &line(0.0, "right")).unwrap();
    refused(read_frames(&path, &ReadOptions::default()), "several streams (`left`, `right`)");
}

#[test]
fn an_openpose_folder_is_timed_by_its_frame_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    refused(read_frames(folder.path(), &at_fps(10.0)), "neither OpenPose's JSON files nor a labels.csv");
    write("v_000000000000_keypoints.json", &openpose(1.0).to_string());
    write("v_000000000003_keypoints.json", &format!("// moved\n{:#}", openpose(2.0)));
    write("v_000000000004_keypoints.json", "{\"peo");
    write("settings.json", "{}");
    write("._v_000000000000_keypoints.json", "\0");
    assert_eq!(times(&read_frames(folder.path(), &at_fps(10.0)).unwrap()), [0.0, 0.3]);
    refused(read_frames(folder.path(), &ReadOptions::default()), "`fps`");

    write("v_000000000005_keypoints.json", &openpose(3.0).to_string());
    refused(read_frames(folder.path(), &at_fps(10.0)), "in v_000000000004_keypoints.json");
    write("w_000000000000_keypoints.json", "{}");
    refused(read_frames(folder.path(), &at_fps(10.0)), "several videos (`v`, `w`)");
}

#[test]
fn other_json_files_sort_by_number() {
    let folder = tempfile::tempdir().unwrap();
    for number in [10, 9, 100] {
        fs::write(folder.path().join(format!("{number}.json")), openpose(f64::from(number)).to_string())
            .unwrap();
    }
    let frames = read_frames(folder.path(), &at_fps(10.0)).unwrap();
    let order: Vec<_> = frames.iter().map(|frame| position(frame, "nose").unwrap()[0]).collect();
    assert_eq!((order, times(&frames)), (vec![9.0, 10.0, 100.0], vec![0.0, 0.1, 0.2]));
}

#[test]
fn a_list_of_frames_is_read() {
    let text = format!("{:#}", json!([openpose(1.0), openpose(2.0)]));
    assert_eq!(times(&frames(text, &at_fps(10.0)).unwrap()), [0.0, 0.1]);
    refused(frames(json!([openpose(1.0), {"a": 1}]).to_string(), &at_fps(10.0)), "entry 2 of the list");
}

#[test]
fn a_frame_that_lacks_its_time_is_not_given_one() {
    let text = line(5.0, "a") + "# a remark\n{\"stream\": \"a\", \"people\": []}\n";
    refused(frames(text, &at_fps(10.0)), "line 3: the frame has no `t`");
}

#[test]
fn indented_frames_are_read() {
    let text = format!("{:#}\n{:#}", openpose(1.0), openpose(2.0));
    assert_eq!(frames(text, &at_fps(10.0)).unwrap().len(), 2);
}

#[test]
fn alphapose_entries_of_one_image_are_one_frame() {
    let entry = |image: &str| json!({"image_id": image, "keypoints": ([1.0, 2.0, 1.25].repeat(26)), "score": 3.1, "idx": [0.0]});
    let results = json!([entry("9.jpg"), entry("9.jpg"), entry("12.jpg")]);
    for text in [results.to_string(), format!("{results:#}\n"), format!("```json\n// take 2\n{results}\n```")]
    {
        let frames = frames(text, &at_fps(10.0)).unwrap();
        let found: Vec<_> =
            frames.iter().map(|frame| (frame.t, frame.people.len(), frame.layout.name())).collect();
        assert_eq!(found, [(0.9, 2, "halpe-26"), (1.2, 1, "halpe-26")]);
    }
    refused(frames("[ ]", &at_fps(10.0)), "it has no frames");
    refused(frames(json!([entry("12.jpg"), entry("9.jpg")]).to_string(), &at_fps(10.0)), "sort the entries");
    refused(frames(results.to_string().trim_end_matches(']'), &at_fps(10.0)), "cut short");
    refused(frames(format!("{results}{results}"), &at_fps(10.0)), "the end of the list");
}

#[test]
fn a_file_of_another_kind_is_named_as_that() {
    let cases: [(&[u8], &str); 8] = [
        (b"\0\0\0\x18ftypisom\0\0\x02\0isomiso2", "it is a video"),
        (b"RIFF\x10\0\0\0AVI LIST", "it is a video"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "it is an image"),
        (b"\x80\x04\x95\0", "pickle"),
        (b"GRAMLINE\x01\0\0\0", "a gramline model"),
        (b"", "the file is empty"),
        (b"\xef\xbb\xbf \r\n", "the file is empty"),
        (b"t,a_x,a_y\n", "it has no frames"),
    ];
    for (bytes, words) in cases {
        refused(frames(bytes, &at_fps(10.0)), words);
    }
    assert!(frames("BMI,a_x,a_y\n1,2,3\n", &at_fps(10.0)).is_ok(), "a bitmap also begins with BM");

    let folder = tempfile::tempdir().unwrap();
    let write =
        |name: &str, text: &str| fs::write(folder.path().join(name), text).map(|()| folder.path().join(name));
    refused(read_frames(&write("clip.MTS", "G@").unwrap(), &at_fps(10.0)), "it is a video");
    assert_eq!(
        read_frames(&write("take.csv", "").unwrap(), &at_fps(10.0)),
        Ok(Vec::new()),
        "training skips it"
    );
}

/// Repeats some text for ever.
struct Endless(std::iter::Cycle<std::vec::IntoIter<u8>>);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        buffer.fill_with(|| self.0.next().unwrap());
        Ok(buffer.len())
    }
}

#[test]
fn memory_does_not_grow_with_length() {
    for (head, row) in [("a_x,a_y\n", "1.5,2.5\n".to_owned()), ("", openpose(1.0).to_string() + "\n")] {
        let bytes = head.as_bytes().chain(Endless(row.into_bytes().into_iter().cycle()));
        let mut recording = Recording::from_reader(bytes, Path::new("endless"), &at_fps(30.0)).unwrap();
        let used =
            allocation_counter::measure(|| assert_eq!(recording.by_ref().take(5000).flatten().count(), 5000));
        assert!(used.bytes_max < 10_000, "{used:?}");
    }
}

#[test]
#[ignore = "needs the real recordings"]
fn real_producers_files_open_or_name_what_to_change() {
    let cases = [
        ("openpose-1.0-coco18", "`fps`", "coco-18", Dims::Two, 1),
        ("openpose-1.2-body25-hands", "`fps`", "body-25", Dims::Two, 135),
        ("openpose-1.3-body25-3people", "`fps`", "body-25", Dims::Two, 125),
        ("openpose-1.3-face-hands", "`fps`", "body-25", Dims::Two, 9),
        ("openpose-noversion-body25", "`fps`", "body-25", Dims::Two, 5),
        ("alphapose-halpe26", "`fps`", "halpe-26", Dims::Two, 809),
        ("alphapose-halpe26/alphapose-results.json", "`fps`", "halpe-26", Dims::Two, 809),
        ("mediapipe-csv/30_1_M3_gt.csv", "`time_unit` ms", "mediapipe-pose", Dims::Three, 349),
        ("kinect-semicolons.csv", "`fps`", "kinect-v1", Dims::Three, 232),
    ];
    let options = ReadOptions { time_unit: Some(TimeUnit::Milliseconds), ..at_fps(30.0) };
    for (name, advice, layout, dims, count) in cases {
        let path = shared_data("raw").join(name);
        refused(read_frames(&path, &ReadOptions::default()).map(drop), advice);
        let frames = read_frames(&path, &options).unwrap();
        assert_eq!((frames[0].layout.name(), frames[0].dims, frames.len()), (layout, dims, count), "{name}");
        assert!(frames.is_sorted_by(|a, b| a.t < b.t && b.t < a.t + 1.0), "{name}");
    }
}

#[test]
#[ignore = "needs the real recordings"]
fn the_real_data_sets_load() {
    for (name, layout, rows) in
        [("precog", "kinect-v1", 351), ("swipes", "mediapipe-pose", 722), ("uav-gesture", "coco-18", 119)]
    {
        let dataset = Dataset::open(&shared_data(name)).unwrap();
        let layouts = dataset.load(&ReadOptions::default(), |_, frames| frames[0].layout.clone()).unwrap();
        assert!(layouts.iter().all(|found| found.name() == layout), "{name}");
        assert_eq!(dataset.rows.len(), rows);
    }
}
