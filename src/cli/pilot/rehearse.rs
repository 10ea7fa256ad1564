//! `gramline pilot --recording`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::bail;
use itertools::Itertools;

use crate::cli::camera::CameraFlags;
use crate::cli::options::OptionFlags;
use crate::cli::{model_or_built_in, usage};
use crate::formats::{Decoder, Recording};
use crate::pilot::{Rehearsal, Settings};
use crate::skeleton::Camera;

#[derive(clap::Args)]
#[command(next_help_heading = "Rehearsing")]
pub(super) struct RehearsalFlags {
    /// Play this recording through the recogniser and the rules, and print each order; no socket is opened
    #[arg(long, value_name = "FILE", conflicts_with_all = ["input", "drone", "http"])]
    pub(super) recording: Option<PathBuf>,
    /// The model to rehearse with [default: the built-in UAV signals]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The first person in view has control without asking, and has it again whenever it ends
    #[arg(long)]
    in_control: bool,
    #[command(flatten)]
    reading: OptionFlags,
    #[command(flatten)]
    camera: CameraFlags,
}

impl RehearsalFlags {
    /// In a flight it is the daemon that reads frames, and a `--mirror` that did nothing would swap left and right.
    pub(super) fn refuse_in_flight(&self) -> anyhow::Result<()> {
        if self.in_control {
            return Err(usage("--in-control needs --recording; in a flight, control must be taken"));
        }
        let reads = self.reading != OptionFlags::default();
        if reads || self.model.is_some() || self.camera.over(Camera::default())? != Camera::default() {
            return Err(usage(
                "flags for the model, the frames and the camera need --recording; in a flight, give them to `gramline run`",
            ));
        }
        Ok(())
    }

    /// Plays the stream that the settings name, or else the recording's first.
    pub(super) fn rehearse(&self, path: &Path, mut settings: Settings) -> anyhow::Result<()> {
        let mut wanted = settings.stream.replace(path.display().to_string());
        let config = super::check(settings)?;
        Decoder::new(&self.reading.options()).map_err(usage)?;
        let model = model_or_built_in(self.model.as_deref())?;
        let unknown = config.labels().filter(|&label| !model.labels().iter().any(|known| **known == *label));
        for label in unknown.unique() {
            log::warn!("the model has no label {label:?}");
        }
        let mut rehearsal =
            Rehearsal::new(config, model, self.camera.over(Camera::default())?, self.in_control);

        let (mut used, mut unused, mut first_fault) = (0u64, 0u64, None);
        let mut has_stream = false;
        for item in Recording::open(path, &self.reading.options())? {
            let outcome = match item {
                Ok(message) => {
                    let name = message.stream.as_deref();
                    if name.is_some_and(|name| name != wanted.get_or_insert_with(|| name.into())) {
                        continue;
                    }
                    has_stream = true;
                    let peopled = u64::from(!message.frame.people.is_empty());
                    rehearsal
                        .push(&message.frame)
                        .map(|()| used += peopled)
                        .map_err(|refusal| refusal.to_string())
                }
                Err(error) if error.is_fatal() => return Err(error.into()),
                Err(error) => Err(error.to_string()),
            };
            if let Err(fault) = outcome {
                unused += 1;
                first_fault.get_or_insert(fault);
            }
            print(&mut rehearsal)?;
        }
        rehearsal.close();
        print(&mut rehearsal)?;

        // A rehearsal of nothing must not pass for one in which nothing went wrong.
        match (first_fault, wanted) {
            (Some(fault), _) if unused > 10 * used => bail!("{}: {fault}", path.display()),
            (_, Some(name)) if !has_stream => {
                bail!("{} has no frames of the stream {name:?}", path.display())
            }
            (Some(fault), _) => {
                log::warn!("{}: {unused} frames not used; the first: {fault}", path.display())
            }
            (None, _) if used == 0 => log::warn!("{}: nobody is in view", path.display()),
            (None, _) => {}
        }
        Ok(())
    }
}

fn print(rehearsal: &mut Rehearsal) -> io::Result<()> {
    rehearsal.orders().iter().try_for_each(|line| writeln!(io::stdout(), "{}", serde_json::to_string(line)?))
}
