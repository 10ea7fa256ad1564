//! Why a message gave no frame.

use crate::formats::error::excerpt;
use crate::formats::limits;

/// Why a message gave no frame.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// It has this many bytes, which is over the limit.
    #[error("the message has {0} bytes, and the limit is {limit}", limit = limits::MESSAGE_BYTES)]
    TooLarge(usize),
    /// It is a Python pickle.
    #[error("the message is a Python pickle, which is never loaded: send JSON or MessagePack")]
    Pickle,
    /// It is not a frame in any known form.
    #[error("{0}")]
    Malformed(String),
    /// Its layout is absent or unknown, or has another number of joints.
    #[error("{0}")]
    Layout(String),
}

impl DecodeError {
    /// One of four fixed words, for counters.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::TooLarge(_) => "too_large",
            Self::Pickle => "pickle",
            Self::Malformed(_) => "malformed",
            Self::Layout(_) => "layout",
        }
    }

    pub(super) fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(excerpt(&cause.to_string(), 200))
    }
}
