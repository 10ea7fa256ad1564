//! UAV-Gesture: a MATLAB file for each clip, with OpenPose's COCO-18 joints in pixels.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Import, built_in, file_name, frame, mat, numbered};
use crate::formats::ReadError;
use crate::formats::cells::heading;
use crate::skeleton::{Dims, Frame};

const RATE: f64 = 25.0;

pub(super) fn read(files: &[PathBuf]) -> Result<Import, ReadError> {
    let clips: Vec<_> = files
        .par_iter()
        .filter_map(|path| {
            let stem = file_name(path).strip_suffix(".mat")?;
            Some((stem, numbered(stem, 'S')?, label(path, stem)?, clip(path)))
        })
        .collect();
    let mut import = Import::default();
    for (stem, subject, label, frames) in clips {
        import.add_clip(stem, subject, &label, frames?);
    }
    Ok(import)
}

/// The signal of `LABEL/CLIP/CLIP.mat`. Where the folders have been flattened, the one in `S1_allClear_HD`.
fn label(path: &Path, stem: &str) -> Option<String> {
    let mut folders = path.ancestors().skip(1).map(file_name);
    let by_folder =
        (folders.next() == Some(stem)).then(|| folders.next()).flatten().filter(|name| !name.is_empty());
    by_folder.or(stem.split('_').nth(1)).map(heading)
}

fn clip(path: &Path) -> Result<Vec<Frame>, ReadError> {
    let bytes = fs::read(path).map_err(|error| ReadError::new(path, error))?;
    let (size, values) = mat::array(&bytes, "pos_img").map_err(|cause| ReadError::new(path, cause))?;
    if !matches!(size[..], [2, 18] | [2, 18, (1..)]) {
        return Err(ReadError::new(path, format!("pos_img has the size {size:?}, not [2, 18, frames]")));
    }
    let layout = built_in("coco-18");
    let frames = (0u32..).zip(values.chunks(2 * 18)).map(|(number, values)| {
        frame(
            f64::from(number) / RATE,
            &layout,
            Dims::Two,
            values.as_chunks().0.iter().map(|&[x, y]| [x, y, 0.0]),
        )
    });
    Ok(frames.collect())
}
