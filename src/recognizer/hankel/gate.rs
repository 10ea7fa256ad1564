//! From how well a window fits its nearest class to how sure it is that the class is performed.
//!
//! A nearest class always exists, so a stream needs more: the fit must be as good as in held-out
//! training takes, and the body must move about as much. The gate knows nothing of the method.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// What a method makes of one window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    /// The best class.
    pub class: usize,
    /// How well the window fits it, on any scale. Higher is better.
    pub fit: f32,
    /// How much the body moved, such as by [`motion`], or a constant 1 if held poses are to count.
    pub motion: f32,
}

/// Where the confidence in one class passes one half.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The least fit.
    pub fit: f32,
    /// The gain in fit that multiplies the odds by e.
    pub softness: f32,
    /// The least motion.
    pub motion: f32,
}

/// The limits of each class. A class that calibration never saw recognised has none, and stays silent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub(crate) classes: Vec<Option<Limits>>,
}

impl Gate {
    /// A gate that lets nothing through, for a model that only ever sees clips.
    pub fn closed(classes: usize) -> Self {
        Self { classes: vec![None; classes] }
    }

    /// From 0 to 1, and one half at the calibrated limits.
    pub fn confidence(&self, Sighting { class, fit, motion }: Sighting) -> f32 {
        self.classes[class].map_or(0.0, |limits| {
            logistic((fit - limits.fit) / limits.softness).min(0.5 * motion / limits.motion)
        })
    }

    /// Checks a gate that was read from outside.
    pub fn check(&self, classes: usize) -> Result<(), String> {
        let positive = |x: f32| x.is_finite() && x > 0.0;
        let sound =
            |limits: &Limits| limits.fit.is_finite() && positive(limits.softness) && positive(limits.motion);
        if self.classes.len() != classes {
            Err(format!("it has {classes} labels and limits for {}", self.classes.len()))
        } else if !self.classes.iter().flatten().all(sound) {
            Err("its calibration holds a limit that is out of range".into())
        } else {
            Ok(())
        }
    }

    /// Each class's limits, for people to read.
    pub fn describe(&self) -> String {
        let list = |of: fn(&Limits) -> f32| {
            let figure =
                |limits: &Option<Limits>| limits.map_or("never".into(), |l| format!("{:.3}", of(&l)));
            self.classes.iter().map(figure).join(" ")
        };
        format!("least fit {}; least motion {}", list(|limits| limits.fit), list(|limits| limits.motion))
    }
}

/// 1 / (1 + e⁻ˣ).
pub fn logistic(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// How far poses of `width` numbers, laid end to end, spread about their mean.
///
/// It is the root of the covariance of successive poses, to which independent jitter adds nothing.
pub fn motion(poses: &[f32], width: usize) -> f32 {
    const BATCH: usize = 16;
    let count = poses.len() / width;
    let mut covariance = 0.0;
    for first in (0..width).step_by(BATCH) {
        let parts = || poses.chunks_exact(width).map(|pose| &pose[first..width.min(first + BATCH)]);
        let (mut mean, mut sums) = ([0.0; BATCH], [0.0; BATCH]);
        for part in parts() {
            mean.iter_mut().zip(part).for_each(|(mean, x)| *mean += x / count as f32);
        }
        for (before, after) in parts().tuple_windows() {
            for (((sum, mean), a), b) in sums.iter_mut().zip(&mean).zip(before).zip(after) {
                *sum += (a - mean) * (b - mean);
            }
        }
        covariance += sums.iter().sum::<f32>();
    }
    (covariance / count as f32).max(0.0).sqrt()
}
