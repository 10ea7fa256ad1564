//! UTKinect-Action3D: twenty continuous recordings, and one file of spans in frame numbers.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::{Import, built_in, file_name, frame, number_rows, numbered, table_name};
use crate::formats::cells::heading;
use crate::formats::error::{Fault, quoted};
use crate::formats::{NewRow, ReadError};
use crate::skeleton::{Dims, Frame};

/// The frame numbers rise by two from one frame of the 30 Hz sensor to the next.
const NUMBERS_A_SECOND: f64 = 60.0;

/// Errata: published spans, and the corrected ones that Zhang et al. use.
const CORRECTIONS: [(&str, [f64; 2], [f64; 2]); 7] = [
    ("s01_e02", [154.0, 192.0], [154.0, 270.0]),
    ("s03_e01", [2556.0, 3622.0], [3556.0, 3622.0]),
    ("s07_e01", [3350.0, 3522.0], [3432.0, 3522.0]),
    ("s07_e02", [2496.0, 2618.0], [2530.0, 2618.0]),
    ("s09_e01", [3266.0, 3390.0], [3266.0, 3300.0]),
    ("s10_e01", [1394.0, 1846.0], [1394.0, 1676.0]),
    ("s10_e02", [1982.0, 2062.0], [1994.0, 2062.0]),
];

pub(super) fn read(folder: &Path, files: &[PathBuf]) -> Result<Import, ReadError> {
    let recordings = files.par_iter().filter_map(|path| {
        let stem = file_name(path).strip_prefix("joints_")?.strip_suffix(".txt")?;
        Some(recording(path).map(|frames| (table_name(stem), frames)))
    });
    let mut import = Import { recordings: recordings.collect::<Result<_, _>>()?, ..Import::default() };
    if import.recordings.is_empty() {
        return Ok(import);
    }
    let spans = files.iter().find(|path| file_name(path).eq_ignore_ascii_case("actionLabel.txt"));
    let spans = spans
        .ok_or_else(|| ReadError::new(folder, "it lacks actionLabel.txt, which is a download of its own"))?;
    let text = fs::read_to_string(spans).map_err(|error| ReadError::new(spans, error))?;
    let mut stem = "";
    for (number, line) in (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()) {
        match line.split_once(':') {
            None => stem = line,
            Some((label, span)) => add_span(&mut import, stem, &heading(label), span)
                .map_err(|cause| Fault::fatal(cause).at(number).in_file(spans))?,
        }
    }
    Ok(import)
}

/// Each line is a frame number and twenty joints. Of lines with one number, the first counts.
fn recording(path: &Path) -> Result<Vec<Frame>, ReadError> {
    let layout = built_in("kinect-v1");
    let rows = number_rows::<61>(path)?.into_iter().dedup_by(|a, b| a[0] == b[0]);
    Ok(rows
        .map(|row| {
            frame(row[0] / NUMBERS_A_SECOND, &layout, Dims::Three, row[1..].as_chunks().0.iter().copied())
        })
        .collect())
}

fn add_span(import: &mut Import, stem: &str, label: &str, span: &str) -> Result<(), String> {
    let recording = table_name(stem);
    let subject =
        numbered(stem, 's').filter(|_| import.recordings.iter().any(|(name, _)| *name == recording));
    let subject =
        subject.ok_or_else(|| format!("there is no file {}", quoted(format!("joints_{stem}.txt"))))?;
    let Some((Ok(start), Ok(end))) = span.split_whitespace().map(str::parse::<f64>).collect_tuple() else {
        return Err(format!("{} is not two frame numbers", quoted(span)));
    };
    if !(start + end).is_finite() {
        import.notes.push(format!("left out {label} in {stem}, which has no span"));
        return Ok(());
    }
    let correction = CORRECTIONS.iter().find(|&&(name, wrong, _)| name == stem && wrong == [start, end]);
    let [from, to] = correction.map_or([start, end], |&(.., right)| right);
    if correction.is_some() {
        import.notes.push(format!("corrected {label} in {stem} from frames {start}-{end} to {from}-{to}"));
    }
    let [start, end] = [from, to].map(|number| Some(number / NUMBERS_A_SECOND));
    import.rows.push(NewRow { recording, subject: subject.to_string(), label: label.into(), start, end });
    Ok(())
}
