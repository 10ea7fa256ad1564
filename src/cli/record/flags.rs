//! The flags that `record` and `replay` share. Neither has a camera's: they leave coordinates as they are.

use std::path::PathBuf;

use itertools::Itertools;

use crate::cli::usage;
use crate::daemon::{InputSettings, Settings};
use crate::formats::{Decoder, ReadOptions};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading frames")]
pub(in crate::cli) struct FormatFlags {
    /// The daemon's TOML file, for its input and layouts; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    options: ReadOptions,
}

impl FormatFlags {
    /// The configuration's input, unless it has several, and how to read that input's messages.
    pub(super) fn for_messages(&self) -> anyhow::Result<(Option<InputSettings>, ReadOptions)> {
        let mut file =
            self.config.as_deref().map(Settings::load).transpose().map_err(usage)?.unwrap_or_default();
        file.choose_reading(&self.options);
        let input = file.inputs.iter().exactly_one().ok().cloned();
        let options = self.options.clone().or(file.reading(&input.clone().unwrap_or_default()).0);
        Decoder::new(&options).map_err(usage)?;
        Ok((input, options))
    }

    /// How to read a recording. The configured unit of time is the publisher's, so it does not apply.
    pub(in crate::cli) fn for_recordings(&self) -> anyhow::Result<ReadOptions> {
        Ok(ReadOptions { time_unit: self.options.time_unit, ..self.for_messages()?.1 })
    }
}

pub(in crate::cli) fn parse_positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&number| number > 0.0).ok_or("give a number above 0")
}
