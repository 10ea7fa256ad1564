//! Order statistics, which a few wild values do not move.

/// The value that this share of the values lie below, to the nearest one. `None` if there are none.
pub(super) fn quantile(values: impl Iterator<Item = f32>, share: f64) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    let place = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(place, f32::total_cmp).1)
}

/// The middle value; of two, the higher.
pub(crate) fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    quantile(values, 0.5)
}
