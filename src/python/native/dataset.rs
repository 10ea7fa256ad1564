//! Data sets as arrays.

use std::path::PathBuf;

use gramline::formats::{Dataset, Row};
use gramline::skeleton::{Cue, Frame, LayoutSpec, People};
use gramline::teaching::{Take, add_take, parse_label};
use pyo3::prelude::*;

use crate::arrays::{self, Joints};
use crate::error::{forward_log, inaccessible, invalid, parse};

/// One row's performer. Each joint is x, y, z and confidence, with NaN for what is not known.
#[derive(IntoPyObject)]
pub struct Clip {
    line: u64,
    label: Option<String>,
    subject: Option<String>,
    layout: String,
    /// The layout's joints and axes, as JSON.
    spec: String,
    dims: usize,
    times: Vec<f64>,
    /// Native float32, which Python gets as bytes.
    numbers: Vec<u8>,
}

fn clip(row: &Row, first: &Frame, frames: &[Frame]) -> PyResult<Clip> {
    let (layout, dims) = (&first.layout, first.dims);
    let mut numbers = Vec::new();
    for frame in frames {
        if !frame.people.is_empty() && (&frame.layout, frame.dims) != (layout, dims) {
            return Err(invalid(format!("line {}: the recording has several layouts", row.line)));
        }
        for index in 0..layout.joints().len() {
            let own =
                frame.people.first().and_then(|body| body.joints[index]).map_or([f32::NAN; 4], |joint| {
                    let at = joint.position;
                    [at.x, at.y, at.z, joint.confidence.unwrap_or(f32::NAN)]
                });
            numbers.extend(own.iter().flat_map(|number| number.to_ne_bytes()));
        }
    }
    let spec = LayoutSpec { joints: layout.joints().into(), axes: layout.axes() };
    Ok(Clip {
        line: row.line,
        label: row.label.clone(),
        subject: row.subject.clone(),
        layout: layout.name().into(),
        spec: serde_json::to_string(&spec).map_err(invalid)?,
        dims: dims.count(),
        times: frames.iter().map(|frame| frame.t).collect(),
        numbers,
    })
}

/// The clips of one recording's rows.
fn clips(rows: &[&Row], frames: &[Frame]) -> PyResult<Vec<Clip>> {
    let Some(first) = frames.iter().find(|frame| !frame.people.is_empty()).or(frames.first()) else {
        return Ok(Vec::new());
    };
    let people = People::find(frames, &first.layout.rig(first.dims), &Default::default()).map_err(invalid)?;
    let cues: Vec<_> = rows.iter().map(|row| Cue::new(row.start, row.end, row.person.as_deref())).collect();
    let of_row = |((row, cue), person): ((&&Row, &Cue<'_>), Result<_, _>)| {
        let person = person.map_err(|cause| invalid(format!("line {}: {cause}", row.line)))?;
        let mut own: Vec<_> = frames.iter().filter(|frame| cue.span.contains(&frame.t)).cloned().collect();
        people.isolate(&person, &mut own);
        clip(row, first, &own)
    };
    rows.iter().zip(&cues).zip(people.performers(&cues)).map(of_row).collect()
}

/// A clip for each row, in no particular order.
#[pyfunction]
pub fn load_dataset(py: Python<'_>, path: PathBuf, options: &str) -> PyResult<Vec<Clip>> {
    let options = parse(options)?;
    forward_log();
    py.detach(|| {
        let dataset = Dataset::open(&path).map_err(invalid)?;
        let mut rows_of = vec![Vec::new(); dataset.recordings.len()];
        dataset.rows.iter().for_each(|row| rows_of[row.recording].push(row));
        let loaded = dataset.load(&options, |recording, frames| clips(&rows_of[recording], &frames));
        Ok(loaded
            .map_err(invalid)?
            .into_iter()
            .collect::<PyResult<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect())
    })
}

/// Adds clips to a data set, as `teach` adds takes. Nothing is written unless all of them are sound.
#[pyfunction]
pub fn save_clips(
    py: Python<'_>,
    folder: PathBuf,
    clips: Vec<Joints<'_>>,
    rows: Vec<(String, Option<String>)>,
    options: &str,
    camera: &str,
) -> PyResult<()> {
    let (clips, camera) = (arrays::clips(&clips, options)?, arrays::camera(camera)?);
    let labels =
        rows.iter().map(|(label, _)| parse_label(label).map_err(invalid)).collect::<PyResult<Vec<_>>>()?;
    let add = |((frames, label), (_, subject)): ((_, String), (_, Option<String>))| {
        add_take(&folder, &Take { frames, span: None }, &label, &subject.unwrap_or_default(), &camera)
            .map(drop)
    };
    py.detach(|| clips.into_iter().zip(labels).zip(rows).try_for_each(add)).map_err(inaccessible)
}
