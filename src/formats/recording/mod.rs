//! Recordings in any form, read a frame at a time.

mod columns;
mod json_lines;
mod json_list;
mod openpose;
mod table;
mod writer;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use writer::{RecordingWriter, write_table};

use super::error::{Fault, quoted};
use super::lines::{Lines, text};
use super::{Decoder, Message, ReadError, ReadOptions};
use crate::skeleton::{Frame, TimeUnit};

/// One form of recording.
trait Reader: Send {
    /// The next frame. If it is not `timed`, its `t` is its frame number.
    fn next(&mut self) -> Result<Option<Message>, Fault>;

    /// The line of the last frame, if that helps to find it.
    fn line(&self) -> Option<u64> {
        None
    }

    /// Whether a time that rises by exactly one is likelier a frame number than seconds.
    fn may_number_frames(&self) -> bool {
        false
    }
}

/// The frames of a recording, in the order in which they are stored. Memory does not grow with its length.
///
/// An item that is an error either [ends the recording](ReadError::is_fatal) or stands for one bad frame.
pub struct Recording {
    path: PathBuf,
    /// `None` after the end.
    reader: Option<Box<dyn Reader>>,
    fps: Option<f64>,
    unit: UnitCheck,
    /// The first bad frame, as long as there has been no good one.
    only_faults: Option<Fault>,
    any_frame: bool,
}

impl Recording {
    /// Opens JSON Lines, a folder of OpenPose files, AlphaPose's results or a table. `-` is standard input.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, ReadError> {
        if path == Path::new("-") {
            return Self::from_reader(io::stdin(), Path::new("standard input"), options);
        }
        if !path.is_dir() {
            return Self::from_reader(
                File::open(path).map_err(|error| ReadError::new(path, error))?,
                path,
                options,
            );
        }
        let files = openpose::files_in(path).map_err(|fault| fault.in_file(path))?;
        match files.as_slice() {
            [only] => Self::open(only, options),
            _ => Self::new(path, options, |decoder| Ok(Box::new(openpose::Folder::new(files, decoder)?))),
        }
    }

    /// Reads a recording from any bytes, and calls it `name` in errors. Its form is told by its contents.
    pub fn from_reader(
        bytes: impl Read + Send + 'static,
        name: &Path,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        Self::new(name, options, |decoder| {
            let mut text = text(bytes)?;
            if json_list::begins(text.fill_buf()?) {
                return Ok(Box::new(json_list::JsonList::new(text, decoder)));
            }
            let mut lines = Lines::new(text);
            let empty = !lines.advance_to_text()?;
            if !empty {
                lines.repeat();
            }
            if empty || json_lines::begins(lines.line(), name) {
                return Ok(Box::new(json_lines::JsonLines::new(lines, decoder, name)));
            }
            Ok(Box::new(table::Table::new(
                lines,
                decoder.layouts(),
                options.time_unit.unwrap_or_default(),
                name,
            )?))
        })
    }

    fn new(
        path: &Path,
        options: &ReadOptions,
        reader: impl FnOnce(Decoder) -> Result<Box<dyn Reader>, Fault>,
    ) -> Result<Self, ReadError> {
        let decoder = Decoder::new(&ReadOptions { raw: None, ..options.clone() })
            .map_err(|error| ReadError::new(path, error))?;
        let reader = reader(decoder).map_err(|fault| Fault { fatal: true, ..fault }.in_file(path))?;
        let unit = UnitCheck {
            frame_numbers: reader.may_number_frames(),
            scaled: options.time_unit.is_some(),
            settled: options.time_unit == Some(TimeUnit::Seconds),
            ..UnitCheck::default()
        };
        Ok(Self {
            path: path.to_owned(),
            reader: Some(reader),
            fps: options.fps,
            unit,
            only_faults: None,
            any_frame: false,
        })
    }

    fn read(&mut self) -> Result<Option<Message>, Fault> {
        let Some(reader) = &mut self.reader else { return Ok(None) };
        let Some(mut message) = reader.next()? else {
            return self.only_faults.take().map_or(Ok(None), |fault| Err(Fault { fatal: true, ..fault }));
        };
        if message.timed {
            self.unit.see(&message)?;
        } else {
            let untimed = || Fault {
                line: reader.line(),
                ..Fault::fatal("the frames have no times: give their rate with --fps")
            };
            let fps = self.fps.ok_or_else(untimed)?;
            message.frame.t /= fps;
        }
        (self.any_frame, self.only_faults) = (true, None);
        Ok(Some(message))
    }
}

