//! The alignment recurrences. They see a row of local costs, and nothing of what a frame is.
//!
//! A column has one cell for each template frame: the alignments that end by pairing that frame with
//! the query's latest. Each new query frame turns the column into the next one, in place.

use std::f32::consts::{LN_2, LOG2_E};

use pulp::{Simd, WithSimd};
use serde::{Deserialize, Serialize};

/// How the squared distances d² between paired frames become one cost. Lower is more alike.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Alignment {
    /// Minus the logarithm of the Global Alignment Kernel, which is the sum over all alignments of
    /// the product of k̃ / (1 − k̃), with k̃ = ½ exp(−d²/σ²). It is finite at any length, and may be negative.
    Gak {
        /// The bandwidth σ.
        sigma: f64,
    },
    /// Dynamic time warping: the least Σ d² of any alignment.
    Dtw,
}

/// How many vectors make a cell: a value, a power of two that scales it, and a count of query frames.
///
/// The cells of one GAK column can differ by thousands of orders of magnitude, so no shared scale
/// would do. An exponent for each cell is as safe as logarithms, and needs one exponential, not four.
pub(super) const CELL: usize = 3;

type Cell<S> = [<S as Simd>::f32s; CELL];

/// Stands in for infinity, and stays finite under addition.
const HUGE: f32 = 1e30;

impl Alignment {
    /// The cell that no alignment reaches.
    fn unreached(self) -> [f32; CELL] {
        match self {
            Self::Gak { .. } => [1.0, -HUGE, 0.0],
            Self::Dtw => [HUGE, 0.0, 0.0],
        }
    }

    /// The cell of the empty alignment.
    fn origin(self) -> [f32; CELL] {
        match self {
            Self::Gak { .. } => [1.0, 0.0, 0.0],
            Self::Dtw => [0.0; CELL],
        }
    }

    /// Makes a column that has seen no query frame.
    pub(super) fn reset(self, column: &mut [f32], lanes: usize) {
        for (vector, &value) in column.chunks_exact_mut(lanes).zip(self.unreached().iter().cycle()) {
            vector.fill(value);
        }
    }

    /// The cost and the count of query frames in one lane of one cell.
    #[inline(always)]
    pub(super) fn read(self, column: &[f32], lanes: usize, cell: usize, lane: usize) -> (f64, f32) {
        let [value, exponent, frames] =
            std::array::from_fn(|part| column[(cell * CELL + part) * lanes + lane]);
        let cost = match self {
            Self::Gak { .. } => -f64::from(value.ln()) - f64::from(exponent) * std::f64::consts::LN_2,
            Self::Dtw => f64::from(value),
        };
        (cost, frames)
    }
}

/// Advances a column by one query frame. Cells count query frames only if `COUNT`.
pub(super) struct Advance<'a, const COUNT: bool> {
    pub alignment: Alignment,
    /// Whether an alignment may begin at this frame.
    pub begin: bool,
    pub costs: &'a [f32],
    pub column: &'a mut [f32],
}

impl<const COUNT: bool> WithSimd for Advance<'_, COUNT> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { alignment, begin, costs, column } = self;
        let mut below = splat(simd, alignment.unreached());
        let mut diagonal = if begin { splat(simd, alignment.origin()) } else { below };
        let column = S::as_mut_simd_f32s(column).0.as_chunks_mut::<CELL>().0;
        let cells = column.iter_mut().zip(S::as_simd_f32s(costs).0);
        match alignment {
            Alignment::Gak { sigma } => {
                let scale = simd.splat_f32s(-(LOG2_E / (sigma * sigma) as f32).min(HUGE));
                for (cell, &cost) in cells {
                    let earlier = later::<S, COUNT>(simd, sum::<S, COUNT>(simd, diagonal, *cell));
                    let kernel = local_kernel(simd, simd.mul_f32s(cost, scale));
                    below = times(simd, sum::<S, COUNT>(simd, earlier, below), kernel);
                    diagonal = std::mem::replace(cell, below);
                }
            }
            Alignment::Dtw => {
                for (cell, &cost) in cells {
                    let earlier = later::<S, COUNT>(simd, least::<S, COUNT>(simd, diagonal, *cell));
                    below = least::<S, COUNT>(simd, earlier, below);
                    below[0] = simd.add_f32s(below[0], cost);
                    diagonal = std::mem::replace(cell, below);
                }
            }
        }
    }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, [value, exponent, frames]: [f32; CELL]) -> Cell<S> {
    [simd.splat_f32s(value), simd.splat_f32s(exponent), simd.splat_f32s(frames)]
}

