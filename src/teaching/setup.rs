//! What a data set remembers: its camera, and how it was last trained.

use std::path::Path;
use std::{fmt, fs, io};

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::TeachError;
use crate::formats::{lock_folder, write_atomically};
use crate::recognizer::Model;
use crate::skeleton::Camera;
use crate::training::Settings;

/// The file, beside `labels.csv`.
const FILE: &str = "dataset.toml";
const HEADING: &str = "# The camera of these takes, and how they were last trained. Flags override it.\n\n";

/// The contents of a data set's `dataset.toml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    /// The camera that made the takes.
    pub camera: Camera,
    /// What the user chose for training.
    pub training: Settings,
}

impl Setup {
    /// What the data set in `folder` remembers. One gets a memory with its first recorded take.
    pub fn remembered(folder: &Path) -> Result<Option<Self>, TeachError> {
        let path = folder.join(FILE);
        let faulty = |why: String| TeachError::Setup { path: path.clone(), why };
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(|error| faulty(error.to_string()))?,
        };
        let setup: Self = toml::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|error| faulty(error.to_string().trim_end().into()))?;
        setup.camera.check().map_err(faulty)?;
        Ok(Some(setup))
    }

    /// What a new lesson goes on with: what the data set remembers, or else the model that it replaces.
    pub fn inherited(folder: &Path, model: Option<&Model>) -> Result<Self, TeachError> {
        let of_model =
            || Self { camera: model.and_then(Model::camera).cloned().unwrap_or_default(), ..Self::default() };
        let mut setup = Self::remembered(folder)?.unwrap_or_else(of_model);
        let Self { training, .. } = &mut setup;
        if let Some(model) =
            model.filter(|it| *training == Settings::default() || it.method() != training.method)
        {
            *training = model.settings().clone();
        }
        Ok(setup)
    }

    /// Makes it what the data set remembers.
    pub(crate) fn save(&self, folder: &Path) -> Result<(), TeachError> {
        if Self::remembered(folder)?.as_ref() == Some(self) {
            return Ok(());
        }
        let tables = [("camera", choices(&self.camera)), ("training", choices(&self.training))];
        let text = Table::from_iter(tables.map(|(name, table)| (name.to_owned(), table.into())));
        Ok(write_atomically(&folder.join(FILE), format!("{HEADING}{text}").as_bytes())?)
    }
}

/// Whatever is not the default, as `mirror = true, rate = 30.0`.
impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = choices(&self.camera).into_iter().chain(choices(&self.training));
        write!(f, "{}", all.map(|(key, value)| format!("{key} = {value}")).format(", "))
    }
}

/// Refuses a camera whose picture is not that of the data set's takes.
pub fn check_camera(folder: &Path, camera: &Camera) -> Result<(), TeachError> {
    Setup::remembered(folder)?.map_or(Ok(()), |setup| compare_cameras(folder, &setup.camera, camera))
}

/// The same, but where the data set remembers nothing, the camera is known from the model trained on it.
pub fn check_lesson_camera(folder: &Path, model: Option<&Model>, camera: &Camera) -> Result<(), TeachError> {
    match model.and_then(Model::camera) {
        Some(known) if Setup::remembered(folder)?.is_none() => compare_cameras(folder, known, camera),
        _ => check_camera(folder, camera),
    }
}

fn compare_cameras(folder: &Path, known: &Camera, new: &Camera) -> Result<(), TeachError> {
    known.difference(new).map_or(Ok(()), |(remembered, given)| {
        Err(TeachError::OtherCamera { dataset: folder.to_owned(), remembered, given })
    })
}

/// Checks the camera of a new take, and remembers it if it is the first.
pub(super) fn adopt_camera(folder: &Path, camera: &Camera) -> Result<(), TeachError> {
    let _lock = lock_folder(folder);
    match Setup::remembered(folder)? {
        Some(_) => check_camera(folder, camera),
        None => Setup { camera: camera.clone(), ..Setup::default() }.save(folder),
    }
}

/// `base`, with each field of `chosen` that is not the default.
pub fn overlay<T: Default + Serialize + DeserializeOwned>(base: &T, chosen: &T) -> T {
    let mut fields = fields(base);
    fields.extend(choices(chosen));
    fields.try_into().expect("the fields are the type's own")
}

/// The fields that are not the default.
fn choices<T: Default + Serialize>(value: &T) -> Table {
    let (mut chosen, usual) = (fields(value), fields(&T::default()));
    chosen.retain(|key, value| usual.get(key) != Some(value));
    // An f32 that was widened would show as 1.777999997138977.
    for (_, value) in chosen.iter_mut() {
        if let Value::Float(number) = value
            && f64::from(*number as f32) == *number
        {
            *number = (*number as f32).to_string().parse().unwrap_or(*number);
        }
    }
    chosen
}

fn fields(value: &impl Serialize) -> Table {
    Table::try_from(value).expect("settings are plain data")
}
