//! A publisher's clock, set beside ours.
//!
//! Arrival minus frame time is the difference of the two clocks plus the frame's time under way.
//! Its least value stands for a frame that was on time, and any excess is lateness. The least value
//! may creep up by `drift` seconds a second, which forgives a slow clock and, in time, a pause.

use std::time::Instant;

pub(super) struct PublisherClock {
    drift: f64,
    arrived: Instant,
    t: f64,
    late: f64,
}

impl PublisherClock {
    /// A clock whose first frame was on time.
    pub(super) fn new(t: f64, arrived: Instant, drift: f64) -> Self {
        Self { drift, arrived, t, late: 0.0 }
    }

    /// Notes the next frame. A time that has gone back is a clock that has started again.
    pub(super) fn observe(&mut self, t: f64, arrived: Instant) {
        let expected = (arrived - self.arrived).as_secs_f64() * (1.0 - self.drift);
        self.late = if t < self.t { 0.0 } else { (self.late + expected - (t - self.t)).max(0.0) };
        (self.t, self.arrived) = (t, arrived);
    }

    /// The newest frame's time.
    pub(super) fn t(&self) -> f64 {
        self.t
    }

    /// The seconds by which the newest frame was late.
    pub(super) fn late(&self) -> f64 {
        self.late
    }

    /// The seconds since the frame of time `t` should have arrived.
    pub(super) fn age(&self, t: f64, now: Instant) -> f64 {
        (now - self.arrived).as_secs_f64() + self.late + (self.t - t).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// The lateness after 30 Hz frames for so many seconds at each speed.
    fn late_after(stretches: &[(f64, f64)]) -> f64 {
        let (mut t, mut now) = (1.8e9, Instant::now());
        let mut clock = PublisherClock::new(t, now, 0.02);
        for &(seconds, speed) in stretches {
            for _ in 0..(seconds * 30.0 * speed) as usize {
                t += 1.0 / 30.0;
                now += Duration::from_secs_f64(1.0 / 30.0 / speed);
                clock.observe(t, now);
            }
        }
        clock.late()
    }

    #[test]
    fn a_slow_or_fast_clock_is_never_late() {
        assert_eq!(late_after(&[(3600.0, 0.99)]), 0.0);
        assert_eq!(late_after(&[(10.0, 50.0), (10.0, 1.0)]), 0.0);
    }

    #[test]
    fn frames_that_arrive_ever_later_are_late() {
        assert!((late_after(&[(10.0, 1.0), (5.0, 0.8)]) - 0.9).abs() < 0.01);
    }

    #[test]
    fn lateness_goes_at_once_by_catching_up_and_slowly_by_keeping_pace() {
        assert_eq!(late_after(&[(2.0, 0.5), (0.2, 10.0)]), 0.0);
        assert!(late_after(&[(2.0, 0.5), (5.0, 1.0)]) > 0.8);
        assert_eq!(late_after(&[(2.0, 0.5), (60.0, 1.0)]), 0.0);
    }

    #[test]
    fn age_adds_the_wait_the_lateness_and_the_time_since_the_change() {
        let start = Instant::now();
        let after = |seconds| start + Duration::from_secs(seconds);
        let mut clock = PublisherClock::new(10.0, start, 0.0);
        clock.observe(12.0, after(3));
        assert_eq!(clock.age(10.0, after(7)), 4.0 + 1.0 + 2.0);
        clock.observe(0.0, after(8));
        assert_eq!(clock.age(0.0, after(8)), 0.0);
    }
}
