//! Keeps a trouble that repeats from flooding the log.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A fixed-window rate limiter for each kind of log line.
#[derive(Debug)]
pub(crate) struct LogLimiter {
    lines: u32,
    period: Duration,
    windows: Mutex<HashMap<&'static str, Allowance>>,
}

#[derive(Debug)]
struct Allowance {
    began: Instant,
    lines: u32,
    withheld: u64,
}

/// How many lines were withheld before this one. It shows as the end of the line.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Withheld(u64);

impl LogLimiter {
    /// Admits so many lines of each kind in a period.
    pub(crate) fn new(lines: u32, period: Duration) -> Self {
        Self { lines, period, windows: Mutex::default() }
    }

    /// `None` if a line of this kind is to be withheld.
    pub(crate) fn admit(&self, kind: &'static str, now: Instant) -> Option<Withheld> {
        let mut windows = self.windows.lock().unwrap_or_else(PoisonError::into_inner);
        let window = windows.entry(kind).or_insert(Allowance { began: now, lines: 0, withheld: 0 });
        if now - window.began >= self.period {
            (window.began, window.lines) = (now, 0);
        }
        if window.lines == self.lines {
            window.withheld += 1;
            return None;
        }
        window.lines += 1;
        Some(Withheld(std::mem::take(&mut window.withheld)))
    }
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0 => Ok(()),
            lines => write!(f, " (and {lines} more since the last such line)"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_has_its_own_share_and_what_is_withheld_is_counted() {
        let (limiter, now) = (LogLimiter::new(2, Duration::from_secs(10)), Instant::now());
        assert_eq!((0..9).filter_map(|_| limiter.admit("one", now)).count(), 2);
        assert_eq!(limiter.admit("other", now), Some(Withheld(0)));
        assert_eq!(limiter.admit("one", now + Duration::from_secs(10)), Some(Withheld(7)));
    }
}
