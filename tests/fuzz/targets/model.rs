//! Any bytes give an error, or a model that can be shown, can classify and can watch a stream.
//!
//! The header is written anew, so that a change to the body gets past the checksum. An odd version
//! is read as format 1, and an even one as format 2.
#![no_main]

use std::sync::Arc;

use gramline::formats::{model_from_bytes, model_to_bytes};
use gramline::recognizer::{Pace, Detector};
use gramline::skeleton::{Clip, Dims, Point, Pose};

const HEADER_BYTES: usize = 24;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let _ = model_from_bytes(data);
    let Some(body) = data.get(HEADER_BYTES..) else { return };
    let (length, checksum) = (body.len() as u64, crc32fast::hash(body));
    let file = [&b"GRAMLINE"[..], &[1 + (data[8] & 1 == 0) as u8, 0, 0, 0], &length.to_le_bytes(), &checksum.to_le_bytes(), body].concat();
    let Ok(model) = model_from_bytes(&file) else { return };
    let _ = (model.method(), model.describe(), model.thresholds(), model_to_bytes(&model));

    let depth = if model.rig().dims == Dims::Three { 1.0 } else { 0.0 };
    let pose = |frame: u8| -> Pose {
        let joint = |index: usize| {
            let (place, phase) = (index as f32, f32::from(frame) * 0.3);
            Some(Point::new((place * 2.0 + phase).sin(), place * 0.5, depth * place.cos()))
        };
        (0..model.rig().joints.len()).map(joint).collect()
    };
    let (times, poses): (Vec<_>, Vec<_>) =
        (0..16).map(|frame| (f64::from(frame) / model.rate(), pose(frame))).unzip();
    if let Some(scores) = model.classify(Clip { times: &times, poses: &poses }) {
        assert_eq!(scores.len(), model.labels().len());
    }
    let mut detector = Detector::new(Arc::new(model));
    for (&t, pose) in times.iter().zip(&poses) {
        detector.push(t, pose, Pace::Report, &mut drop);
    }
});
