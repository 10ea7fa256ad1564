//! The model in use: taking up a changed file.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use itertools::Itertools;

use super::Error;
use super::config::Input;
use super::levels::Levels;
use super::status::Status;
use super::trouble::{Cause, Trouble};
use crate::builtin::{is_builtin, open_model};
use crate::recognizer::Model;
use crate::skeleton::Camera;

/// How often the file is looked at. Polling also works on network disks and through replaced links.
const POLL: Duration = Duration::from_millis(200);

/// What changes when a file is written or replaced. `None` if it is not there.
type Version = Option<(u64, Option<SystemTime>, Option<SystemTime>)>;

fn version(path: &Path) -> Version {
    path.metadata().ok().map(|file| (file.len(), file.modified().ok(), file.created().ok()))
}

pub(super) struct ModelFile {
    path: PathBuf,
    levels: Levels,
    /// Each input's name and camera.
    cameras: Vec<(Arc<str>, Camera)>,
    /// The version that was last read, whether or not it was any good.
    read: Version,
}

impl ModelFile {
    pub(super) fn new(path: PathBuf, levels: Levels, inputs: &[Input]) -> Self {
        let cameras = inputs.iter().map(|input| (input.name.clone(), input.camera.clone())).collect();
        Self { path, levels, cameras, read: None }
    }

    pub(super) fn load(&mut self) -> Result<Arc<Model>, Error> {
        self.read = version(&self.path);
        let model = self.levels.apply(open_model(&self.path)?)?;
        self.compare_cameras(&model);
        Ok(model)
    }

    /// Warns of inputs whose camera is not the model's. Only the user knows whether it is the same device.
    fn compare_cameras(&self, model: &Model) {
        let Some(own) = model.camera() else { return };
        let differing =
            self.cameras.iter().filter_map(|(name, camera)| Some((name, own.difference(camera)?)));
        for (name, (trained, given)) in differing.unique_by(|(_, difference)| difference.clone()) {
            log::warn!(
                "{} was trained with {trained}, but {name} is read with {given}: if the camera is the same, labels will be wrong or missed",
                self.path.display()
            );
        }
    }

    /// The trouble of a file that has yet to be written, in a folder that is there.
    pub(super) fn awaited(&self) -> Option<Trouble> {
        let folder = self.path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let to_come =
            matches!(self.path.try_exists(), Ok(false)) && folder.is_dir() && !is_builtin(&self.path);
        to_come.then(|| {
            let path = self.path.display();
            Cause::NoModel
                .because(format!("{path} does not exist. It is taken up once `teach` or `train` writes it."))
        })
    }

    /// Until `halt` disconnects, gives `status` each new version that is sound.
    pub(super) fn watch(mut self, status: &Status, halt: &Receiver<()>) {
        let mut seen = self.read;
        while halt.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            let before = std::mem::replace(&mut seen, version(&self.path));
            // A file that is still being copied differs from one look to the next.
            if seen == self.read || seen != before {
                continue;
            }
            match self.load() {
                Ok(model) => {
                    log::info!(
                        "took up the changed {}, with {} labels",
                        self.path.display(),
                        model.labels().len()
                    );
                    status.set_model(model);
                    status.counters.models_loaded.add(1);
                }
                Err(error) => {
                    let trouble = match status.model_status().awaited() {
                        Some(_) => Cause::NoModel.because(error.to_string()),
                        None => Cause::ModelRefused.because(format!("keeping the old model: {error}")),
                    };
                    log::warn!("{trouble}");
                    status.set_model_trouble(trouble);
                    status.counters.models_refused.add(1);
                }
            }
        }
    }
}
