//! What the user says about input that does not describe itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::skeleton::{Layout, LayoutError, LayoutSpec, Layouts, TimeUnit};

/// How the caller's users write an option, for the errors that tell them to give one.
#[derive(Clone, Copy, Debug)]
pub struct Spelling(pub fn(&str) -> String);

impl Spelling {
    /// The option that is this field of [`ReadOptions`].
    pub fn of(self, field: &str) -> String {
        self.0(field)
    }
}

impl Default for Spelling {
    fn default() -> Self {
        Self(|field| format!("`{field}`"))
    }
}

/// Settings for reading messages and recordings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The layout of frames that name none, such as `coco-18`.
    pub layout: Option<String>,
    /// Frames a second, for a recording that has no times.
    pub fps: Option<f64>,
    /// The numbers of each joint of the layout, in an array or a message of little-endian float32.
    pub raw: Option<RawFormat>,
    /// The unit of the frames' times, if it is not seconds.
    pub time_unit: Option<TimeUnit>,
    /// The user's own layouts, by name.
    pub layouts: BTreeMap<String, LayoutSpec>,
    /// How errors name these options.
    #[serde(skip)]
    pub spelling: Spelling,
}

impl ReadOptions {
    /// These options, and a configuration file's layouts and its value for each option not given.
    #[must_use]
    pub fn or(self, file: Self) -> Self {
        Self {
            layout: self.layout.or(file.layout),
            fps: self.fps.or(file.fps),
            raw: self.raw.or(file.raw),
            time_unit: self.time_unit.or(file.time_unit),
            layouts: file.layouts,
            spelling: self.spelling,
        }
    }

    /// Checks the settings, and returns every layout and the one that they name.
    pub(super) fn check(&self) -> Result<(Layouts, Option<Arc<Layout>>), OptionsError> {
        let refuse = |error: LayoutError| OptionsError(error.to_string());
        let name = |field| self.spelling.of(field);
        if let Some(fps) = self.fps.filter(|fps| !(0.001..=10_000.0).contains(fps)) {
            return Err(OptionsError(format!("{} is {fps}, and must be from 0.001 to 10000", name("fps"))));
        }
        if self.raw.is_some() && self.layout.is_none() {
            return Err(OptionsError(format!("{} needs {}", name("raw"), name("layout"))));
        }
        let layouts = Layouts::with(&self.layouts).map_err(refuse)?;
        let named =
            self.layout.as_deref().map(|name| layouts.require(name).cloned()).transpose().map_err(refuse)?;
        Ok((layouts, named))
    }
}

/// Settings that are out of range or do not go together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OptionsError(pub(super) String);

/// The numbers of one joint in a raw float32 message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RawFormat {
    /// x, y
    Xy,
    /// x, y, confidence
    Xyc,
    /// x, y, z
    Xyz,
    /// x, y, z, confidence
    Xyzc,
}