/// The same alignments, one query frame longer.
#[inline(always)]
fn later<S: Simd, const COUNT: bool>(simd: S, [value, exponent, frames]: Cell<S>) -> Cell<S> {
    [value, exponent, if COUNT { simd.add_f32s(frames, simd.splat_f32s(1.0)) } else { frames }]
}

/// The cheaper cell, or `a` if they are equal.
#[inline(always)]
fn least<S: Simd, const COUNT: bool>(simd: S, a: Cell<S>, b: Cell<S>) -> Cell<S> {
    let frames = if COUNT { simd.select_f32s(simd.less_than_f32s(b[0], a[0]), b[2], a[2]) } else { a[2] };
    [simd.min_f32s(a[0], b[0]), a[1], frames]
}

/// The sum of two cells, with the weighted mean of their counts.
#[inline(always)]
fn sum<S: Simd, const COUNT: bool>(simd: S, a: Cell<S>, b: Cell<S>) -> Cell<S> {
    let exponent = simd.max_f32s(a[1], b[1]);
    let part = simd.mul_f32s(b[0], power_of_two(simd, simd.sub_f32s(b[1], exponent)));
    let value = simd.mul_add_e_f32s(a[0], power_of_two(simd, simd.sub_f32s(a[1], exponent)), part);
    let frames = match COUNT {
        true => simd.mul_add_e_f32s(simd.div_f32s(part, value), simd.sub_f32s(b[2], a[2]), a[2]),
        false => a[2],
    };
    [value, exponent, frames]
}

/// A float in [2²³, 2²⁴) holds a whole number in its low bits. This one holds the exponent's bias.
const BIASED: f32 = 8_388_608.0 + 127.0;
const MANTISSA_BITS: u32 = 23;

/// 2ⁿ for a whole n ≤ 0. It stops at 2⁻⁶⁴, which vanishes in a sum and keeps clear of slow subnormals.
#[inline(always)]
fn power_of_two<S: Simd>(simd: S, n: S::f32s) -> S::f32s {
    let biased = simd.add_f32s(simd.max_f32s(n, simd.splat_f32s(-64.0)), simd.splat_f32s(BIASED));
    let bits = simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(biased), simd.splat_u32s(MANTISSA_BITS));
    simd.transmute_f32s_u32s(bits)
}

/// A cell times a value and exponent, with the value brought back into [1, 2).
#[inline(always)]
fn times<S: Simd>(simd: S, cell: Cell<S>, (value, exponent): (S::f32s, S::f32s)) -> Cell<S> {
    let bits = simd.transmute_u32s_f32s(simd.mul_f32s(cell[0], value));
    let fraction = simd.and_u32s(bits, simd.splat_u32s((1 << MANTISSA_BITS) - 1));
    let value = simd.or_u32s(fraction, simd.splat_u32s(1f32.to_bits()));
    let carry = simd.wrapping_dyn_shr_u32s(bits, simd.splat_u32s(MANTISSA_BITS));
    let carry = simd.or_u32s(carry, simd.splat_u32s((BIASED - 127.0).to_bits()));
    let carry = simd.sub_f32s(simd.transmute_f32s_u32s(carry), simd.splat_f32s(BIASED));
    [simd.transmute_f32s_u32s(value), simd.add_f32s(simd.add_f32s(cell[1], exponent), carry), cell[2]]
}

/// e / (2 − e) for e = 2ᵗ and t ≤ 0, as a value and an exponent.
#[inline(always)]
fn local_kernel<S: Simd>(simd: S, t: S::f32s) -> (S::f32s, S::f32s) {
    // Adding 1.5 · 2²³ rounds anything of size under 2²² to a whole number.
    let rounder = simd.splat_f32s(12_582_912.0);
    let t = simd.max_f32s(t, simd.splat_f32s(-4e6));
    let exponent = simd.sub_f32s(simd.add_f32s(t, rounder), rounder);
    let x = simd.mul_f32s(simd.sub_f32s(t, exponent), simd.splat_f32s(LN_2));
    // Taylor's series of exp x, which errs by under 2e-7 for |x| ≤ ½ ln 2.
    let mut value = simd.splat_f32s(1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        value = simd.mul_add_e_f32s(value, x, simd.splat_f32s(coefficient));
    }
    let rest = simd.negate_mul_add_e_f32s(value, power_of_two(simd, exponent), simd.splat_f32s(2.0));
    (simd.div_f32s(value, rest), exponent)
}
