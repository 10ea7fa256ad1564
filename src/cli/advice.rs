//! What to type instead, when teaching or training fails.

use anyhow::anyhow;

use super::usage;
use crate::formats::WriteError;
use crate::teaching::TeachError;
use crate::training::TrainError;

/// The error with the flags that would mend it, and as a wrong call if it is one.
pub(super) fn advise(error: TeachError) -> anyhow::Error {
    match error {
        TeachError::WouldForget { .. } => {
            anyhow!("{error}: name its own data set with --dataset, or another --model")
        }
        TeachError::OtherCamera { .. } => usage(format!(
            "{error}: teach into another --dataset or, if the earlier takes were made this way too, give these flags to `gramline train` first"
        )),
        TeachError::PartOfDataset(_)
        | TeachError::Endpoint(_)
        | TeachError::Options(_)
        | TeachError::Write(WriteError::OtherKind { .. })
        | TeachError::Train(TrainError::Settings(_)) => usage(error),
        _ => error.into(),
    }
}
