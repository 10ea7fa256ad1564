//! How each built-in model is trained, and its window in seconds.

use crate::training::{Caution, Simulated};

/// Seconds into each take from which its label is wanted.
pub(super) const LEAD: f64 = 0.2;

pub(super) fn signals() -> (Simulated, f64) {
    let simulated = Simulated {
        examples: 160_000,
        epochs: 10,
        networks: 4,
        synthetic: 0.13,
        noise: 0.22,
        shrinkage: 0.15,
        lead: LEAD,
        onset: 0.5,
        gate: 2.0,
        level: 0.68,
        peak: 0.92,
        smoothing: 0.27,
        release: 0.05,
        patience: 0.33,
        pause: 0.65,
        refractory: None,
        cautions: &[
            // It is what one weak stroke of `wave_off` looks like, or any stroke to a camera that misses its top.
            Caution { label: "move_upward", level: 0.68, smoothing: 0.4, wait: 1.2, least_rate: 4.0 },
            // One wide stroke of `move_upward` must not abort a flight. The pilot stops at far less.
            Caution { label: "wave_off", level: 0.76, smoothing: 0.33, wait: 0.0, least_rate: 0.0 },
            // Arms that drop from `hover` pass through the one, and the top of its swing is the other.
            Caution { label: "move_downward", level: 0.68, smoothing: 0.47, wait: 0.0, least_rate: 0.0 },
            Caution { label: "hover", level: 0.68, smoothing: 0.47, wait: 0.0, least_rate: 0.0 },
            // Anyone lets both hands drop once.
            Caution { label: "slow_down", level: 0.85, smoothing: 0.4, wait: 0.0, least_rate: 0.0 },
        ],
    };
    (simulated, 1.75)
}

pub(super) fn falls() -> (Simulated, f64) {
    let simulated = Simulated {
        examples: 110_000,
        epochs: 16,
        networks: 4,
        synthetic: 0.0,
        noise: 0.15,
        shrinkage: 0.5,
        lead: LEAD,
        onset: 0.8,
        gate: 8.0,
        level: 0.63,
        peak: 0.92,
        smoothing: 0.07,
        release: 0.2,
        patience: 0.5,
        pause: 0.0,
        // Someone who struggles on the floor has not fallen again.
        refractory: Some(6.0),
        cautions: &[],
    };
    (simulated, 1.4)
}
