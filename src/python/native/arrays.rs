//! From NumPy's arrays to frames.

use gramline::formats::{ArrayReader, ReadOptions};
use gramline::skeleton::{Camera, Frame};
use numpy::{PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::error::{invalid, parse};

/// A contiguous array whose last two axes are the joints and their numbers.
pub type Joints<'py> = PyReadonlyArray3<'py, f32>;

pub fn shape(array: &Joints<'_>) -> [usize; 3] {
    std::array::from_fn(|axis| array.shape()[axis])
}

pub fn camera(json: &str) -> PyResult<Camera> {
    let camera: Camera = parse(json)?;
    camera.check().map_err(invalid)?;
    Ok(camera)
}

/// The frames of each clip, which is an array of frames × joints × numbers.
pub fn clips(arrays: &[Joints<'_>], options: &str) -> PyResult<Vec<Vec<Frame>>> {
    let options: ReadOptions = parse(options)?;
    let reader = ArrayReader::new(&options).map_err(invalid)?;
    let fps = options.fps.ok_or_else(|| invalid("clips have no times: give `fps`"))?;
    let clip = |(index, array): (usize, &Joints<'_>)| {
        let ([frames, joints, width], numbers) = (shape(array), array.as_slice()?);
        let frame = |at: usize| {
            let numbers = &numbers[at * joints * width..][..joints * width];
            reader.frame(at as f64 / fps, [1, joints, width], numbers, &[])
        };
        (0..frames)
            .map(frame)
            .collect::<Result<_, _>>()
            .map_err(|cause| invalid(format!("clip {index}: {cause}")))
    };
    arrays.iter().enumerate().map(clip).collect()
}
