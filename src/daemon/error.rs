//! Why a daemon cannot start, or cannot go on.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use crate::formats::{ModelError, ReadError};
use crate::transport;

/// Why a daemon cannot start, or cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The model file cannot be used.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// A strictness or a threshold does not suit the model.
    #[error(transparent)]
    Level(#[from] crate::recognizer::LevelError),
    /// A socket cannot be opened, or has failed.
    #[error(transparent)]
    Socket(#[from] transport::Error),
    /// A recording cannot be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// A recording can be read, but hardly a frame of it can be used.
    #[error("cannot use {recording}: {why}")]
    Unusable {
        /// The source as it was typed.
        recording: String,
        /// Why the first frame was turned away.
        why: String,
    },
    /// Events cannot be written.
    #[error("cannot write events to {sink}: {cause}")]
    Write {
        /// The sink as it was typed.
        sink: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The page cannot be served.
    #[error("cannot serve the page on {address}: {cause}")]
    Http {
        /// The address asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// The system has no thread to give.
    #[error("cannot start a thread: {0}")]
    Spawn(io::Error),
    /// The thread of this name has panicked.
    #[error("the thread {0:?} died")]
    Died(String),
    /// The thread of this name did not finish when the daemon stopped.
    #[error("the thread {0:?} is stuck, and its last events may be missing")]
    Stuck(String),
}

/// Why settings cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// The file cannot be read, or has a wrong key or value.
    #[error("cannot use the configuration {}: {why}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong, and on which line.
        why: String,
    },
    /// A number is out of its range.
    #[error("{0}")]
    Range(String),
    /// A setting is faulty, or clashes with another.
    #[error("{setting}: {why}")]
    Setting {
        /// The setting, as the user knows it.
        setting: String,
        /// What is wrong with it.
        why: String,
    },
}
