//! A matrix that is multiplied by one vector after another.
//!
//! It is packed once, so that each product reads it in order and sums across no lanes. On the short rows of
//! a small network, that is several times as fast as a general library's dot product for each row.

use pulp::{Arch, Simd, WithSimd};

use super::lanes::{CacheLines, LANES, add_product};

/// The columns that are summed side by side, so that no multiply-add waits for the last.
const ABREAST: usize = 4;

/// Strips of sixteen rows, each stored a column to a line.
#[derive(Debug)]
pub(crate) struct PackedMatrix {
    lines: CacheLines,
    columns: usize,
    arch: Arch,
}

impl PackedMatrix {
    /// From its entries, row by row.
    pub fn new(entries: &[f32], columns: usize) -> Self {
        let rows = entries.chunks_exact(columns.max(1));
        let mut lines = CacheLines::zeros(rows.len().div_ceil(LANES) * columns);
        for (index, row) in rows.enumerate() {
            let strip = &mut lines[index / LANES * columns..];
            strip.iter_mut().zip(row).for_each(|(line, &entry)| line[index % LANES] = entry);
        }
        Self { lines, columns, arch: Arch::new() }
    }

    /// out += A x, where `x` has a number for each column and `out` for each row.
    pub fn add_product(&self, x: &[f32], out: &mut [f32]) {
        if !self.lines.is_empty() {
            assert_eq!(x.len(), self.columns, "the length of the vector");
            self.arch.dispatch(Product { matrix: self, x, out });
        }
    }
}

struct Product<'a> {
    matrix: &'a PackedMatrix,
    x: &'a [f32],
    out: &'a mut [f32],
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { matrix, x, out } = self;
        let (numbers, last_numbers) = x.as_chunks::<ABREAST>();
        for (strip, out) in matrix.lines.chunks_exact(x.len()).zip(out.chunks_mut(LANES)) {
            let ((columns, last_columns), mut sums) = (strip.as_chunks::<ABREAST>(), [[0.0; LANES]; ABREAST]);
            for (columns, numbers) in columns.iter().zip(numbers) {
                for k in 0..ABREAST {
                    add_product(simd, &mut sums[k], &columns[k], &[numbers[k]; LANES]);
                }
            }
            let [mut sum, others @ ..] = sums;
            for (column, &number) in last_columns.iter().zip(last_numbers) {
                add_product(simd, &mut sum, column, &[number; LANES]);
            }
            for other in &others {
                add_product(simd, &mut sum, other, &[1.0; LANES]);
            }
            match out.first_chunk_mut() {
                Some(out) => add_product(simd, out, &sum, &[1.0; LANES]),
                None => out.iter_mut().zip(sum).for_each(|(out, sum)| *out += sum),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_literal_product_at_every_size() {
        for (rows, columns) in itertools::iproduct!([0, 1, 15, 16, 17, 40], [0, 1, 3, 4, 9, 70]) {
            let entries: Vec<f32> = (0..rows * columns).map(|at| (at * 7 % 11) as f32 - 5.0).collect();
            let x: Vec<f32> = (0..columns).map(|at| (at % 5) as f32 - 1.0).collect();
            let mut out = vec![1.0; rows];
            PackedMatrix::new(&entries, columns).add_product(&x, &mut out);
            let literal =
                |row: usize| (0..columns).fold(1.0, |sum, at| sum + entries[row * columns + at] * x[at]);
            assert_eq!(out, (0..rows).map(literal).collect::<Vec<_>>(), "{rows} by {columns}");
        }
    }
}
