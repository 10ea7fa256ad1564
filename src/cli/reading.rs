//! The flags that say how to understand frames.

use std::path::PathBuf;

use super::camera::CameraFlags;
use crate::formats::ReadOptions;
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
    pub(super) fn resolve(&self) -> anyhow::Result<Reading> {
        Ok(Reading { options: self.options.clone(), camera: self.camera.over(Default::default())? })
    }
}
