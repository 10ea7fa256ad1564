//! Which of a publisher's times to believe.

use serde::{Deserialize, Serialize};

/// A step forward that is longer than this, in seconds, and than four frames, needs a second frame to bear it out.
const LEAP: f64 = 0.25;
/// A frame that is later than this, in seconds, may be the first of a new clock.
const LATE: f64 = 0.5;
/// So many rising times in the past are a new clock.
const RESTART_FRAMES: u32 = 3;
/// Frames that are usually so many seconds apart show no gesture.
pub(crate) const SLOWEST_PERIOD: f64 = 1.2;
/// No camera leaves so many seconds between one frame and the next, again and again.
const NOT_SECONDS: f64 = 2.0;
/// Nor does any leave so few, for [`FAST_FRAMES`] in a row.
const FAST: f64 = 5e-4;
const FAST_FRAMES: u32 = 10;
/// The seconds between the frames of the fastest camera that a step in the wrong unit is put down to.
const SHORTEST_PERIOD: f64 = 0.002;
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
    const ALL: [Self; 4] = [Self::Seconds, Self::Milliseconds, Self::Microseconds, Self::Nanoseconds];

    /// How many make a second, the symbol and the name.
    fn facts(self) -> (f64, &'static str, &'static str) {
        match self {
            Self::Seconds => (1.0, "s", "seconds"),
            Self::Milliseconds => (1e3, "ms", "milliseconds"),
            Self::Microseconds => (1e6, "us", "microseconds"),
            Self::Nanoseconds => (1e9, "ns", "nanoseconds"),
        }
    }

    /// A time in this unit, as seconds.
    pub fn seconds(self, t: f64) -> f64 {
        t / self.facts().0
    }

    /// Such as `ms`.
    pub fn symbol(self) -> &'static str {
        self.facts().1
    }

    /// Such as `milliseconds`.
    pub fn name(self) -> &'static str {
        self.facts().2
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
    #[error("the time {0} is out of range: is the time unit right?")]
    Range(f64),
    /// The times rise too fast, or too slowly, for the unit in which they were read.
    #[error("the time rises by {step:.2e} s from one frame to the next, so the time unit is wrong")]
    Unit {
        /// The last step.
        step: f64,
    },
    /// The times are whole numbers that rise by one.
    #[error("the time rises by exactly 1, so it is a frame number, or rounded to whole seconds")]
    Counted,
    /// Frames come too seldom to show a gesture.
    #[error("the frames are {0:.1} s apart, and a gesture needs a frame rate of at least 1 a second")]
    Slow(f64),
}

impl TimeError {
    /// The unit that the times are probably in, if they were wrongly read as this one.
    pub fn likely_unit(self, read_as: TimeUnit) -> Option<TimeUnit> {
        let Self::Unit { step } = self else { return None };
        let fits = |unit: &TimeUnit| {
            (SHORTEST_PERIOD..NOT_SECONDS).contains(&unit.seconds(step * read_as.facts().0))
        };
        TimeUnit::ALL.into_iter().find(fits).filter(|&unit| unit != read_as)
    }
}

/// How a believed time follows the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Continuity {
    /// In the ordinary way.
    Next,
    /// After a pause: the frame that was just refused as a leap was right.
    Resumed,
    /// On a clock that has started again.
    Restarted,
}

/// A run of rising times that do not fit the clock.
#[derive(Clone, Copy, Debug)]
struct Misfits {
    t: f64,
    frames: u32,
}

/// Passes strictly rising times, and tells one wild stamp from a real jump by what follows it.
#[derive(Clone, Debug, Default)]
pub(super) struct Clock {
    last: Option<f64>,
    /// The usual step.
    period: f64,
    /// How many steps in a row were exactly 1 between whole numbers, and how many were under [`FAST`].
    counted: u32,
    fast: u32,
    doubt: Option<Misfits>,
    /// The last time, if it was out of range.
    huge: Option<f64>,
}

impl Clock {
    /// The last time believed.
    pub fn now(&self) -> Option<f64> {
        self.last
    }

    /// The usual seconds between frames, or zero until two have been believed.
    pub fn period(&self) -> f64 {
        self.period
    }

    /// Checks that the frames come at a rate that a camera could have, and that shows a gesture.
    pub fn check_rate(&self) -> Result<(), TimeError> {
        match self.period {
            step if self.fast >= FAST_FRAMES => Err(TimeError::Unit { step }),
            _ if self.counted > 0 => Err(TimeError::Counted),
            period if period >= SLOWEST_PERIOD => Err(TimeError::Slow(period)),
            _ => Ok(()),
        }
    }

    pub fn tick(&mut self, t: f64) -> Result<Continuity, TimeError> {
        let huge = self.huge.take();
        if !(-END_OF_TIME..END_OF_TIME).contains(&t) {
            self.huge = Some(t);
            let step = huge.map(|before| t - before).filter(|step| step.is_finite() && *step >= NOT_SECONDS);
            return Err(step.map_or(TimeError::Range(t), |step| TimeError::Unit { step }));
        }
        let Some(last) = self.last else { return Ok(self.believe(t, 0.0, Continuity::Next)) };
        let step = t - last;
        if step == 0.0 {
            return Err(TimeError::Repeated(t));
        }
        if step > 0.0 && step <= LEAP.max(4.0 * self.period).min(NOT_SECONDS) {
            return Ok(self.believe(t, step, Continuity::Next));
        }
        if (-LATE..0.0).contains(&step) {
            return Err(TimeError::Backwards { t, last });
        }

        let before = self.doubt.filter(|doubt| doubt.t <= t && (doubt.t > last) == (t > last));
        if before.is_some_and(|doubt| doubt.t == t) {
            return Err(TimeError::Repeated(t));
        }
        let frames = before.map_or(1, |doubt| doubt.frames.saturating_add(1));
        self.doubt = Some(Misfits { t, frames });
        match before.map(|doubt| t - doubt.t) {
            Some(step) if step >= NOT_SECONDS => Err(TimeError::Unit { step }),
            Some(step) if t > last => Ok(self.believe(t, step, Continuity::Resumed)),
            Some(step) if frames >= RESTART_FRAMES => Ok(self.believe(t, step, Continuity::Restarted)),
            None if self.period == 0.0 && step >= NOT_SECONDS => Err(TimeError::Unit { step }),
            _ if t > last => Err(TimeError::Leap { t, last }),
            _ => Err(TimeError::Backwards { t, last }),
        }
    }

    fn believe(&mut self, t: f64, step: f64, tick: Continuity) -> Continuity {
        let run = |count: u32, goes_on: bool| if goes_on { count.saturating_add(1) } else { 0 };
        self.counted = run(
            self.counted,
            step == 1.0 && t.fract() == 0.0 && (tick != Continuity::Next || self.period >= 0.9),
        );
        self.fast = run(self.fast, step < FAST);
        let steady = tick == Continuity::Next && self.period > 0.0 && self.period < SLOWEST_PERIOD;
        self.period = if steady { self.period + 0.1 * (step - self.period) } else { step };
        self.last = Some(t);
        self.doubt = None;
        tick
    }
}
