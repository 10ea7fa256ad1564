//! Times for frames that have none, and checks of those that do.

use std::collections::HashMap;
use std::sync::Arc;

use super::lookahead::Lookahead;
use crate::formats::error::Fault;
use crate::formats::{Message, Spelling};
use crate::skeleton::TimeUnit;

/// Numbers the frames of each stream that has no times.
#[derive(Default)]
pub(super) struct FrameCounts {
    counts: HashMap<Option<Arc<str>>, u32>,
    /// The last stream that did have a time.
    timed: Option<Option<Arc<str>>>,
}

impl FrameCounts {
    const STREAMS: usize = 10_000;

    pub fn number(&mut self, mut message: Message) -> Result<Message, Fault> {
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
pub(super) struct UnitCheck {
    frame_numbers: bool,
    /// The unit that the user gave, which may have shrunk times that were seconds.
    given: Option<TimeUnit>,
    last: Option<(Option<Arc<str>>, f64)>,
    odd_steps: u32,
    settled: bool,
}

impl UnitCheck {
    /// So many odd steps and no other are a wrong unit, and not a pause.
    const ODD_STEPS: u32 = 4;
    const LONGEST: f64 = 2.5;
    const SHORTEST: f64 = 5e-4;

    /// `frame_numbers` says that a time that rises by exactly one is likelier a frame number than seconds.
    pub fn new(given: Option<TimeUnit>, frame_numbers: bool) -> Self {
        Self { frame_numbers, given, settled: given == Some(TimeUnit::Seconds), ..Self::default() }
    }

    pub fn see(&mut self, message: &Message, spelling: Spelling) -> Result<(), Fault> {
        if self.settled {
            return Ok(());
        }
        let t = message.frame.t;
        let (stream, last) = self.last.get_or_insert_with(|| (message.stream.clone(), t));
        if *stream != message.stream {
            return Ok(());
        }
        let step = t - std::mem::replace(last, t);
        let unit = || spelling.of("time_unit");
        let advice = match step {
            ..=0.0 => return Ok(()),
            ..Self::SHORTEST if self.given.is_some() => format!("is {} right for this file?", unit()),
            1.0 if self.frame_numbers => {
                format!("if these are frame numbers, head the column `frame` and give {}", spelling.of("fps"))
            }
            ..Self::LONGEST => {
                self.settled = true;
                return Ok(());
            }
            _ => match step / self.given.unwrap_or_default().seconds(1.0) {
                ..2e3 => format!("if they are milliseconds, give {} ms", unit()),
                ..2e6 => format!("if they are microseconds, give {} us", unit()),
                _ => format!("if they are nanoseconds, give {} ns", unit()),
            },
        };
        self.odd_steps += 1;
        if self.odd_steps < Self::ODD_STEPS {
            return Ok(());
        }
        Err(Fault::fatal(format!("the times put the frames {} s apart: {advice}", step as f32)))
    }
}

/// Whether the times, from this first one on, are whole seconds that several frames share.
pub(super) fn are_rounded(first: f64, frames: &mut Lookahead) -> bool {
    /// Of so many steps, two may be the clock's ticks.
    const STEPS: usize = 7;
    let (mut last, mut ticks) = (first, 0);
    for index in 0..STEPS {
        let next = (last.fract() == 0.0 && ticks <= 2).then(|| frames.peek(index)).flatten();
        let Some(next) = next.map(|frame| frame.t) else { return false };
        ticks += usize::from(next != last);
        last = next;
    }
    last.fract() == 0.0 && ticks <= 2
}
