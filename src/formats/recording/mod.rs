//! Recordings in any form, read a frame at a time.

mod array;
mod axes;
mod joint_names;
mod json_lines;
mod json_list;
mod json_scan;
mod lookahead;
mod npy;
mod ntu;
mod openpose;
mod predictions;
mod reader;
mod table;
mod timing;
mod writer;

use self::reader::Reader;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

pub use array::ArrayReader;
pub use writer::{RecordingWriter, write_table};

use self::axes::Upright;
use self::joint_names::JointNames;
use self::lookahead::Lookahead;
use self::timing::{UnitCheck, are_rounded};
use super::error::{Fault, quoted};
use super::file_kinds::{VIDEO, is_video};
use super::lines::{Lines, decoded, unpacked};
use super::{Decoder, Message, ReadError, ReadOptions, Spelling};
use crate::skeleton::Frame;

/// The reader for a file's contents. A `live` one is a pipe, whose next frame may be long in coming.
fn reader_for(
    bytes: impl Read + Send + 'static,
    name: &Path,
    options: &ReadOptions,
    decoder: Decoder,
    live: bool,
) -> Result<Box<dyn Reader>, Fault> {
    let (layouts, declared) = decoder.layouts();
    let names = JointNames { layouts, declared, raw: options.raw, spelling: options.spelling };
    let mut bytes = unpacked(bytes)?;
    if bytes.fill_buf()?.starts_with(npy::MAGIC) {
        return Ok(Box::new(npy::Npy::new(bytes, &names)?));
    }
    let mut text = decoded(bytes)?;
    if json_scan::begins(text.fill_buf()?) {
        return Ok(Box::new(json_list::JsonList::new(text, decoder, names)?));
    }
    if ntu::begins(text.fill_buf()?) {
        return Ok(Box::new(ntu::Ntu::new(Lines::new(text), options.fps.is_some())?));
    }
    let mut lines = Lines::new(text);
    let empty = !lines.advance_to_text()?;
    match (empty, live) {
        (true, false) => return Err(Fault::empty("the file is empty")),
        (true, true) => {}
        (false, _) => lines.repeat(),
    }
    if empty || json_lines::begins(lines.line(), name) {
        return Ok(Box::new(json_lines::JsonLines::new(lines, decoder, name)));
    }
    Ok(Box::new(table::Table::new(lines, names, options, live, name)?))
}

/// The frames of a recording, in the order in which they are stored. Memory is bounded, whatever its length.
///
/// An item that is an error either [ends the recording](ReadError::is_fatal) or stands for one bad frame.
pub struct Recording {
    path: PathBuf,
    /// `None` after the end.
    reader: Option<Lookahead>,
    live: bool,
    fps: Option<f64>,
    spelling: Spelling,
    unit: UnitCheck,
    /// The first time, if the times are too coarse to use.
    rounded_start: Option<f64>,
    orientation: Option<Upright>,
    /// The first bad frame, as long as there has been no good one.
    only_faults: Option<Fault>,
    frames: u64,
}

impl Recording {
    /// How many joints are looked at to see which way is up, and how many frames in a pipe.
    const SAMPLE_JOINTS: usize = 4096;
    const SAMPLE_LIVE: usize = 4;

