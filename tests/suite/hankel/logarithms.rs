//! The sliding logarithm of a Gram matrix, against an eigendecomposition of the whole.

use gramline::geometry::spd::{LogWindow, packed_logarithm};
use nalgebra::DMatrix;
use proptest::prelude::*;

use crate::support::seeded;

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_window_agrees_with_the_dense_logarithm_however_far_it_has_slid(
        (rows, columns, step) in (1..=LogWindow::MOST_ROWS, 1..=LogWindow::MOST_COLUMNS, 1..4usize),
        (last, size, pace) in (0..3000usize, 0.0..0.6f32, 0.0..0.3f32),
    ) {
        let entry = |row: usize, at: usize| size * ((at % 997 * (row + 1)) as f32 * pace + row as f32).sin();
        let mut window = LogWindow::new(rows, columns, step, 0.01);
        for at in 0..=last {
            window.push(|column| column.iter_mut().enumerate().for_each(|(row, out)| *out = entry(row, at)));
        }
        let mut fast = vec![f32::NAN; LogWindow::packed_len(rows)];
        window.logarithm(&mut fast);

        let hankel = DMatrix::from_fn(rows, columns, |row, back| f64::from(entry(row, last.saturating_sub(back * step))));
        for (fast, dense) in fast.iter().zip(packed_logarithm(&hankel, 0.01).unwrap()) {
            prop_assert!((fast - dense).abs() < 2e-3, "{fast} is not {dense}");
        }
    }
}
