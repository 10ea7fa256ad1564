//! Why no model could be made.

use crate::geometry::dense::FactorError;

/// Why no model could be made.
#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    /// A setting is out of range, or does not go with the method.
    #[error("{0}")]
    Settings(String),
    /// The data does not suffice.
    #[error("{0}")]
    Data(String),
}

impl TrainError {
    /// The error for a label, or for all, of which nothing can be learned.
    pub(super) fn unseen(label: &str) -> Self {
        Self::Data(format!("no take of {label} shows enough of a body to learn from"))
    }
}

impl From<FactorError> for TrainError {
    fn from(error: FactorError) -> Self {
        Self::Data(format!("the takes cannot be fitted: {error}"))
    }
}
