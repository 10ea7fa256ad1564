//! One stream's frames, sorted into people.

use serde::{Deserialize, Serialize};

/// How a camera is set up, where that differs from upright and unmirrored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Camera {}
