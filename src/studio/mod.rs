//! `gramline studio`: a page on which to teach, label and check one data set.
//!
//! ```text
//! camera -> live --takes--> labels.csv <--edits-- history <- page
//!             ^                 |
//!             +---- model <- trainer -> suggest, check
//! ```
//!
//! The files are the only state. Every request reads `labels.csv` as it then is, so other tabs and
//! other programs may change it at any time. Takes, training and evaluation are those of `teach`,
//! `train` and `eval`, and the drawing, style and server are the live page's.

mod check;
mod contents;
mod history;
mod lesson;
mod live;
mod recordings;
mod routes;
mod suggest;
mod trainer;

use std::io;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crossbeam_channel::Receiver;

use crate::daemon::{InputSettings, lock, web};
use crate::formats::{EditError, ReadError, ReadOptions, WriteError};
use crate::teaching::{Setup, TeachError};
use crate::training::{Reading, TrainError};

pub use history::has_held;

/// What a studio works on.
pub struct Config {
    /// The data set's folder, which exists.
    pub dataset: PathBuf,
    /// The model that it keeps up to date.
    pub model: PathBuf,
    /// The camera, and the settings with which training begins.
    pub setup: Setup,
    /// How to read the data set's recordings.
    pub options: ReadOptions,
    /// Where live frames come from.
    pub input: InputSettings,
    /// How to read those.
    pub input_options: ReadOptions,
    /// The stream to follow, or else the first one heard.
    pub stream: Option<String>,
    /// Whether the page opens on the camera even if there are recordings.
    pub opens_live: bool,
}

impl Config {
    fn reading(&self) -> Reading {
        Reading { options: self.options.clone(), camera: self.setup.camera.clone() }
    }
}

/// Why a request was not carried out. The page shows it as it is.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Teach(#[from] TeachError),
    #[error(transparent)]
    Train(#[from] TrainError),
}

/// The parts of a running studio, which its threads share.
pub struct Studio {
    config: Arc<Config>,
    folder: Arc<contents::Folder>,
    recordings: recordings::Cache,
    trainer: Arc<trainer::Trainer>,
    live: Arc<Mutex<live::Live>>,
    checker: check::Checker,
}

impl Studio {
    /// Opens the input, and follows it and the data set until `stop` disconnects.
    pub fn start(config: Config, stop: &Receiver<()>) -> Result<Self, TeachError> {
        let config = Arc::new(config);
        let folder = Arc::new(contents::Folder::new(config.dataset.clone()));
        let trainer = Arc::new(trainer::Trainer::new(config.clone(), folder.clone()));
        let live = live::start(config.clone(), folder.clone(), trainer.clone(), stop.clone())?;
        let (follower, lessons, stop) = (trainer.clone(), live.clone(), stop.clone());
        std::thread::spawn(move || follower.follow(&stop, || lock(&lessons).is_teaching()));
        Ok(Self {
            config,
            folder,
            recordings: Default::default(),
            trainer,
            live,
            checker: Default::default(),
        })
    }

    /// Serves the page on the calling thread until `stop` disconnects.
    pub fn serve(self, listener: TcpListener, stop: Receiver<()>) -> io::Result<()> {
        let folder = self.folder.clone();
        web::run(listener, routes::of(self), Vec::new(), stop)?;
        folder.finish_writing();
        Ok(())
    }
}
