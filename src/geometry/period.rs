//! The period of a series, by YIN (de Cheveigné and Kawahara 2002).
//!
//! The difference function d(τ), the mean of ‖x(t) − x(t − τ)‖², comes from the diagonals of the
//! series' Gram matrix. It dips at each multiple of the period.

/// A dip is the period if it is within this of the deepest, so that no multiple is taken for it.
const NEARLY: f32 = 0.15;

/// How a series repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Period {
    /// In samples.
    pub length: f32,
    /// d at the period over its mean up to there: 0 for an exact repeat, and about 1 for none.
    pub aperiodicity: f32,
}

/// The difference function of a series, gathered a sample at a time.
pub(crate) struct Differences {
    /// For each lag from 1, the sum of the squared differences, and their number.
    sums: Vec<(f32, f32)>,
}

impl Differences {
    /// One for lags up to `longest` samples.
    pub fn new(longest: usize) -> Self {
        Self { sums: vec![(0.0, 0.0); longest] }
    }

    pub fn clear(&mut self) {
        self.sums.fill((0.0, 0.0));
    }

    /// Adds a sample, given those before it, latest first. What came earlier is multiplied by `decay`.
    pub fn push<'a>(&mut self, sample: &[f32], earlier: impl Iterator<Item = &'a [f32]>, decay: f32) {
        for ((sum, count), earlier) in self.sums.iter_mut().zip(earlier) {
            let difference: f32 = sample.iter().zip(earlier).map(|(a, b)| (a - b).powi(2)).sum();
            (*sum, *count) = (*sum * decay + difference, *count * decay + 1.0);
        }
    }

    /// The shortest period among the best, if d dips at a lag that has been seen for half its length.
    pub fn period(&self) -> Option<Period> {
        let deepest = self.dips().map(|dip| dip.aperiodicity).reduce(f32::min)?;
        self.dips().find(|dip| dip.aperiodicity <= deepest + NEARLY)
    }

    fn dips(&self) -> impl Iterator<Item = Period> {
        let seen = (1..).zip(&self.sums).take_while(|(lag, (_, count))| 2.0 * count >= *lag as f32);
        let mut total = 0.0;
        self.sums[..seen.count()].array_windows().zip(2u16..).filter_map(move |(three, lag)| {
            let [before, own, after] = three.map(|(sum, count)| sum / count);
            total += before;
            (own < before && own <= after).then(|| Period {
                length: f32::from(lag) + 0.5 * (before - after) / (before - 2.0 * own + after),
                aperiodicity: own * f32::from(lag) / (total + own),
            })
        })
    }
}
