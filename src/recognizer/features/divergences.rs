//! Zhang et al.'s Gram matrix of velocities on a sliding window, compared with class means.

use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::extractor::{Extractor, Specification, is_among};
use super::history::History;
use crate::geometry::spd::{Bank, Divergence, Gram, Hankel, Metric, Window};
use crate::recognizer::projection::Embedding;

/// The most rows of a Gram matrix: coordinates times block rows.
const MOST_SIZE: usize = 4096;
/// The most poses in a window.
pub(crate) const MOST_POSES: usize = 600;
/// Outside these regularisers, single precision no longer gives three digits.
const SIGMAS: RangeInclusive<f64> = 1e-5..=10.0;

/// One Gram matrix for each class, and how others are made and compared with them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClassMeans {
    pub metric: Metric,
    pub hankel: Hankel,
    pub grams: Vec<Gram>,
}

impl ClassMeans {
    /// Names what does not suit poses of so many coordinates.
    pub fn check(&self, coordinates: usize) -> Result<(), String> {
        let Hankel { width, rows, sigma } = self.hankel;
        let most_rows = (MOST_SIZE / coordinates).min(MOST_POSES - 1);
        if width != coordinates {
            Err(format!("its class means are of {width} coordinates, not {coordinates}"))
        } else if !(1..=most_rows).contains(&rows) {
            Err(format!("rows is {rows}, and must be 1 to {most_rows} for poses of {width} coordinates"))
        } else if !SIGMAS.contains(&sigma) {
            Err(format!("sigma is {sigma}, and must be {} to {}", SIGMAS.start(), SIGMAS.end()))
        } else if let Some(mean) = self.grams.iter().find(|mean| mean.size() != width * rows) {
            Err(format!("a class mean has {} rows, not {}", mean.size(), width * rows))
        } else {
            Ok(())
        }
    }
}

/// Two features for each class. The first is the cosine of the angle between the window and the mean,
/// seen from the identity: unlike the divergence, it does not favour motions of low rank, such as none
/// at all. The second is how far the class lies behind the nearest, over the window's own size.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Divergences {
    components: Range<usize>,
    means: ClassMeans,
    /// The poses in the window.
    window: usize,
    /// The poses from one column of its Hankel matrix to the next.
    step: usize,
    #[serde(skip)]
    bank: OnceLock<Arc<Bank>>,
}

impl Divergences {
    pub fn new(components: Range<usize>, means: ClassMeans, window: usize, step: usize) -> Self {
        Self { components, means, window, step, bank: OnceLock::new() }
    }

    /// The means as windows need them, made at first use and shared by all.
    fn bank(&self) -> &Bank {
        self.bank.get_or_init(|| {
            let bank = Bank::new(self.means.metric, self.means.hankel, &self.means.grams);
            Arc::new(bank.expect("the means of a checked model have its size"))
        })
    }
}

impl Specification for Divergences {
    fn len(&self) -> usize {
        2 * self.means.grams.len()
    }

    fn reach(&self) -> usize {
        self.window - 1
    }

    fn is_sound(&self, embedding: &Embedding, _: usize) -> bool {
        is_among(&self.components, embedding.components())
            && self.means.check(self.components.len()).is_ok()
            && (self.means.hankel.rows + 1..=MOST_POSES).contains(&self.window)
            && (1..=self.means.hankel.rows).contains(&self.step)
    }

    fn extractor(self: Arc<Self>) -> Box<dyn Extractor> {
        Box::new(Sliding {
            window: Window::thinned(self.bank(), self.window - 1, self.step),
            velocity: vec![0.0; self.components.len()],
            divergences: vec![Divergence::default(); self.means.grams.len()],
            group: self,
        })
    }
}

struct Sliding {
    group: Arc<Divergences>,
    window: Window,
    velocity: Vec<f32>,
    divergences: Vec<Divergence>,
}

impl Extractor for Sliding {
    fn push(&mut self, history: &History) {
        let [now, before] = [0, 1].map(|ago| &history.ago(ago)[self.group.components.clone()]);
        for ((velocity, now), before) in self.velocity.iter_mut().zip(now).zip(before) {
            *velocity = now - before;
        }
        self.window.push(&self.velocity);
    }

    fn write(&mut self, _: &History, _: &[f32], out: &mut [f32]) {
        let bank = self.group.bank();
        let own = self.window.score(bank, &mut self.divergences).unwrap_or(0.0);
        let least = self.divergences.iter().map(|divergence| divergence.value).fold(f64::MAX, f64::min);
        let (cosines, behind) = out.split_at_mut(self.divergences.len());
        for (class, (divergence, size)) in self.divergences.iter().zip(bank.sizes()).enumerate() {
            (cosines[class], behind[class]) = match own * size > 0.0 {
                true => (
                    ((own + size - divergence.value) / (2.0 * (own * size).sqrt())) as f32,
                    ((divergence.value - least) / own).min(1.0) as f32,
                ),
                false => (0.0, 1.0),
            };
        }
    }

    fn clear(&mut self) {
        self.window.clear();
    }
}
