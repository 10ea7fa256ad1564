//! A recording of any form, read with the settings that its first byte chooses, gives errors or sound frames.
#![no_main]

use std::io::Cursor;
use std::path::Path;

use gramline::formats::{RawFormat, ReadOptions, Recording, limits};
use gramline::skeleton::{Dims, TimeUnit};

const LAYOUTS: [Option<&str>; 4] = [None, Some("coco-17"), Some("kinect-v2"), Some("mediapipe-pose")];
const RAW: [Option<RawFormat>; 4] = [None, Some(RawFormat::Xy), Some(RawFormat::Xyc), Some(RawFormat::Xyzc)];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, file)) = data.split_first() else { return };
    let options = ReadOptions {
        layout: LAYOUTS[usize::from(choice & 3)].map(String::from),
        raw: RAW[usize::from(choice >> 2 & 3)],
        fps: (choice & 16 == 0).then_some(30.0),
        time_unit: (choice & 32 != 0).then_some(TimeUnit::Milliseconds),
        ..ReadOptions::default()
    };
    let recording = Recording::from_reader(Cursor::new(file.to_vec()), Path::new("take"), &options);
    for frame in recording.into_iter().flatten().flatten().map(|message| message.frame) {
        assert!(frame.t.is_finite());
        assert!(frame.people.len() <= limits::PEOPLE);
        for body in &frame.people {
            assert_eq!(body.joints.len(), frame.layout.joints().len());
            for joint in body.joints.iter().flatten() {
                assert!(joint.position.iter().all(|value| value.abs() < limits::COORDINATE));
                assert!(frame.dims == Dims::Three || joint.position.z == 0.0);
                assert!(joint.confidence.is_none_or(f32::is_finite));
            }
        }
    }
});
