//! Stored trajectories, and how a frame or a cost is made comparable with them.

use std::sync::{Arc, OnceLock};

use nalgebra::Vector3;
use serde::{Deserialize, Serialize};

use crate::geometry::fixed_rank::{Alignment, Metric, Templates, Trajectory};
use crate::skeleton::Point;

/// The root mean square distance of a standing adult's joints from their centre, in metres.
const RADIUS: f64 = 0.5;

/// Stored trajectories, laid out for this processor when first used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bank {
    pub trajectories: Vec<Trajectory>,
    #[serde(skip)]
    templates: OnceLock<Arc<Templates>>,
}

impl Bank {
    pub fn new(trajectories: Vec<Trajectory>) -> Self {
        Self { trajectories, templates: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.trajectories.len()
    }

    pub fn templates(&self, metric: Metric) -> &Templates {
        let lay_out = || Templates::new(metric, &self.trajectories.iter().collect::<Vec<_>>());
        self.templates.get_or_init(|| Arc::new(lay_out()))
    }

    pub fn is_sound(&self, width: usize) -> bool {
        self.trajectories.iter().all(|one| width > 0 && one.is_sound(width))
    }
}

/// Whether a bandwidth and a spline's λ that were read from outside can be used.
pub(crate) fn is_alignable(alignment: Alignment, smooth: Option<f64>) -> bool {
    let sigma = if let Alignment::Gak { sigma } = alignment { Some(sigma) } else { None };
    sigma.into_iter().chain(smooth).all(|value| value.is_finite() && value > 0.0)
}

/// Writes the points, centred and at one size. `None` if they are not finite.
pub(crate) fn write_shape(
    points: impl Iterator<Item = Point> + Clone,
    metric: Metric,
    shape: &mut [f32],
) -> Option<()> {
    let (count, points) =
        ((shape.len() / metric.point_width()) as f64, points.map(|point| point.cast::<f64>()));
    let centre = points.clone().sum::<Vector3<f64>>() / count;
    let spread = points.clone().map(|point| (point - centre).norm_squared()).sum::<f64>() / count;
    let scale = if spread > 0.0 { RADIUS / spread.sqrt() } else { 0.0 };
    for (numbers, point) in shape.chunks_exact_mut(metric.point_width()).zip(points) {
        numbers.iter_mut().zip(&(point - centre)).for_each(|(number, x)| *number = (x * scale) as f32);
    }
    spread.is_finite().then_some(())
}

/// How the mean squared distance d² along an alignment becomes a feature. Each holds its scale.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Similarity {
    /// The Laplacian kernel exp(−d / scale).
    Laplacian(f32),
    /// −log(1 + d² / scale), continued as an odd function to GAK's negative costs.
    Logarithmic(f32),
}

impl Similarity {
    pub fn of(self, squared: f32) -> f32 {
        match self {
            Self::Laplacian(scale) => (-squared.max(0.0).sqrt() / scale).max(-30.0).exp(),
            Self::Logarithmic(scale) => (1.0 + squared.abs() / scale).ln().min(30.0).copysign(-squared),
        }
    }

    pub fn is_sound(self) -> bool {
        let (Self::Laplacian(scale) | Self::Logarithmic(scale)) = self;
        (1e-6..1e6).contains(&scale)
    }
}
