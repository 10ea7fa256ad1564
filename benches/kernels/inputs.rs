//! Clips as plain numbers, which the peers are given too.

use std::path::Path;

use gramline::signaller::{Signaller, Stage};
use gramline::skeleton::{Dims, Frame, Point};
use serde::Serialize;

use crate::footage;

/// A take of so many frames, each with its joints' positions.
pub fn poses(dims: Dims, class: usize, subject: usize, frames: usize) -> Vec<Vec<Point>> {
    // At 15 Hz, as in the papers' Kinect recordings, 40 frames hold a whole gesture.
    let stage = Stage { rate: 15.0, ..footage::stage(dims) };
    let seconds = frames as f64 / stage.rate;
    let mut last = vec![Point::zeros(); stage.layout.joints().len()];
    let hold_missing = |frame: &Frame| {
        for (last, joint) in last.iter_mut().zip(&frame.people[0].joints) {
            *last = joint.map_or(*last, |joint| joint.position);
        }
        last.clone()
    };
    let take = footage::take(&mut Signaller::new(subject as u64, stage), class, seconds);
    take.iter().map(hold_missing).collect()
}

/// Leaves `NAME.json` in the folder that `GRAMLINE_BENCH_EXPORT` names, if it names one.
pub fn export(name: &str, value: &impl Serialize) {
    if let Some(folder) = std::env::var_os("GRAMLINE_BENCH_EXPORT") {
        let json = serde_json::to_vec(value).expect("numbers are JSON");
        std::fs::write(Path::new(&folder).join(format!("{name}.json")), json).expect("the folder is there");
    }
}
