//! Any bytes, read as a recording and as a `labels.csv`, give errors or sound contents.
#![no_main]

use std::io::Cursor;
use std::path::Path;

use gramline::formats::{Dataset, ReadOptions, Recording};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let name = Path::new("/nonexistent/take");
    let options = ReadOptions { fps: Some(30.0), ..ReadOptions::default() };
    let recording = Recording::from_reader(Cursor::new(data.to_vec()), name, &options);
    for frame in recording.into_iter().flatten().flatten().map(|message| message.frame) {
        assert!(frame.t.is_finite());
        for body in &frame.people {
            assert_eq!(body.joints.len(), frame.layout.joints().len());
            assert!(body.joints.iter().flatten().all(|joint| joint.position.norm().is_finite()));
        }
    }
    if let Ok(dataset) = Dataset::from_reader(Cursor::new(data.to_vec()), name) {
        for row in &dataset.rows {
            assert!(row.recording < dataset.recordings.len());
            assert!(row.start.unwrap_or(f64::MIN) <= row.end.unwrap_or(f64::MAX));
        }
    }
});
