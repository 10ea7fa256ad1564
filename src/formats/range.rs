//! The check of a number that the user has set.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// Refuses a setting that is out of its range, or is not a number, in words that name both.
pub(crate) fn within<T: PartialOrd + Display>(
    setting: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!("{setting} is {value}, and must be from {} to {}", range.start(), range.end()))
}