    /// Opens a file of any form, or a folder of OpenPose's files. `-` is standard input.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, ReadError> {
        if path == Path::new("-") {
            return Self::of_bytes(io::stdin(), Path::new("standard input"), options, true);
        }
        if !path.is_dir() {
            let file = File::open(path).map_err(|error| ReadError::new(path, error))?;
            let opened = Self::of_bytes(file, path, options, !path.is_file());
            return opened.map_err(|error| {
                if is_video(path) && !error.is_empty() { ReadError::new(path, VIDEO) } else { error }
            });
        }
        let files = openpose::files_in(path).map_err(|fault| fault.in_file(path))?;
        match files.as_slice() {
            [only] => Self::open(only, options),
            _ => Self::new(path, options, false, |decoder| {
                Ok(Box::new(openpose::Folder::new(files, decoder)?))
            }),
        }
    }

    /// Reads a recording from any bytes, and calls it `name` in errors. Its form is told by its contents.
    pub fn from_reader(
        bytes: impl Read + Send + 'static,
        name: &Path,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        Self::of_bytes(bytes, name, options, false)
    }

    fn of_bytes(
        bytes: impl Read + Send + 'static,
        name: &Path,
        options: &ReadOptions,
        live: bool,
    ) -> Result<Self, ReadError> {
        Self::new(name, options, live, |decoder| reader_for(bytes, name, options, decoder, live))
    }

    fn new(
        path: &Path,
        options: &ReadOptions,
        live: bool,
        reader: impl FnOnce(Decoder) -> Result<Box<dyn Reader>, Fault>,
    ) -> Result<Self, ReadError> {
        let decoder = Decoder::new(&ReadOptions { raw: None, ..options.clone() })
            .map_err(|error| ReadError::new(path, error))?;
        let reader = reader(decoder).map_err(|fault| Fault { fatal: true, ..fault }.in_file(path))?;
        Ok(Self {
            path: path.to_owned(),
            live,
            fps: options.fps,
            spelling: options.spelling,
            unit: UnitCheck::new(options.time_unit, reader.is_table()),
            reader: Some(Lookahead::new(reader)),
            rounded_start: None,
            orientation: None,
            only_faults: None,
            frames: 0,
        })
    }

    fn read(&mut self) -> Result<Option<Message>, Fault> {
        let Some(source) = &mut self.reader else { return Ok(None) };
        let Some(mut message) = source.next()? else {
            return match self.only_faults.take() {
                Some(fault) => Err(Fault { fatal: true, ..fault }),
                None if self.frames == 0 && !self.live => {
                    Err(Fault::empty("the recording is empty: it has no frames"))
                }
                None => Ok(None),
            };
        };
        let frame = &mut message.frame;
        if source.reader.lacks_axes() && (self.orientation.is_some() || !frame.people.is_empty()) {
            let orientation = self.orientation.get_or_insert_with(|| {
                let count = match (Upright::needs_sample(frame), self.live) {
                    (false, _) => 0,
                    (true, true) => Self::SAMPLE_LIVE,
                    (true, false) => Self::SAMPLE_JOINTS / frame.layout.joints().len(),
                };
                let sample = source.sample(count).filter(|frame| !frame.people.is_empty());
                Upright::of(&sample.chain([&*frame]).collect::<Vec<_>>())
            });
            orientation.apply(frame);
        }

        if self.frames == 0 && message.timed && source.reader.is_table() && are_rounded(frame.t, source) {
            self.rounded_start = Some(frame.t);
        }
        let rate = |lack: &str| {
            let fault = || Fault {
                line: source.reader.line(),
                ..Fault::fatal(format!("{lack}: give their rate with {}", self.spelling.of("fps")))
            };
            self.fps.ok_or_else(fault)
        };
        match self.rounded_start {
            Some(start) => {
                frame.t = start + self.frames as f64 / rate("the frames' times are rounded to seconds")?
            }
            None if message.timed => self.unit.see(&message, self.spelling)?,
            None => frame.t /= rate("the frames have no times")?,
        }
        (self.frames, self.only_faults) = (self.frames + 1, None);
        Ok(Some(message))
    }
}

impl Iterator for Recording {
    type Item = Result<Message, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.read().transpose();
        match &item {
            None | Some(Err(Fault { fatal: true, .. })) => self.reader = None,
            Some(Err(fault)) if self.frames == 0 => _ = self.only_faults.get_or_insert_with(|| fault.clone()),
            Some(_) => {}
        }
        item.map(|item| item.map_err(|fault| fault.in_file(&self.path)))
    }
}

/// All the frames of a recording of one stream. Any bad frame is an error; an empty file is warned of.
pub fn read_frames(path: &Path, options: &ReadOptions) -> Result<Vec<Frame>, ReadError> {
    match read_stream(path, options) {
        Err(error) if error.is_empty() => {
            log::warn!("{error}");
            Ok(Vec::new())
        }
        result => result,
    }
}

fn read_stream(path: &Path, options: &ReadOptions) -> Result<Vec<Frame>, ReadError> {
    let (mut frames, mut first) = (Vec::new(), None);
    for message in Recording::open(path, options)? {
        let Message { stream, frame, .. } = message?;
        let first = first.get_or_insert_with(|| stream.clone());
        if *first != stream {
            let [first, other] =
                [first, &stream].map(|name| name.as_deref().map_or("no name".into(), quoted));
            let cause =
                format!("it holds several streams ({first}, {other}): put each in a recording of its own");
            return Err(ReadError::new(path, cause));
        }
        frames.push(frame);
    }
    Ok(frames)
}
