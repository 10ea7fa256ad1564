//! Messages, events, recordings, data sets and model files.

mod arrays;
mod datasets;
mod edits;
mod events;
mod import;
mod messages;
mod model_file;
mod predictions;
mod properties;
mod recordings;
mod table_shapes;
mod tables;
mod writers;

use std::io::Cursor;
use std::path::Path;

use gramline::formats::{Message, ReadError, ReadOptions, Recording};
use gramline::skeleton::{Body, Dims, Frame, Joint, Layout, PersonId, Point};

/// One person in a built-in layout, with a joint missing.
fn frame(t: f64, layout: &str, dims: Dims) -> Frame {
    let layout = Layout::named(layout).unwrap();
    let depth = if dims == Dims::Three { 2.5 } else { 0.0 };
    let joint = |index: usize| {
        let position = Point::new(index as f32 + 0.1, t as f32 - 7.3, depth);
        (index != 2).then_some(Joint { position, confidence: Some(0.75) })
    };
    let joints = (0..layout.joints().len()).map(joint).collect();
    Frame { t, layout, dims, people: vec![Body { id: Some(PersonId::Number(7)), joints }] }
}

/// Where the first person's joint of this name is.
fn position(frame: &Frame, joint: &str) -> Option<[f32; 3]> {
    frame.people[0].joints[frame.layout.index(joint).expect(joint)].map(|joint| joint.position.into())
}

fn at_fps(fps: f64) -> ReadOptions {
    ReadOptions { fps: Some(fps), ..ReadOptions::default() }
}

/// Ten frames a second of this layout.
fn in_layout(layout: &str) -> ReadOptions {
    ReadOptions { layout: Some(layout.into()), ..at_fps(10.0) }
}

/// Every item of a recording with these contents.
fn items(bytes: impl Into<Vec<u8>>, options: &ReadOptions) -> Vec<Result<Message, ReadError>> {
    match Recording::from_reader(Cursor::new(bytes.into()), Path::new("take"), options) {
        Ok(recording) => recording.collect(),
        Err(error) => vec![Err(error)],
    }
}

/// The frames of a recording with these contents, or its first error.
fn frames(bytes: impl Into<Vec<u8>>, options: &ReadOptions) -> Result<Vec<Frame>, String> {
    let frame = |item: Result<Message, ReadError>| {
        item.map(|message| message.frame).map_err(|error| error.to_string())
    };
    items(bytes, options).into_iter().map(frame).collect()
}

fn times(frames: &[Frame]) -> Vec<f64> {
    frames.iter().map(|frame| frame.t).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

#[track_caller]
fn refused<T: std::fmt::Debug>(result: Result<T, impl ToString>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "{words:?} is not in {message:?}");
}
