//! Converts the papers' data sets from the form in which their authors publish them.

mod mat;
mod msr_action3d;
mod uav_gesture;
mod utkinect;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::error::{Fault, quoted};
use super::file_kinds::name as file_name;
use super::joints::{Joints, joint};
use super::{NewRow, ReadError, WriteError, append_rows, write_atomically, write_table};
use crate::skeleton::{Body, Dims, Frame, Layout};

/// How many folders deep the published files are looked for.
const SEARCH_DEPTH: usize = 5;

/// A published data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Published {
    /// UTKinect-Action3D (Xia, Chen and Aggarwal 2012).
    Utkinect,
    /// MSR Action3D (Li, Zhang and Liu 2010).
    MsrAction3d,
    /// UAV-Gesture (Perera, Law and Chahl 2018).
    UavGesture,
}

/// A converted data set, ready to be written.
#[derive(Debug, Default)]
pub struct Import {
    /// Each recording's file name and frames.
    pub recordings: Vec<(String, Vec<Frame>)>,
    /// The rows of `labels.csv`.
    pub rows: Vec<NewRow>,
    /// The names and contents of the files that define the papers' protocols.
    pub protocols: Vec<(&'static str, String)>,
    /// What was left out or corrected.
    pub notes: Vec<String>,
}

impl Import {
    /// Reads the published files in or below a folder.
    pub fn read(kind: Published, folder: &Path) -> Result<Self, ReadError> {
        let mut files = Vec::new();
        collect_files(folder, SEARCH_DEPTH, &mut files)?;
        files.sort();
        let (import, example) = match kind {
            Published::Utkinect => (utkinect::read(folder, &files)?, "joints_s01_e01.txt"),
            Published::MsrAction3d => (msr_action3d::read(&files)?, "a01_s01_e01_skeleton3D.txt"),
            Published::UavGesture => (uav_gesture::read(&files)?, "S1_allClear_HD.mat"),
        };
        if import.rows.is_empty() {
            return Err(ReadError::new(folder, format!("it holds no clips in files such as {example}")));
        }
        if let Some(name) = import.recordings.iter().map(|(name, _)| name).duplicates().next() {
            return Err(ReadError::new(folder, format!("it holds two copies of the recording {name}")));
        }
        Ok(import)
    }

    /// Writes the data set into a folder that is new or empty. `labels.csv` comes last.
    pub fn write(&self, folder: &Path) -> Result<(), WriteError> {
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(WriteError::Exists(folder.to_owned()));
        }
        fs::create_dir_all(folder).map_err(|cause| WriteError::io(folder, cause))?;
        self.recordings.par_iter().try_for_each(|(name, frames)| write_table(&folder.join(name), frames))?;
        self.protocols
            .iter()
            .try_for_each(|(name, text)| write_atomically(&folder.join(name), text.as_bytes()))?;
        append_rows(folder, &self.rows)
    }

    /// Adds a recording that is one take from beginning to end.
    fn add_clip(&mut self, stem: &str, subject: u32, label: &str, frames: Vec<Frame>) {
        let recording = table_name(stem);
        self.rows.push(NewRow {
            recording: recording.clone(),
            subject: subject.to_string(),
            label: label.into(),
            start: None,
            end: None,
        });
        self.recordings.push((recording, frames));
    }
}

fn table_name(stem: &str) -> String {
    format!("{stem}.csv.gz")
}

fn collect_files(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<(), ReadError> {
    let fault = |error| ReadError::new(folder, error);
    if folder.is_file() {
        return Err(ReadError::new(folder, "it is not a folder: unpack the download first"));
    }
    for entry in folder.read_dir().map_err(fault)? {
        let path = entry.map_err(fault)?.path();
        if file_name(&path).starts_with('.') {
            continue;
        }
        if !path.is_dir() {
            files.push(path);
        } else if depth > 0 {
            collect_files(&path, depth - 1, files)?;
        }
    }
    Ok(())
}

/// The number in the part of a name that begins with `letter`, as the subject in `a01_s03_e02`.
fn numbered(name: &str, letter: char) -> Option<u32> {
    name.split('_').find_map(|part| part.strip_prefix(letter)?.parse().ok())
}

/// Reads a text file in which each line has `N` numbers.
fn number_rows<const N: usize>(path: &Path) -> Result<Vec<[f64; N]>, ReadError> {
    let text = fs::read_to_string(path).map_err(|error| ReadError::new(path, error))?;
    let row = |line: &str| {
        let (mut row, mut count) = ([0.0; N], 0);
        for word in line.split_ascii_whitespace() {
            let number = fast_float2::parse(word).map_err(|_| format!("{} is not a number", quoted(word)))?;
            row.iter_mut().skip(count).take(1).for_each(|value| *value = number);
            count += 1;
        }
        if count == N { Ok(row) } else { Err(format!("it has {count} numbers, not {N}")) }
    };
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines
        .map(|(number, line)| row(line).map_err(|cause| Fault::fatal(cause).at(number).in_file(path)))
        .collect()
}

/// A frame of one person. In all three sets, a joint that is all zeros was not seen.
fn frame(t: f64, layout: &Arc<Layout>, dims: Dims, points: impl Iterator<Item = [f64; 3]>) -> Frame {
    let seen = |[x, y, z]: [f64; 3]| {
        joint([x as f32, y as f32, z as f32, f32::NAN]).filter(|_| [x, y, z] != [0.0; 3])
    };
    let joints: Joints = points.map(seen).collect();
    let people =
        if joints.iter().any(Option::is_some) { vec![Body { id: None, joints }] } else { Vec::new() };
    Frame { t, layout: layout.clone(), dims, people }
}

fn built_in(name: &str) -> Arc<Layout> {
    Layout::named(name).expect("the layout is built in")
}
