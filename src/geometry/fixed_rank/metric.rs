//! The geometry of single frames: distance, logarithm, exponential and geodesics.

use nalgebra::{Matrix2, Matrix3, SMatrix, SVector};
use serde::{Deserialize, Serialize};

/// What a frame's numbers mean. The local cost of an alignment is the squared distance.
///
/// A shape is n centred points, one after the other: the rows of Z (n × d). It stands for the Gram
/// matrix ZZᵀ, so Z and ZQ are the same shape for every orthogonal Q. Flat and collapsed shapes,
/// whose rank is below d, are allowed everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// Any vector, under the ordinary distance.
    Euclidean,
    /// Shapes in the plane, under the quotient distance min ‖YQ − Z‖ (the paper's equation 3).
    Shape2,
    /// Shapes in the plane, with Q a rotation and never a reflection (the paper's equation 4).
    Rotation2,
    /// Shapes in space, under the quotient distance.
    Shape3,
}

impl Metric {
    /// How many numbers make one point. A frame's width is a multiple of it.
    pub fn point_width(self) -> usize {
        match self {
            Self::Euclidean => 1,
            Self::Shape2 | Self::Rotation2 => 2,
            Self::Shape3 => 3,
        }
    }

    /// The length of the shortest path between two frames.
    pub fn distance(self, from: &[f32], to: &[f32]) -> f64 {
        self.log(from, to).iter().map(|&step| f64::from(step).powi(2)).sum::<f64>().sqrt()
    }

    /// Log_Z(Y) = YQ − Z, with Q the Procrustes rotation of Y onto Z.
    pub fn log(self, base: &[f32], to: &[f32]) -> Vec<f32> {
        let mut tangent: Vec<f32> = base.iter().map(|value| -value).collect();
        self.add_turned(base, to, 1.0, &mut tangent);
        tangent
    }

    /// Exp_Z(V) = Z + V.
    pub fn exp(self, base: &[f32], tangent: &[f32]) -> Vec<f32> {
        base.iter().zip(tangent).map(|(value, step)| value + step).collect()
    }

    /// The point a share `t` of the way along the shortest path: Exp_Z(t Log_Z(Y)).
    pub fn geodesic(self, from: &[f32], to: &[f32], t: f64) -> Vec<f32> {
        let tangent: Vec<f32> = self.log(from, to).iter().map(|step| step * t as f32).collect();
        self.exp(from, &tangent)
    }

    /// Adds `weight` · YQ to `sum`. Over weights that total 1, this gives Exp_Z(Σ weight · Log_Z(Y)).
    pub(super) fn add_turned(self, base: &[f32], other: &[f32], weight: f64, sum: &mut [f32]) {
        assert!(base.len() == other.len() && base.len() == sum.len(), "the frames differ in width");
        match self {
            Self::Euclidean => add_mapped(SMatrix::<f64, 1, 1>::new(weight), other, sum),
            Self::Shape2 | Self::Rotation2 => {
                let turn = plane_procrustes(cross(base, other), self == Self::Shape2);
                add_mapped(turn * weight, other, sum);
            }
            Self::Shape3 => add_mapped(space_procrustes(cross(base, other)) * weight, other, sum),
        }
    }
}

fn points<const D: usize>(frame: &[f32]) -> impl Iterator<Item = SVector<f64, D>> {
    frame.as_chunks::<D>().0.iter().map(|point| point.map(f64::from).into())
}

/// A = ZᵀY.
fn cross<const D: usize>(base: &[f32], other: &[f32]) -> SMatrix<f64, D, D> {
    points::<D>(base).zip(points::<D>(other)).map(|(z, y)| z * y.transpose()).sum()
}

fn add_mapped<const D: usize>(map: SMatrix<f64, D, D>, frame: &[f32], sum: &mut [f32]) {
    for (total, point) in sum.as_chunks_mut::<D>().0.iter_mut().zip(points::<D>(frame)) {
        total.iter_mut().zip(&(map * point)).for_each(|(total, &value)| *total += value as f32);
    }
}

/// The rotation, or if allowed the reflection, R that maximises tr(RᵀA).
fn plane_procrustes(a: Matrix2<f64>, may_reflect: bool) -> Matrix2<f64> {
    let sign = if may_reflect && a.determinant() < 0.0 { -1.0 } else { 1.0 };
    let (cos, sin) = (a[(0, 0)] + sign * a[(1, 1)], a[(1, 0)] - sign * a[(0, 1)]);
    let length = (cos * cos + sin * sin).sqrt();
    if length > 0.0 { Matrix2::new(cos, -sign * sin, sin, sign * cos) / length } else { Matrix2::identity() }
}

/// The orthogonal R that maximises tr(RᵀA): UVᵀ, for A = UΣVᵀ.
fn space_procrustes(a: Matrix3<f64>) -> Matrix3<f64> {
    const MOST_SWEEPS: usize = 200;
    a.try_svd_unordered(true, true, f64::EPSILON, MOST_SWEEPS)
        .and_then(|svd| Some(svd.u? * svd.v_t?))
        .unwrap_or_else(Matrix3::identity)
}
