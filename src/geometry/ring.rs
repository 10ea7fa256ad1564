//! A ring buffer of the latest items of a series.

use ringbuf::LocalRb;
use ringbuf::storage::Heap;

/// The latest items of a series.
pub(crate) struct Ring<T>(LocalRb<Heap<T>>);

impl<T> Ring<T> {
    /// One that reaches `reach` items back from the latest.
    pub fn new(reach: usize) -> Self {
        Self(LocalRb::new(reach + 1))
    }

    pub fn push(&mut self, item: T) {
        self.0.push_overwrite(item);
    }

    pub fn recent(&mut self) -> Recent<'_, T> {
        let (older, newer) = self.0.as_slices();
        Recent { older, newer }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// What a [`Ring`] holds.
pub(crate) struct Recent<'a, T> {
    older: &'a [T],
    newer: &'a [T],
}

impl<'a, T> Recent<'a, T> {
    /// The items, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &'a T> {
        self.older.iter().chain(self.newer)
    }

    /// The item so many before the latest. The oldest stands in for all before it. Panics if there is none.
    pub fn ago(&self, steps: usize) -> &'a T {
        let place = (self.older.len() + self.newer.len()).saturating_sub(steps + 1);
        self.older.get(place).unwrap_or_else(|| &self.newer[place - self.older.len()])
    }
}
