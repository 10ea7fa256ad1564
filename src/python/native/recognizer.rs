//! One stream of arrays.

use std::ffi::CString;
use std::sync::{Arc, Mutex, PoisonError};

use gramline::formats::{ArrayReader, Stamp, encode_event};
use gramline::recognizer::{self, EndReason, Event, Pace, Refusal};
use gramline::skeleton::{Dims, Frame, PersonId};
use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;

use crate::arrays::{self, Joints};
use crate::error::{invalid, parse};
use crate::model::Model;

#[derive(FromPyObject)]
enum Id {
    #[pyo3(annotation = "int")]
    Number(u64),
    #[pyo3(annotation = "str")]
    Text(String),
}

#[pyclass(frozen, module = "gramline._native")]
pub struct Recognizer {
    reader: ArrayReader,
    pace: Pace,
    /// With the dimensions of the last frame that had somebody in it.
    state: Mutex<(recognizer::Recognizer, Dims)>,
}

/// Each event as the daemon's JSON.
fn encode(events: &[Event]) -> Vec<Vec<u8>> {
    let encode = |event| {
        let mut json = Vec::new();
        encode_event("", event, Stamp::default(), &mut json);
        json
    };
    events.iter().map(encode).collect()
}

#[pymethods]
impl Recognizer {
    #[new]
    fn new(model: &Model, options: &str, camera: &str, strictness: &str, scores: bool) -> PyResult<Self> {
        let model = Arc::new((*model.0).clone().with_strictness(&parse(strictness)?).map_err(invalid)?);
        let dims = model.rig().dims;
        Ok(Self {
            reader: ArrayReader::new(&parse(options)?).map_err(invalid)?,
            pace: if scores { Pace::Report } else { Pace::Decide },
            state: Mutex::new((recognizer::Recognizer::new(model, arrays::camera(camera)?), dims)),
        })
    }

    fn push(&self, py: Python<'_>, people: Joints<'_>, t: f64, ids: Vec<Id>) -> PyResult<Vec<Vec<u8>>> {
        if !t.is_finite() {
            return Err(invalid(format!("`t` is {t}, and must be a number of seconds")));
        }
        let id = |id| match id {
            Id::Number(number) => PersonId::Number(number),
            Id::Text(text) => PersonId::Text(text.into()),
        };
        let (ids, numbers): (Vec<_>, _) = (ids.into_iter().map(id).collect(), people.as_slice()?);
        let frame = self.reader.frame(t, arrays::shape(&people), numbers, &ids).map_err(invalid)?;
        let mut events = Vec::new();
        let taken = py.detach(|| {
            let (recognizer, dims) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
            if !frame.people.is_empty() {
                *dims = frame.dims;
            }
            recognizer.push(&Frame { dims: *dims, ..frame }, self.pace, &mut events)
        });
        match taken {
            // An exception would lose the ends that the frame has caused.
            Err(Refusal::Layout(cause)) if events.is_empty() => return Err(invalid(cause)),
            Err(cause) => {
                let message = CString::new(format!("a frame was not used: {cause}"))?;
                PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), &message, 2)?;
            }
            Ok(()) => {}
        }
        Ok(encode(&events))
    }

    fn close(&self, py: Python<'_>) -> Vec<Vec<u8>> {
        let mut events = Vec::new();
        py.detach(|| {
            self.state.lock().unwrap_or_else(PoisonError::into_inner).0.close(EndReason::Stopped, &mut events)
        });
        encode(&events)
    }
}
