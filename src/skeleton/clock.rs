//! Which of a publisher's times to believe.

use serde::{Deserialize, Serialize};

/// A step forward that is longer than this, in seconds, and than four frames, needs a second frame to bear it out.
const LEAP: f64 = 0.25;
/// A frame that is later than this, in seconds, may be the first of a new clock.
const LATE: f64 = 0.5;
/// So many rising times in the past are a new clock.
const RESTART_FRAMES: u32 = 3;
/// Frames that are usually so many seconds apart show no gesture.
const SLOW: f64 = 0.9;
/// No camera leaves so many seconds between one frame and the next, again and again.
const NOT_SECONDS: f64 = 2.0;
/// Beyond this, in seconds, an `f64` no longer tells frames apart well. Unix time is far below it.
const END_OF_TIME: f64 = 1e12;

/// The unit of a publisher's times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeUnit {
    /// Seconds.
    #[default]
    #[serde(rename = "s")]
    Seconds,
    /// Milliseconds.
    #[serde(rename = "ms")]
    Milliseconds,
    /// Microseconds.
    #[serde(rename = "us")]
    Microseconds,
    /// Nanoseconds.
    #[serde(rename = "ns")]
    Nanoseconds,
}

impl TimeUnit {
    /// A time in this unit, as seconds.
    pub fn seconds(self, t: f64) -> f64 {
        match self {
            Self::Seconds => t,
            Self::Milliseconds => t / 1e3,
            Self::Microseconds => t / 1e6,
            Self::Nanoseconds => t / 1e9,
        }
    }
}

/// Why a frame's time was not believed.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum TimeError {
    /// It equals the last one.
    #[error("the time {0} is repeated")]
    Repeated(f64),
    /// It lies before the last one.
    #[error("the time {t} is out of order: it comes after {last}")]
    Backwards {
        /// This frame's time.
        t: f64,
        /// The last time believed.
        last: f64,
    },
    /// It lies far ahead. If the next frame follows on from it, the stream goes on from there.
    #[error("the time leaps from {last} to {t}")]
    Leap {
        /// This frame's time.
        t: f64,
        /// The last time believed.
        last: f64,
    },
    /// It is not finite, or too large to be in seconds.
    #[error(
        "the time {0} cannot be in seconds; if it is in milliseconds or less, send seconds or give --time-unit"
    )]
    Range(f64),
    /// The times rise too fast to be seconds.
    #[error(
        "the time rises by {step:.0} from one frame to the next, which looks like {}, not seconds; \
         if so, send seconds, or give --time-unit {}", likely_unit(*.step).0, likely_unit(*.step).1
    )]
    Unit {
        /// The last step.
        step: f64,
    },
    /// Frames come too seldom to show a gesture.
    #[error(
        "the frames are {0:.1} s apart, too far to follow a gesture; is the time a frame number, or rounded?"
    )]
    Slow(f64),
}

fn likely_unit(step: f64) -> (&'static str, &'static str) {
    match step {
        ..2e3 => ("milliseconds", "ms"),
        ..2e6 => ("microseconds", "us"),
        _ => ("nanoseconds", "ns"),
    }
}

/// How a believed time follows the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tick {
    /// In the ordinary way.
    Next,
    /// After a pause: the frame that was just refused as a leap was right.
    Resumed,
    /// On a clock that has started again.
    Restarted,
}

/// A run of rising times that do not fit the clock.
#[derive(Clone, Copy, Debug)]
struct Doubt {
    t: f64,
    frames: u32,
}

/// Passes strictly rising times, and tells one wild stamp from a real jump by what follows it.
#[derive(Clone, Debug, Default)]
pub(super) struct Clock {
    last: Option<f64>,
    /// The usual step.
    period: f64,
    doubt: Option<Doubt>,
}

impl Clock {
    /// The last time believed.
    pub fn now(&self) -> Option<f64> {
        self.last
    }

    /// Checks that frames come often enough for a live window.
    pub fn check_rate(&self) -> Result<(), TimeError> {
        if self.period < SLOW { Ok(()) } else { Err(TimeError::Slow(self.period)) }
    }

    pub fn tick(&mut self, t: f64) -> Result<Tick, TimeError> {
        if !(-END_OF_TIME..END_OF_TIME).contains(&t) {
            return Err(TimeError::Range(t));
        }
        let Some(last) = self.last else { return Ok(self.believe(t, 0.0, Tick::Next)) };
        let step = t - last;
        if step == 0.0 {
            return Err(TimeError::Repeated(t));
        }
        if step > 0.0 && step <= LEAP.max(4.0 * self.period).min(NOT_SECONDS) {
            return Ok(self.believe(t, step, Tick::Next));
        }
        if (-LATE..0.0).contains(&step) {
            return Err(TimeError::Backwards { t, last });
        }

        let before = self.doubt.filter(|doubt| doubt.t <= t && (doubt.t > last) == (t > last));
        if before.is_some_and(|doubt| doubt.t == t) {
            return Err(TimeError::Repeated(t));
        }
        let frames = before.map_or(1, |doubt| doubt.frames.saturating_add(1));
        self.doubt = Some(Doubt { t, frames });
        match before.map(|doubt| t - doubt.t) {
            Some(step) if step >= NOT_SECONDS => Err(TimeError::Unit { step }),
            Some(step) if t > last => Ok(self.believe(t, step, Tick::Resumed)),
            Some(step) if frames >= RESTART_FRAMES => Ok(self.believe(t, step, Tick::Restarted)),
            None if self.period == 0.0 && step >= NOT_SECONDS => Err(TimeError::Unit { step }),
            _ if t > last => Err(TimeError::Leap { t, last }),
            _ => Err(TimeError::Backwards { t, last }),
        }
    }

    fn believe(&mut self, t: f64, step: f64, tick: Tick) -> Tick {
        let steady = tick == Tick::Next && self.period < SLOW;
        self.period = if steady { self.period + 0.1 * (step - self.period) } else { step };
        self.last = Some(t);
        self.doubt = None;
        tick
    }
}
