//! MSR Action3D: a text file for each clip, with a line for each joint of each frame.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::{Import, built_in, file_name, frame, number_rows, numbered};
use crate::formats::ReadError;
use crate::skeleton::{Dims, Frame};

const RATE: f64 = 15.0;

/// The actions, from `a01` on.
#[rustfmt::skip]
const ACTIONS: [&str; 20] = [
    "high_arm_wave", "horizontal_arm_wave", "hammer", "hand_catch", "forward_punch", "high_throw", "draw_x",
    "draw_tick", "draw_circle", "hand_clap", "two_hand_wave", "side_boxing", "bend", "forward_kick", "side_kick",
    "jogging", "tennis_swing", "tennis_serve", "golf_swing", "pickup_and_throw",
];

/// The numbers of the actions in Li et al.'s subsets AS1, AS2 and AS3.
const ACTION_SETS: [[usize; 8]; 3] =
    [[2, 3, 5, 6, 10, 13, 18, 20], [1, 4, 7, 8, 9, 11, 12, 14], [6, 14, 15, 16, 17, 18, 19, 20]];

/// The joints, in the order of a file's lines.
#[rustfmt::skip]
const JOINTS: [&str; 20] = [
    "left_shoulder", "right_shoulder", "neck", "spine", "left_hip", "right_hip", "pelvis", "left_elbow",
    "right_elbow", "left_wrist", "right_wrist", "left_hand", "right_hand", "left_knee", "right_knee", "left_ankle",
    "right_ankle", "left_foot", "right_foot", "head",
];

/// The clips that the literature leaves out, because their skeletons are missing or broken.
#[rustfmt::skip]
const BROKEN: [&str; 10] = [
    "a02_s03_e02", "a04_s03_e01", "a07_s04_e01", "a13_s09_e01", "a13_s09_e02", "a13_s09_e03", "a14_s03_e01",
    "a20_s07_e01", "a20_s07_e03", "a20_s10_e03",
];

pub(super) fn read(files: &[PathBuf]) -> Result<Import, ReadError> {
    let named = files.iter().filter_map(|path| {
        let stem = file_name(path).strip_suffix("_skeleton3D.txt")?;
        let action = ACTIONS.get((numbered(stem, 'a')? as usize).checked_sub(1)?)?;
        Some((path, stem, numbered(stem, 's')?, *action))
    });
    let (broken, kept): (Vec<_>, Vec<_>) = named.partition(|(_, stem, ..)| BROKEN.contains(stem));
    let clips: Vec<_> = kept.par_iter().map(|(path, ..)| clip(path)).collect();

    let mut import = Import { protocols: protocols(), ..Import::default() };
    for ((_, stem, subject, action), frames) in kept.into_iter().zip(clips) {
        import.add_clip(stem, subject, action, frames?);
    }
    if !broken.is_empty() {
        let names = broken.iter().map(|(_, stem, ..)| stem).join(", ");
        import.notes.push(format!("left out the broken clips that the papers leave out: {names}"));
    }
    Ok(import)
}

/// A line is x, y, z and a confidence, which is dropped because it is often 0 for a good joint.
fn clip(path: &Path) -> Result<Vec<Frame>, ReadError> {
    let rows = number_rows::<4>(path)?;
    if rows.is_empty() || !rows.len().is_multiple_of(JOINTS.len()) {
        return Err(ReadError::new(path, format!("it has {} lines, not 20 for each frame", rows.len())));
    }
    let layout = built_in("kinect-v1");
    let lines: Vec<_> =
        layout.joints().iter().filter_map(|joint| JOINTS.iter().position(|name| name == joint)).collect();
    let frames = (0u32..).zip(rows.chunks(JOINTS.len())).map(|(number, rows)| {
        let points = lines.iter().map(|&line| [rows[line][0], rows[line][1], rows[line][2]]);
        frame(f64::from(number) / RATE, &layout, Dims::Three, points)
    });
    Ok(frames.collect())
}

/// The action sets, and files of splits: each line is the five subjects who train.
fn protocols() -> Vec<(&'static str, String)> {
    let splits = |keep: fn(&[u32]) -> bool| {
        (1..=10)
            .combinations(5)
            .filter(|subjects| keep(subjects))
            .map(|subjects| subjects.iter().join(",") + "\n")
            .collect()
    };
    let action_sets = ACTION_SETS.map(|set| set.map(|number| ACTIONS[number - 1]).join(",") + "\n");
    vec![
        ("action-sets.txt", action_sets.concat()),
        ("splits-odd.txt", splits(|subjects| subjects.iter().all(|subject| subject % 2 == 1))),
        ("splits-235.txt", splits(|subjects| [2, 3, 5].iter().all(|subject| subjects.contains(subject)))),
        ("splits-all.txt", splits(|_| true)),
    ]
}
