//! The wall clock, as messages carry it.

use std::time::{Instant, SystemTime};

/// Seconds since 1970, by the system's clock.
pub fn unix_time() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// Unix time that never steps when the system's clock is set, for frames that bring no time of their own.
pub(crate) struct ArrivalClock {
    began: Instant,
    unix: f64,
}

impl ArrivalClock {
    pub(crate) fn start() -> Self {
        Self { began: Instant::now(), unix: unix_time() }
    }

    pub(crate) fn at(&self, arrived: Instant) -> f64 {
        self.unix + (arrived - self.began).as_secs_f64()
    }
}
