//! HᵀA H for every form A, kept up to date as H slides.
//!
//! Column number j of the stream has slot j mod s. A new column overwrites the row and the column
//! of its slot and nothing is subtracted, so nothing drifts. Determinants and traces do not depend
//! on the order of the slots.

use std::ops::Range;

use ringbuf::HeapRb;

use crate::geometry::dense::{self, MatMut, MatRef};
use crate::geometry::lanes::{CacheLines, LANES, Lanes};
use crate::geometry::spd::triangles::triangle;
use crate::geometry::spd::{Bank, Hankel};

/// The lane of HᵀH.
pub const KERNEL: usize = 0;
/// The lane of HᵀH / 2.
pub const HALF_KERNEL: usize = 1;
/// The lane of the bank's first form.
pub const FIRST_FORM: usize = 2;

pub struct Products {
    hankel: Hankel,
    /// s, the most columns.
    slots: usize,
    /// The samples from one column to the next.
    step: usize,
    ring: HeapRb<f32>,
    /// The ring's samples in one piece, as of the last update.
    series: Vec<f32>,
    /// The samples pushed since the window was empty.
    pushed: u64,
    /// The columns whose products have been computed or skipped.
    done: u64,
    /// For each group of sixteen lanes, a packed lower triangle over the slots.
    triangles: CacheLines,
    /// A h for each lane, where h is the new column.
    images: CacheLines,
    /// HᵀA h, with the lanes of one column together.
    row: CacheLines,
    /// hᵀA⁻¹h for each factored form, slot by slot.
    inverses: Vec<f32>,
}

impl Products {
    pub fn new(bank: &Bank, slots: usize, step: usize) -> Self {
        let (hankel, lanes) = (bank.hankel, FIRST_FORM + bank.forms.len());
        let numbers = (slots * step + hankel.rows - 1) * hankel.width;
        Self {
            hankel,
            slots,
            step,
            ring: HeapRb::new(numbers),
            series: vec![0.0; numbers],
            pushed: 0,
            done: 0,
            triangles: CacheLines::zeros(lanes.div_ceil(LANES) * triangle(slots)),
            images: CacheLines::zeros(lanes * hankel.size().div_ceil(LANES)),
            row: CacheLines::zeros(lanes.div_ceil(LANES) * slots),
            inverses: vec![0.0; bank.forms.len() * slots],
        }
    }

    pub fn push(&mut self, sample: &[f32]) {
        assert_eq!(sample.len(), self.hankel.width, "the width of a sample");
        self.ring.push_slice_overwrite(sample);
        self.pushed += 1;
    }

    pub fn clear(&mut self) {
        self.ring.clear();
        (self.pushed, self.done) = (0, 0);
    }

    /// The numbers of the columns in the window.
    fn span(&self) -> Range<u64> {
        let end = (self.pushed + 1).saturating_sub(self.hankel.rows as u64).div_ceil(self.step as u64);
        end.saturating_sub(self.slots as u64)..end
    }

    pub fn columns(&self) -> usize {
        let span = self.span();
        (span.end - span.start) as usize
    }

    /// The slot of the oldest column.
    fn oldest(&self) -> usize {
        (self.span().start % self.slots as u64) as usize
    }

    /// Where the oldest column begins in the series.
    fn offset(&self) -> usize {
        let dropped = self.pushed.saturating_sub((self.series.len() / self.hankel.width) as u64);
        (self.span().start * self.step as u64 - dropped) as usize * self.hankel.width
    }

    /// Computes the products of every column that has come since the last update.
    pub fn update(&mut self, bank: &Bank) {
        self.ring.peek_slice(&mut self.series);
        let span = self.span();
        for column in self.done.max(span.start)..span.end {
            self.add_column(bank, (column - span.start) as usize);
        }
        self.done = span.end;
    }

    fn add_column(&mut self, bank: &Bank, column: usize) {
        let (size, lanes, oldest) = (self.hankel.size(), FIRST_FORM + bank.forms.len(), self.oldest());
        let (height, groups) = (size.div_ceil(LANES), lanes.div_ceil(LANES));
        let series = &self.series[self.offset()..];
        let (h, rest) = self.images.split_at_mut(height);
        let (half, images) = rest.split_at_mut(height);
        h.as_flattened_mut()[..size]
            .copy_from_slice(&series[column * self.step * self.hankel.width..][..size]);
        let own = (oldest + column) % self.slots;
        for (class, (form, image)) in bank.forms.iter().zip(images.chunks_exact_mut(height)).enumerate() {
            if let Some(inverse) = form.apply(h, image, half) {
                self.inverses[class * self.slots + own] = inverse;
            }
        }
        half.as_flattened_mut().iter_mut().zip(h.as_flattened()).for_each(|(half, h)| *half = 0.5 * h);

        let images = MatRef::from_column_major_slice(self.images.as_flattened(), height * LANES, lanes);
        let row =
            MatMut::from_column_major_slice_mut(self.row.as_flattened_mut(), groups * LANES, self.slots);
        dense::set_product_f32(
            row.submatrix_mut(0, 0, lanes, column + 1),
            images.subrows(0, size).transpose(),
            self.hankel.matrix(series, column + 1, self.step),
        );

        for (other, lines) in self.row.chunks_exact(groups).take(column + 1).enumerate() {
            let at = position(own, (oldest + other) % self.slots);
            for (packed, line) in self.triangles.chunks_exact_mut(triangle(self.slots)).zip(lines) {
                packed[at] = *line;
            }
        }
    }

    /// H, with the oldest column first.
    pub fn hankel(&self) -> MatRef<'_, f32> {
        self.hankel.matrix(&self.series[self.offset()..], self.columns(), self.step)
    }

    /// The packed triangle of each group of lanes, over the slots in use.
    pub fn groups(&self) -> impl Iterator<Item = &[Lanes]> {
        self.triangles.chunks_exact(triangle(self.slots)).map(|packed| &packed[..triangle(self.columns())])
    }

    /// The product of the columns in two slots.
    pub fn kernel(&self, i: usize, j: usize) -> f32 {
        self.triangles[position(i, j)][KERNEL]
    }

    /// The product of two columns of [`Products::hankel`].
    pub fn kernel_by_age(&self, i: usize, j: usize) -> f32 {
        let oldest = self.oldest();
        self.kernel((oldest + i) % self.slots, (oldest + j) % self.slots)
    }

    /// tr(HᵀA⁻¹H) for a class whose form is factored.
    pub fn inverse_trace(&self, class: usize) -> f64 {
        self.inverses[class * self.slots..][..self.columns()].iter().copied().map(f64::from).sum()
    }

    /// ‖HᵀH‖_F.
    pub fn kernel_norm(&self) -> f64 {
        let (packed, square) = (&self.triangles[..], |line: &Lanes| f64::from(line[KERNEL]).powi(2));
        let row = |i: usize| {
            let row = &packed[triangle(i)..triangle(i + 1)];
            2.0 * row[..i].iter().map(square).sum::<f64>() + square(&row[i])
        };
        (0..self.columns()).map(row).sum::<f64>().sqrt()
    }
}

fn position(i: usize, j: usize) -> usize {
    triangle(i.max(j)) + i.min(j)
}
