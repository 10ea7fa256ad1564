//! Why takes cannot be had or saved, or a model not made.

use std::path::PathBuf;

use crate::formats::{ModelError, OptionsError, ReadError, WriteError};
use crate::training::TrainError;
use crate::transport::{self, EndpointError};

/// Why takes cannot be had or saved, or a model not made.
#[derive(Debug, thiserror::Error)]
pub enum TeachError {
    /// The source is no well-written endpoint.
    #[error(transparent)]
    Endpoint(#[from] EndpointError),
    /// The options for reading do not go together.
    #[error(transparent)]
    Options(#[from] OptionsError),
    /// The socket cannot be opened.
    #[error(transparent)]
    Socket(#[from] transport::Error),
    /// The source has ended, or is silent.
    #[error("{0}")]
    NoFrames(String),
    /// It was asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// A recording or the data set cannot be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// A file cannot be written, or is of another kind.
    #[error(transparent)]
    Write(#[from] WriteError),
    /// The file of the data set's [`Setup`](super::Setup) is faulty.
    #[error("cannot use {}: {why}", path.display())]
    Setup {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        why: String,
    },
    /// The data set's takes were made with another camera.
    #[error("the takes in {} were made with {remembered}, and these would be with {given}", dataset.display())]
    OtherCamera {
        /// The folder.
        dataset: PathBuf,
        /// Its camera, in words.
        remembered: String,
        /// The new one, in words.
        given: String,
    },
    /// The file to be written is one of the data set's own.
    #[error("{} is part of the data set, and will not be replaced", .0.display())]
    PartOfDataset(PathBuf),
    /// The model that would be replaced cannot be read.
    #[error("the model that would be replaced cannot be read: {0}")]
    OldModel(ModelError),
    /// The model knows labels of which the data set has no takes.
    #[error("{} would forget {}, of which {} has no takes", model.display(), labels.join(", "), dataset.display())]
    WouldForget {
        /// The model's file.
        model: PathBuf,
        /// The data set's folder.
        dataset: PathBuf,
        /// The labels.
        labels: Vec<String>,
    },
    /// No model can be made.
    #[error(transparent)]
    Train(#[from] TrainError),
}
