//! The logarithm as a sum of resolvents, which keep a low-rank term low in rank.
//!
//! ```text
//! log x   = ∫ 1/(1 + t) − 1/(x + t) dt                        over t > 0
//! log² x  = 2 ∫ [ log((x + t)/(1 + t)) − log(x)/(1 + t) ] dt/t
//! ```
//!
//! For x between a and b, the variable u = log((t + a)/(t + b)) runs over an interval of length
//! log(b/a) and leaves every singularity at least π away from it, so Gauss-Legendre nodes in u
//! converge at a rate that depends only on the logarithm of the range.

use std::f64::consts::TAU;
use std::num::NonZeroUsize;

use gauss_quad::GaussLegendre;

/// One term of the sum that stands for ∫ dt.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub t: f64,
    pub weight: f64,
}

/// The range of x.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spectrum {
    low: f64,
    high: f64,
}

impl Spectrum {
    /// Holds the eigenvalues of M⁻¹X, given the greatest of each. Their least are 1 or more.
    pub fn of_ratio(top_x: f64, top_m: f64) -> Self {
        Self { low: 1.0 / top_m.max(2.0), high: top_x.max(2.0) }
    }

    /// Enough nodes to give log x within `error`.
    pub fn nodes_within(self, error: f64) -> Vec<Node> {
        let digits_per_node = 2.0 * (TAU / (self.high / self.low).ln()).asinh();
        self.nodes(((8.0 / error.max(f64::EPSILON)).ln() / digits_per_node).ceil() as usize)
    }

    /// So many nodes.
    pub fn nodes(self, count: usize) -> Vec<Node> {
        let Self { low, high } = self;
        let half = 0.5 * (high / low).ln();
        let rule = GaussLegendre::new(NonZeroUsize::new(count).unwrap_or(NonZeroUsize::MIN));
        let node = |&(x, weight): &(f64, f64)| {
            let q = (half * (x - 1.0)).exp();
            let slope = q * (high - low) / (1.0 - q).powi(2);
            Node { t: (high * q - low) / (1.0 - q), weight: weight * half * slope }
        };
        rule.as_node_weight_pairs().iter().map(node).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_logarithm_is_as_exact_as_asked() {
        for (top_x, top_m) in [(1.0, 1.0), (101.0, 30.0), (1e5, 1.0), (1e5, 1e5)] {
            for error in [1e-2, 1e-6, 1e-10] {
                let spectrum = Spectrum::of_ratio(top_x, top_m);
                let nodes = spectrum.nodes_within(error);
                for step in 0..=100 {
                    let x = spectrum.low * (spectrum.high / spectrum.low).powf(f64::from(step) / 100.0);
                    let sum: f64 =
                        nodes.iter().map(|n| n.weight * (x - 1.0) / ((1.0 + n.t) * (x + n.t))).sum();
                    assert!((sum - x.ln()).abs() < error, "log {x} is {sum} with {} nodes", nodes.len());
                }
            }
        }
    }
}
