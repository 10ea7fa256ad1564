//! What the user says about input that does not describe itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use crate::skeleton::{Layout, LayoutError, LayoutSpec, Layouts, TimeUnit};

/// Settings for reading messages and recordings, from flags or from a configuration.
#[derive(Clone, Debug, Default, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(about = None, long_about = None)]
pub struct ReadOptions {
    /// The layout of frames that name none, such as coco-18 or kinect-v2
    #[arg(long, value_name = "NAME")]
    pub layout: Option<String>,
    /// Frames a second, for a recording that has no times
    #[arg(long, value_name = "HZ", value_parser = parse_fps)]
    pub fps: Option<f64>,
    /// Take messages as little-endian float32, with these numbers for each joint of --layout
    #[arg(long, value_name = "NUMBERS")]
    pub raw: Option<RawFormat>,
    /// The unit of the frames' times, if it is not seconds: ms, us or ns
    #[arg(long, value_name = "UNIT", value_parser = parse_unit)]
    pub time_unit: Option<TimeUnit>,
    /// The user's own layouts, by name.
    #[arg(skip)]
    pub layouts: BTreeMap<String, LayoutSpec>,
}

impl ReadOptions {
    /// These flags, and a configuration file's layouts and its value for each flag not given.
    #[must_use]
    pub fn or(self, file: Self) -> Self {
        Self {
            layout: self.layout.or(file.layout),
            fps: self.fps.or(file.fps),
            raw: self.raw.or(file.raw),
            time_unit: self.time_unit.or(file.time_unit),
            layouts: file.layouts,
        }
    }

    /// Checks the settings, and returns every layout and the one that they name.
    pub(super) fn check(&self) -> Result<(Layouts, Option<Arc<Layout>>), OptionsError> {
        let refuse = |error: LayoutError| OptionsError(error.to_string());
        self.fps.map(check_fps).transpose()?;
        if self.raw.is_some() && self.layout.is_none() {
            return Err(OptionsError("--raw needs --layout".into()));
        }
        let layouts = Layouts::with(&self.layouts).map_err(refuse)?;
        let named =
            self.layout.as_deref().map(|name| layouts.require(name).cloned()).transpose().map_err(refuse)?;
        Ok((layouts, named))
    }
}

fn check_fps(fps: f64) -> Result<f64, OptionsError> {
    if (0.001..=10_000.0).contains(&fps) {
        Ok(fps)
    } else {
        Err(OptionsError(format!("--fps is {fps}, and must be from 0.001 to 10000")))
    }
}

fn parse_unit(text: &str) -> Result<TimeUnit, serde::de::value::Error> {
    TimeUnit::deserialize(text.into_deserializer())
}

fn parse_fps(text: &str) -> Result<f64, OptionsError> {
    check_fps(text.parse().map_err(|_| OptionsError("it is not a number".into()))?)
}

/// Settings that are out of range or do not go together.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OptionsError(String);

/// The numbers of one joint in a raw float32 message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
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
