//! The model file.
//!
//! ```text
//! bytes 0..8    "GRAMLINE"
//!       8..12   the format's version   u32, little-endian
//!      12..20   the body's length      u64
//!      20..24   the body's CRC-32      u32
//!      24..     the body: the model as MessagePack, with the names of its fields
//! ```

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::error::excerpt;
use super::model_format_1::Stored;
use super::{WriteError, limits, write_atomically};
use crate::recognizer::Model;

/// The version of the format that this release writes. It reads every version up to this.
pub const MODEL_VERSION: u32 = 2;

pub(super) const MAGIC: &[u8; 8] = b"GRAMLINE";
const HEADER_BYTES: usize = 24;

/// Why some bytes are not a model.
#[derive(Debug, thiserror::Error)]
pub enum ModelFault {
    /// The file could not be read.
    #[error("it cannot be read: {0}")]
    Io(io::Error),
    /// It is some other kind of file.
    #[error("it is not a gramline model")]
    Foreign,
    /// It has this version of the format, which is too new.
    #[error(
        "it is a model in format {0}, from a newer gramline; this one reads formats up to {MODEL_VERSION}"
    )]
    Newer(u32),
    /// It was cut short or changed.
    #[error("the model is damaged: {0}")]
    Damaged(String),
}

/// Why a model file was refused.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct ModelError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub fault: ModelFault,
}

/// The contents of a model's file. The same model gives the same bytes.
pub fn model_to_bytes(model: &Model) -> Vec<u8> {
    let mut bytes = vec![0; HEADER_BYTES];
    rmp_serde::encode::write_named(&mut bytes, model).expect("a model is plain data");
    let (header, body) = bytes.split_at_mut(HEADER_BYTES);
    let (length, checksum) = (body.len() as u64, crc32fast::hash(body));
    header.copy_from_slice(
        &[&MAGIC[..], &MODEL_VERSION.to_le_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes()].concat(),
    );
    bytes
}

/// The model in the contents of a file, checked so that using it cannot fail.
pub fn model_from_bytes(bytes: &[u8]) -> Result<Model, ModelFault> {
    let damaged = |cause: &str| ModelFault::Damaged(excerpt(cause, 300));
    let cut_short = || damaged("it is cut short");
    let rest = match bytes.strip_prefix(MAGIC) {
        Some(rest) => rest,
        None if MAGIC.starts_with(bytes) => return Err(cut_short()),
        None => return Err(ModelFault::Foreign),
    };
    let (&version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let version = match u32::from_le_bytes(version) {
        0 => return Err(damaged("its format is 0")),
        version if version > MODEL_VERSION => return Err(ModelFault::Newer(version)),
        version => version,
    };
    let (&length, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let (&checksum, body) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let length = u64::from_le_bytes(length);
    if body.len() as u64 != length {
        return Err(damaged(&format!("its body has {} bytes, and should have {length}", body.len())));
    }
    if crc32fast::hash(body) != u32::from_le_bytes(checksum) {
        return Err(damaged("its checksum does not match"));
    }
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(body);
    deserializer.set_max_depth(limits::NESTING);
    let unreadable = |error: rmp_serde::decode::Error| damaged(&error.to_string());
    match version {
        1 => Stored::deserialize(&mut deserializer)
            .map_err(unreadable)?
            .migrate()
            .map_err(|cause| damaged(&cause)),
        _ => Model::deserialize(&mut deserializer).map_err(unreadable),
    }
}

/// Writes a model file. A reader finds the old model or the new one, never a part.
pub fn save_model(model: &Model, path: &Path) -> Result<(), WriteError> {
    write_atomically(path, &model_to_bytes(model))
}

/// Reads a model file.
pub fn load_model(path: &Path) -> Result<Model, ModelError> {
    let read = || {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
        // Another kind of file may be huge, or endless.
        if bytes == MAGIC {
            file.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    };
    read()
        .map_err(ModelFault::Io)
        .and_then(|bytes| model_from_bytes(&bytes))
        .map_err(|fault| ModelError { path: path.to_owned(), fault })
}