impl Iterator for Recording {
    type Item = Result<Message, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.read().transpose();
        match &item {
            None | Some(Err(Fault { fatal: true, .. })) => self.reader = None,
            Some(Err(fault)) if !self.any_frame => _ = self.only_faults.get_or_insert_with(|| fault.clone()),
            Some(_) => {}
        }
        item.map(|item| item.map_err(|fault| fault.in_file(&self.path)))
    }
}

/// Numbers the frames of each stream that has no times.
#[derive(Default)]
struct FrameCounts {
    counts: HashMap<Option<Arc<str>>, u32>,
    /// The last stream that did have a time.
    timed: Option<Option<Arc<str>>>,
}

impl FrameCounts {
    const STREAMS: usize = 10_000;

    fn number(&mut self, mut message: Message) -> Result<Message, Fault> {
        if message.timed {
            self.timed = Some(message.stream.clone());
            return Ok(message);
        }
        if self.timed.as_ref() == Some(&message.stream) {
            return Err(Fault::passing("the frame has no `t`, unlike those before it"));
        }
        if self.counts.len() > Self::STREAMS {
            return Err(Fault::fatal(format!("more than {} streams have no times", Self::STREAMS)));
        }
        let count = self.counts.entry(message.stream.clone()).or_default();
        message.frame.t = f64::from(*count);
        *count = count.saturating_add(1);
        Ok(message)
    }
}

/// Watches the first steps of the first stream's clock, until one is a camera's step in seconds.
#[derive(Default)]
struct UnitCheck {
    frame_numbers: bool,
    /// Whether `--time-unit` was given, and so may have shrunk times that were seconds.
    scaled: bool,
    last: Option<(Option<Arc<str>>, f64)>,
    odd_steps: u32,
    settled: bool,
}

impl UnitCheck {
    /// So many odd steps and no other are a wrong unit, and not a pause.
    const ODD_STEPS: u32 = 4;
    const LONGEST: f64 = 2.5;
    const SHORTEST: f64 = 5e-4;

    fn see(&mut self, message: &Message) -> Result<(), Fault> {
        if self.settled {
            return Ok(());
        }
        let t = message.frame.t;
        let (stream, last) = self.last.get_or_insert_with(|| (message.stream.clone(), t));
        if *stream != message.stream {
            return Ok(());
        }
        let step = t - std::mem::replace(last, t);
        let advice = match step {
            ..=0.0 => return Ok(()),
            ..Self::SHORTEST if self.scaled => "is --time-unit right for this file?",
            1.0 if self.frame_numbers => "if these are frame numbers, head the column `frame` and give --fps",
            ..Self::LONGEST => {
                self.settled = true;
                return Ok(());
            }
            ..2e3 => "if they are milliseconds, give --time-unit ms",
            ..2e6 => "if they are microseconds, give --time-unit us",
            _ => "if they are nanoseconds, give --time-unit ns",
        };
        self.odd_steps += 1;
        if self.odd_steps < Self::ODD_STEPS {
            return Ok(());
        }
        Err(Fault::fatal(format!("the times put the frames {} s apart: {advice}", step as f32)))
    }
}

/// All the frames of a recording of one stream. Any bad frame is an error.
pub fn read_frames(path: &Path, options: &ReadOptions) -> Result<Vec<Frame>, ReadError> {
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
