//! The flags that say how to understand frames.

use std::path::PathBuf;

use itertools::Itertools;

use super::camera::CameraFlags;
use super::options::OptionFlags;
use super::{settings_or_defaults, usage};
use crate::daemon::{InputSettings, Settings};
use crate::formats::{Decoder, ReadOptions};
use crate::skeleton::Camera;
use crate::teaching::overlay;
use crate::training::Reading;

// For the commands that leave coordinates as they are, and so have no camera.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading frames")]
pub(super) struct FormatFlags {
    /// The daemon's TOML file, for how its input is read; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    flags: OptionFlags,
}

impl FormatFlags {
    /// The file that `--config` names, or the defaults. It has at least one input.
    pub(super) fn configuration(&self) -> anyhow::Result<Settings> {
        let mut configuration = settings_or_defaults(self.config.as_deref())?;
        configuration.choose_reading(&self.flags.options());
        Ok(configuration)
    }

    /// The configuration's input, unless it has several, and how to read that input's messages.
    pub(super) fn for_messages(&self) -> anyhow::Result<(Option<InputSettings>, ReadOptions)> {
        let configuration = self.configuration()?;
        let input = only_input(&configuration);
        Ok((input.clone(), self.for_input(&configuration, &input.unwrap_or_default())?.options))
    }

    /// How to read recordings: as the configuration's only input, or else by its general settings.
    pub(super) fn for_recordings(&self) -> anyhow::Result<Reading> {
        let configuration = self.configuration()?;
        let mut reading = self.for_input(&configuration, &only_input(&configuration).unwrap_or_default())?;
        // The configured unit is the publisher's. What `record` and `teach` save of it is in seconds.
        reading.options.time_unit = self.flags.options().time_unit;
        Ok(reading)
    }

    fn for_input(&self, configuration: &Settings, input: &InputSettings) -> anyhow::Result<Reading> {
        let (options, camera) = configuration.reading(input);
        let options = self.flags.options().or(options);
        Decoder::new(&options).map_err(usage)?;
        Ok(Reading { options, camera })
    }
}

fn only_input(configuration: &Settings) -> Option<InputSettings> {
    configuration.inputs.iter().exactly_one().ok().cloned()
}

#[derive(clap::Args)]
pub(super) struct ReadingFlags {
    #[command(flatten)]
    pub(super) format: FormatFlags,
    #[command(flatten)]
    camera: CameraFlags,
}

impl ReadingFlags {
    /// How to read one of a configuration's inputs.
    pub(super) fn for_input(
        &self,
        configuration: &Settings,
        input: &InputSettings,
    ) -> anyhow::Result<Reading> {
        self.with_camera(self.format.for_input(configuration, input)?)
    }

    /// How to read recordings.
    pub(super) fn for_recordings(&self) -> anyhow::Result<Reading> {
        self.with_camera(self.format.for_recordings()?)
    }

    /// A data set's own camera, wherever the configuration and the flags say nothing.
    pub(super) fn remembering(&self, reading: Reading, remembered: &Camera) -> anyhow::Result<Reading> {
        self.with_camera(Reading { camera: overlay(remembered, &reading.camera), ..reading })
    }

    fn with_camera(&self, Reading { options, camera }: Reading) -> anyhow::Result<Reading> {
        Ok(Reading { options, camera: self.camera.over(camera)? })
    }
}
