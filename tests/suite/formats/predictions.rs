//! MMPose's saved predictions, and the files of Azure's `offline_processor`.

use gramline::formats::{ReadOptions, limits};
use gramline::skeleton::{Axes, Dims, PersonId};
use serde_json::{Value, json};

use super::{at_fps, frames, in_layout, position, refused, times};

fn instances(count: usize) -> Value {
    let keypoints: Vec<_> = (1..=count).map(|x| [x, 50]).collect();
    let person = json!({"keypoints": keypoints, "keypoint_scores": vec![0.5; count], "bbox": [[1, 2, 3, 4]], "track_id": 4});
    json!([{"frame_id": 1, "instances": []}, {"frame_id": 3, "instances": [person]}])
}

#[test]
fn mmposes_joints_are_named_by_its_file() {
    let names = json!({"0": "left_wrist", "1": "hip", "2": "a \\\"]} b"});
    let meta = json!({"keypoint_id2name": names, "sigmas": vec![0.025; 20_000]});
    let file = format!("{{\"meta_info\": {meta:#},\n\"instance_info\": {:#}}}", instances(3));
    let read = frames(file.as_str(), &in_layout("coco-17")).unwrap();
    assert_eq!((times(&read), read[1].dims), (vec![0.1, 0.3], Dims::Two));
    assert_eq!(position(&read[1], "pelvis"), Some([2.0, 50.0, 0.0]));
    let body = &read[1].people[0];
    assert_eq!((&body.id, body.joints[0].unwrap().confidence), (&Some(PersonId::Number(4)), Some(0.5)));
    assert_eq!(
        position(&frames(file.replacen("50", "NaN", 1), &at_fps(10.0)).unwrap()[1], "left_wrist"),
        None
    );
    refused(frames(file.as_str(), &ReadOptions::default()), "`fps`");
    refused(frames(&file[..file.len() - 20], &at_fps(10.0)), "cut short");
}

#[test]
fn mmposes_bare_list_has_the_usual_layout_of_its_count() {
    for (count, layout) in [(17, "coco-17"), (26, "halpe-26"), (133, "coco-17")] {
        let frame = frames(instances(count).to_string(), &at_fps(10.0)).unwrap().remove(1);
        assert_eq!(
            (frame.layout.name(), position(&frame, "left_shoulder")),
            (layout, Some([6.0, 50.0, 0.0]))
        );
    }
    refused(frames(instances(21).to_string(), &at_fps(10.0)), "give `layout`");
    assert!(frames(instances(21).to_string(), &in_layout("mediapipe-hand")).is_ok());
}

#[test]
fn azures_file_needs_no_setting_and_may_be_long() {
    let body = json!({"body_id": 2, "joint_positions": vec![[1, -2, 2500]; 32], "joint_orientations": vec![[1, 0, 0, 0]; 32]});
    let frame = |index: u64| json!({"bodies": vec![&body; (index % 2) as usize], "frame_id": index, "timestamp_usec": 250_000 * index});
    let file = format!(
        "{:#}",
        json!({"bone_list": [["A", "B"]], "frames": (0..400).map(frame).collect::<Value>(), "source_file": "a.mkv"})
    );
    assert!(file.len() > limits::MESSAGE_BYTES);
    let read = frames(file, &ReadOptions::default()).unwrap();
    assert_eq!((read.len(), &times(&read)[..3], read[0].people.len()), (400, &[0.0, 0.25, 0.5][..], 0));
    assert_eq!((read[1].layout.name(), read[1].layout.axes()), ("azure-kinect", Axes::YDown));
    assert_eq!(
        (position(&read[1], "nose"), &read[1].people[0].id),
        (Some([1.0, -2.0, 2500.0]), &Some(PersonId::Number(2)))
    );
}

#[test]
fn a_message_with_a_key_of_such_files_is_still_a_message() {
    assert_eq!(frames("{\"frames\": [1], \"people\": []}\n".repeat(2), &at_fps(10.0)).unwrap().len(), 2);
}
