//! Times for frames that bring none, and arrive several at once.
//!
//! A frame without a time gets that of its arrival. Where a publisher sends batches, that would put a
//! whole batch at one instant. Its frames are instead spread at the stream's mean period, up to now.

/// Frames that arrive within so many seconds of each other are of one burst.
const TOGETHER: f64 = 0.005;
/// The seconds over which the period and the length of bursts are remembered. A longer silence is a pause.
const MEMORY: f64 = 2.0;

/// Dates one stream's frames.
#[derive(Default)]
pub(super) struct Bursts {
    /// The arrival of the latest frame, and the time that it was given.
    last: Option<(f64, f64)>,
    /// When the present burst began, and its frames so far.
    burst: (f64, f64),
    /// Decaying sums of the seconds from burst to burst, and of the frames in them.
    seconds: f64,
    frames: f64,
    /// How long before its arrival a frame may have been taken.
    lag: f64,
}

impl Bursts {
    /// The time of a frame that arrived at `arrival`. In a steady stream the two are the same.
    pub fn date(&mut self, arrival: f64) -> f64 {
        let Some((arrived, dated)) =
            self.last.filter(|(arrived, _)| (0.0..MEMORY).contains(&(arrival - arrived)))
        else {
            *self = Self { last: Some((arrival, arrival)), burst: (arrival, 1.0), ..Self::default() };
            return arrival;
        };
        if arrival - arrived > TOGETHER {
            let (began, frames) = std::mem::replace(&mut self.burst, (arrival, 0.0));
            let kept = ((began - arrival) / MEMORY).exp();
            self.seconds = self.seconds * kept + (arrival - began);
            self.frames = self.frames * kept + frames;
            let period = self.seconds / self.frames;
            // Half as much again leaves room for a burst that is longer than the last.
            let lag = (1.5 * ((frames - 1.0) * period - (arrived - began))).max(self.lag * kept);
            self.lag = if lag < period / 2.0 { 0.0 } else { lag.min(MEMORY) };
        }
        self.burst.1 += 1.0;
        let t = if self.lag > 0.0 {
            (dated + self.seconds / self.frames).clamp(arrival - self.lag, arrival)
        } else {
            arrival
        };
        self.last = Some((arrival, t));
        t
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The arrivals and times of 30 Hz frames that are sent in bursts of these sizes, over and over.
    fn dated(sizes: &[usize]) -> Vec<(f64, f64)> {
        let (mut bursts, mut all) = (Bursts::default(), Vec::new());
        for &size in sizes.iter().cycle().take(60) {
            let sent = (all.len() + size) as f64 / 30.0;
            all.extend((0..size).map(|place| sent + place as f64 * 1e-5).map(|at| (at, bursts.date(at))));
        }
        all
    }

    #[test]
    fn a_steady_stream_keeps_its_arrival_times() {
        assert!(dated(&[1]).iter().all(|(arrival, t)| arrival == t));
    }

    #[test]
    fn bursts_are_spread_evenly_and_never_into_the_future() {
        for sizes in [&[2][..], &[16], &[30], &[12, 16, 14]] {
            let frames = dated(sizes);
            assert!(frames.iter().all(|(arrival, t)| (0.0..=MEMORY).contains(&(arrival - t))));
            let steps: Vec<_> =
                frames[frames.len() / 4..].windows(2).map(|pair| pair[1].1 - pair[0].1).collect();
            let even = steps.iter().filter(|&&step| (30.0 * step - 1.0).abs() < 0.2).count();
            assert!(even * 10 >= steps.len() * 9 && steps.iter().all(|&step| step > 0.0), "{sizes:?}");
        }
    }
}
