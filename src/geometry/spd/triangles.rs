//! Sixteen symmetric matrices at once, one in each lane of a packed lower triangle.

use pulp::{Arch, Simd, WithSimd};

use crate::geometry::dense::MatRef;
use crate::geometry::lanes::{LANES, Lanes, add_product};

/// The entries of one row that [`weighted_products`] sums at once.
pub(super) const STRIP: usize = 8;

/// Where row `i` begins in a lower triangle that is packed row by row; also the size of one of `i` rows.
pub(super) const fn triangle(i: usize) -> usize {
    i * (i + 1) / 2
}

/// log det(I + scale · G) for sixteen positive semidefinite G of `size` rows at once, one in each
/// lane of a packed lower triangle, which is overwritten.
pub(super) fn log_dets(packed: &mut [Lanes], size: usize, scale: f32) -> [f64; LANES] {
    Arch::new().dispatch(LogDets { packed, size, scale })
}

struct LogDets<'a> {
    packed: &'a mut [Lanes],
    size: usize,
    scale: f32,
}

impl WithSimd for LogDets<'_> {
    type Output = [f64; LANES];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { packed, size, scale } = self;
        for entry in packed[..triangle(size)].as_flattened_mut() {
            *entry *= scale;
        }
        let (mut logs, mut product) = ([0.0; LANES], [1.0; LANES]);
        for i in (0..size).rev() {
            let (above, row) = packed.split_at_mut(triangle(i));
            let mut minus_inverse = [0.0; LANES];
            for lane in 0..LANES {
                // No pivot is below 1 but by rounding.
                let pivot = 1.0 + row[i][lane].max(0.0);
                product[lane] *= f64::from(pivot);
                minus_inverse[lane] = -1.0 / pivot;
            }
            for j in 0..i {
                let mut factor = [0.0; LANES];
                add_product(simd, &mut factor, &row[j], &minus_inverse);
                for (entry, own) in above[triangle(j)..triangle(j + 1)].iter_mut().zip(&*row) {
                    add_product(simd, entry, &factor, own);
                }
            }
            // A product of sixteen pivots is far from overflow, and a logarithm is slow.
            if i % 16 == 0 {
                for lane in 0..LANES {
                    logs[lane] += std::mem::replace(&mut product[lane], 1.0).ln();
                }
            }
        }
        logs
    }
}

/// tr(F G) for a symmetric F and sixteen G, one in each lane of a packed lower triangle.
pub(super) fn traces(packed: &[Lanes], f: MatRef<'_, f64>) -> [f64; LANES] {
    Arch::new().dispatch(Traces { packed, f })
}

struct Traces<'a> {
    packed: &'a [Lanes],
    f: MatRef<'a, f64>,
}

impl WithSimd for Traces<'_> {
    type Output = [f64; LANES];

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let (Self { packed, f }, mut sums) = (self, [0.0; LANES]);
        for i in 0..f.nrows() {
            for (j, entry) in packed[triangle(i)..triangle(i + 1)].iter().enumerate() {
                let weight = f[(j, i)] * if i == j { 1.0 } else { 2.0 };
                for lane in 0..LANES {
                    sums[lane] += weight * f64::from(entry[lane]);
                }
            }
        }
        sums
    }
}

/// packed += Σₖ weightsₖ · zₖ zₖᵀ, with other weights in each lane. Each zₖ has `size` numbers,
/// and is padded to whole strips.
pub(super) fn weighted_products(packed: &mut [Lanes], size: usize, z: &[f32], weights: &[Lanes]) {
    Arch::new().dispatch(WeightedProducts { packed, size, z, weights });
}

struct WeightedProducts<'a> {
    packed: &'a mut [Lanes],
    size: usize,
    z: &'a [f32],
    weights: &'a [Lanes],
}

impl WithSimd for WeightedProducts<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { packed, size, z, weights } = self;
        let (z, strips) = (z.as_chunks::<STRIP>().0, size.div_ceil(STRIP));
        for i in 0..size {
            for (strip, entries) in packed[triangle(i)..triangle(i + 1)].chunks_mut(STRIP).enumerate() {
                let mut sums = [[0.0; LANES]; STRIP];
                for (z, weight) in z.chunks_exact(strips).zip(weights) {
                    let mut factor = [0.0; LANES];
                    add_product(simd, &mut factor, weight, &[z[i / STRIP][i % STRIP]; LANES]);
                    for (sum, &other) in sums.iter_mut().zip(&z[strip]) {
                        add_product(simd, sum, &factor, &[other; LANES]);
                    }
                }
                for (entry, sum) in entries.iter_mut().zip(sums) {
                    add_product(simd, entry, &sum, &[1.0; LANES]);
                }
            }
        }
    }
}
