//! A `.skeleton` file of NTU RGB+D (Shahroudy, Liu, Ng and Wang 2016).
//!
//! Its first line is the number of frames. A frame is the number of bodies and, for each, a line
//! that begins with its id, the number of joints, and a line for each: x, y, z, eight other numbers
//! and the tracking state.

use std::str::FromStr;
use std::sync::Arc;

use super::reader::Reader;
use crate::formats::error::{Fault, quoted};
use crate::formats::joints::{Joints, drop_placeholders, joint};
use crate::formats::lines::Lines;
use crate::formats::{Message, limits};
use crate::skeleton::{Body, Dims, Frame, Joint, Layout, PersonId};

/// The Kinect v2's frames a second.
const RATE: f64 = 30.0;

/// Whether text begins with two lines that are each one whole number.
pub(super) fn begins(text: &[u8]) -> bool {
    let lines = text
        .split(|&byte| matches!(byte, b'\n' | b'\r'))
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty());
    lines.take(2).filter(|line| line.iter().all(u8::is_ascii_digit)).count() == 2
}

pub(super) struct Ntu {
    lines: Lines,
    layout: Arc<Layout>,
    /// Whether the user gave another rate than the Kinect's.
    has_rate: bool,
    frames: u64,
    read: u64,
}

impl Ntu {
    pub fn new(lines: Lines, has_rate: bool) -> Result<Self, Fault> {
        let layout = Layout::named("kinect-v2").expect("kinect-v2 is built in");
        let mut file = Self { lines, layout, has_rate, frames: 0, read: 0 };
        file.frames = file.count("frames")?;
        Ok(file)
    }

    fn fault(&self, cause: String) -> Fault {
        Fault::fatal(cause).at(self.lines.number())
    }

    fn advance(&mut self) -> Result<(), Fault> {
        if self.lines.advance_to_text()? {
            return Ok(());
        }
        Err(self.fault(format!("the file is cut short, after {} of its {} frames", self.read, self.frames)))
    }

    fn fields(&self) -> impl Iterator<Item = &[u8]> {
        self.lines.line().split(u8::is_ascii_whitespace).filter(|field| !field.is_empty())
    }

    fn count(&mut self, what: &str) -> Result<u64, Fault> {
        self.advance()?;
        let line = self.lines.line().trim_ascii();
        parse(line).ok_or_else(|| {
            self.fault(format!("{} is not a number of {what}, as NTU RGB+D has here", quoted(line)))
        })
    }

    fn body(&mut self) -> Result<Body, Fault> {
        self.advance()?;
        let id = self.fields().next().and_then(parse).map(PersonId::Number);
        let (count, expected) = (self.count("joints")?, self.layout.joints().len());
        if count != expected as u64 {
            return Err(self.fault(format!("a body has {count} joints, but kinect-v2 has {expected}")));
        }
        let mut joints = (0..expected).map(|_| self.joint()).collect::<Result<Joints, _>>()?;
        drop_placeholders(&mut joints, &self.layout);
        Ok(Body { id, joints })
    }

    fn joint(&mut self) -> Result<Option<Joint>, Fault> {
        self.advance()?;
        let mut fields = self.fields();
        let [Some(x), Some(y), Some(z)] = [(); 3].map(|()| fields.next().and_then(parse)) else {
            return Err(
                self.fault(format!("{} does not begin with a joint's x, y and z", quoted(self.lines.line())))
            );
        };
        let untracked = fields.nth(8).and_then(parse) == Some(0.0);
        Ok(joint([x, y, z, f32::NAN]).filter(|_| !untracked))
    }
}

fn parse<T: FromStr>(field: &[u8]) -> Option<T> {
    str::from_utf8(field).ok()?.parse().ok()
}

impl Reader for Ntu {
    fn next(&mut self) -> Result<Option<Message>, Fault> {
        if self.read == self.frames {
            return match self.lines.advance_to_text()? {
                true => Err(self.fault(format!("the file goes on after its {} frames", self.frames))),
                false => Ok(None),
            };
        }
        let bodies = self.count("bodies")?;
        if bodies > limits::PEOPLE as u64 {
            return Err(self.fault(format!("there are more than {} people", limits::PEOPLE)));
        }
        let people = (0..bodies).map(|_| self.body()).collect::<Result<_, _>>()?;
        let t = self.read as f64 / if self.has_rate { 1.0 } else { RATE };
        self.read += 1;
        let frame = Frame { t, layout: self.layout.clone(), dims: Dims::Three, people };
        Ok(Some(Message { stream: None, timed: !self.has_rate, frame }))
    }
}
