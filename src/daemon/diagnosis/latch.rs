//! Debouncing: a condition that is slow to come on and slow to go off.

/// Seconds for which a trouble is still shown after its last sign, so that one that comes and goes holds steady.
pub(super) const LINGER: f64 = 1.0;

/// One condition, from the times at which there was a sign of it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Latch {
    /// The first and the last sign of the present run.
    run: Option<(f64, f64)>,
    on: bool,
    has_been_on: bool,
}

impl Latch {
    /// Takes a sign. The latch comes on once a run of them has lasted `onset` seconds.
    pub fn see(&mut self, now: f64, onset: f64) {
        let first = self.run.map_or(now, |(first, _)| first);
        self.run = Some((first, now));
        self.on |= now - first >= onset;
        self.has_been_on |= self.on;
    }

    /// Ends the run if there has been no sign for over `linger` seconds.
    pub fn expire(&mut self, now: f64, linger: f64) {
        if self.run.take_if(|(_, last)| now - *last > linger).is_some() {
            self.on = false;
        }
    }

    pub fn is_on(&self) -> bool {
        self.on
    }

    pub fn has_been_on(&self) -> bool {
        self.has_been_on
    }
}
