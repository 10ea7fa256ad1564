//! The flags that say how to understand frames.

use std::path::PathBuf;

use itertools::Itertools;

use super::camera::CameraFlags;
use crate::daemon::{InputSettings, Settings};
use crate::formats::{Decoder, ReadOptions};
use crate::training::Reading;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading frames")]
pub(super) struct ReadingFlags {
    /// The daemon's TOML file, for its layouts and camera; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    options: ReadOptions,
    #[command(flatten)]
    camera: CameraFlags,
}

impl ReadingFlags {
    /// The file that `--config` names, or the defaults. It has at least one input.
    pub(super) fn configuration(&self) -> anyhow::Result<Settings> {
        let file = self.config.as_deref().map(Settings::load).transpose().map_err(super::usage)?;
        let mut configuration = file.unwrap_or_default();
        configuration.choose_reading(&self.options);
        Ok(configuration)
    }

    /// How to read one of a configuration's inputs.
    pub(super) fn for_input(
        &self,
        configuration: &Settings,
        input: &InputSettings,
    ) -> anyhow::Result<Reading> {
        let (options, camera) = configuration.reading(input);
        let options = self.options.clone().or(options);
        Decoder::new(&options).map_err(super::usage)?;
        Ok(Reading { options, camera: self.camera.over(camera)? })
    }

    /// How to read recordings: as the configuration's only input, or else by its general settings.
    pub(super) fn for_recordings(&self) -> anyhow::Result<Reading> {
        let configuration = self.configuration()?;
        let input = configuration.inputs.iter().exactly_one().cloned().unwrap_or_default();
        let mut reading = self.for_input(&configuration, &input)?;
        // The configured unit is the publisher's. What `record` and `teach` save of it is in seconds.
        reading.options.time_unit = self.options.time_unit;
        Ok(reading)
    }
}
