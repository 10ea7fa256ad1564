//! How training says where it is.

/// Hears how training advances, from any thread. `()` ignores it.
pub trait Progress: Sync {
    /// A stage of so many steps begins.
    fn stage(&self, _name: &str, _steps: usize) {}
    /// One step is done.
    fn step(&self) {}
}

impl Progress for () {}
