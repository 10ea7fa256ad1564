//! Sixteen numbers at a time, on whichever vector instructions the processor has.

use std::ops::{Deref, DerefMut};

use pulp::Simd;

pub(super) const LANES: usize = 16;

/// One cache line, and one to four vector registers.
pub(super) type Lanes = [f32; LANES];

/// Lanes that begin on cache lines.
#[derive(Debug)]
pub(super) struct CacheLines {
    numbers: Vec<f32>,
    start: usize,
}

impl CacheLines {
    pub fn zeros(lines: usize) -> Self {
        let mut numbers = vec![0.0; (lines + 1) * LANES];
        let start = numbers.as_ptr().align_offset(size_of::<Lanes>()) % LANES;
        numbers.truncate(start + lines * LANES);
        Self { numbers, start }
    }

    /// Room for at least so many numbers.
    pub fn holding(numbers: usize) -> Self {
        Self::zeros(numbers.div_ceil(LANES))
    }
}

impl Clone for CacheLines {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl Deref for CacheLines {
    type Target = [Lanes];

    #[inline]
    fn deref(&self) -> &[Lanes] {
        self.numbers[self.start..].as_chunks().0
    }
}

impl DerefMut for CacheLines {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Lanes] {
        self.numbers[self.start..].as_chunks_mut().0
    }
}

/// sum += a · b, lane by lane.
#[inline(always)]
pub(super) fn add_product<S: Simd>(simd: S, sum: &mut Lanes, a: &Lanes, b: &Lanes) {
    let (sum, a, b) = (S::as_mut_simd_f32s(sum).0, S::as_simd_f32s(a).0, S::as_simd_f32s(b).0);
    for i in 0..LANES / S::F32_LANES {
        sum[i] = simd.mul_add_e_f32s(a[i], b[i], sum[i]);
    }
}

/// The sum of the lanes.
#[inline(always)]
pub(super) fn total<S: Simd>(simd: S, lanes: &Lanes) -> f32 {
    let parts = S::as_simd_f32s(lanes).0;
    let mut sum = parts[0];
    for &part in &parts[1..] {
        sum = simd.add_f32s(sum, part);
    }
    simd.reduce_sum_f32s(sum)
}
