//! What a table's header says about its columns.

use std::sync::Arc;

use itertools::Itertools;

use crate::formats::cells::{heading, split_unit};
use crate::formats::error::quoted;
use crate::formats::limits;
use crate::skeleton::{Dims, Layout, Layouts, TimeUnit};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Column {
    /// The number at this place in a row's values: the time, then x, y, z and confidence of each joint.
    Number(usize),
    /// All the coordinates of the joint whose x has this place, with spaces between them.
    Point(usize),
    /// Something else.
    Other,
}

/// What the first of a row's values is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Clock {
    /// A time, in the unit that its heading states, if it does.
    Time(Option<TimeUnit>),
    FrameNumber,
    Absent,
}

/// The meaning of a header.
pub(super) struct Columns {
    pub columns: Vec<Column>,
    pub clock: Clock,
    pub layout: Arc<Layout>,
    pub dims: Dims,
}

const PARTS: [&str; 4] = ["x", "y", "z", "confidence"];

/// The joint that a heading names, and the index in [`PARTS`] of what it gives of it.
fn joint_part(heading: &str) -> Option<(&str, usize)> {
    match heading.rsplit_once('_')? {
        (joint, "x") => Some((joint, 0)),
        (joint, "y") => Some((joint, 1)),
        (joint, "z") => Some((joint, 2)),
        (joint, "confidence" | "conf" | "c" | "score" | "visibility" | "vis" | "v") => Some((joint, 3)),
        (rest, "m" | "cm" | "mm" | "px") => joint_part(rest),
        _ => None,
    }
}

/// Our name for a joint that its producer may call `HipCenter`, `ShoulderLeft` or `LWrist`.
fn joint_name(name: &str, layouts: &Layouts) -> String {
    let known = |name: &str| layouts.iter().any(|layout| layout.index(name).is_some());
    let turned = match name {
        _ if known(name) => None,
        "hip_center" | "spine_base" | "mid_hip" => Some("pelvis".into()),
        "spine_mid" => Some("spine".into()),
        "shoulder_center" => Some("neck".into()),
        _ => [("left", "l"), ("right", "r")].into_iter().find_map(|(side, initial)| {
            let part = name.strip_suffix(side).and_then(|part| part.strip_suffix('_'));
            let part = part.or_else(|| name.strip_prefix(side)).or_else(|| name.strip_prefix(initial))?;
            let part = part.trim_start_matches('_');
            [format!("{side}_{part}"), format!("{part}_{side}")].into_iter().find(|name| known(name))
        }),
    };
    // The user's own layout may spell its joints in any way.
    let own = || {
        let own = layouts.iter().filter(|layout| Layout::named(layout.name()).is_none());
        own.flat_map(|layout| layout.joints()).find(|joint| heading(joint) == name).cloned()
    };
    turned.or_else(own).unwrap_or_else(|| name.to_owned())
}

/// Whether the headings give some joint's x and y.
fn has_coordinates(headings: &[String]) -> bool {
    let has =
        |part| headings.iter().any(|heading| joint_part(heading).is_some_and(|(_, found)| found == part));
    has(0) && has(1)
}

/// The joints of a header that has one column for each, as the Kinect SDK's samples write.
fn whole_joints(headings: &[String], layouts: &Layouts) -> Vec<Option<String>> {
    let known = |name: &String| layouts.iter().any(|layout| layout.index(name).is_some());
    headings.iter().map(|heading| Some(joint_name(heading, layouts)).filter(known)).collect()
}

/// Whether these headings are a table's.
pub(super) fn is_header(headings: &[String], layouts: &Layouts) -> bool {
    has_coordinates(headings)
        || (headings.len() <= limits::JOINTS && whole_joints(headings, layouts).iter().flatten().count() >= 5)
}

/// The column that says when a row was recorded.
fn clock(headings: &[String]) -> Result<(Option<usize>, Clock), String> {
    for name in [
        "t",
        "time",
        "timestamp",
        "time_stamp",
        "seconds",
        "frame",
        "frame_number",
        "frame_index",
        "frame_id",
    ] {
        let mut found = headings
            .iter()
            .map(|heading| split_unit(heading))
            .enumerate()
            .filter(|(_, (found, _))| *found == name);
        if let Some((index, (_, unit))) = found.next() {
            if found.any(|(_, (_, other))| other == unit) {
                return Err(format!("two columns are headed `{name}`"));
            }
            return Ok((
                Some(index),
                if name.starts_with("frame") { Clock::FrameNumber } else { Clock::Time(unit) },
            ));
        }
    }
    Ok((None, Clock::Absent))
}

impl Columns {
    pub fn new(headings: &[String], layouts: &Layouts) -> Result<Self, String> {
        if headings.len() > 8 * limits::JOINTS {
            return Err(format!("the table has more than {} columns", 8 * limits::JOINTS));
        }
        // For each column, its joint and which part of it. No part means all of it.
        let mut named: Vec<Option<(String, Option<usize>)>> = if has_coordinates(headings) {
            let mut last = (String::new(), String::new());
            let mut name = |(joint, part): (&str, usize)| {
                if joint != last.0 {
                    last = (joint.to_owned(), joint_name(joint, layouts));
                }
                (last.1.clone(), Some(part))
            };
            headings.iter().map(|heading| joint_part(heading).map(&mut name)).collect()
        } else {
            whole_joints(headings, layouts).into_iter().map(|joint| Some((joint?, None))).collect()
        };
        // A lone `label_score` is not a joint.
        let joints: Vec<_> = named
            .iter()
            .flatten()
            .filter(|(_, part)| *part != Some(3))
            .map(|(joint, _)| joint.clone())
            .unique()
            .collect();
        if joints.len() > limits::JOINTS || joints.iter().any(|joint| joint.len() > limits::NAME_BYTES) {
            return Err(format!(
                "a table has at most {} joints, with names of {} bytes",
                limits::JOINTS,
                limits::NAME_BYTES
            ));
        }
        for column in &mut named {
            column.take_if(|(joint, _)| !joints.contains(joint));
        }
        if let Some((joint, part)) = named.iter().flatten().duplicates().next() {
            return Err(format!(
                "two columns give {}",
                quoted(part.map_or(joint.clone(), |part| format!("{joint}_{}", PARTS[part])))
            ));
        }
        let has = |joint: &String, part| {
            named
                .iter()
                .flatten()
                .any(|column| column.0 == *joint && column.1.is_none_or(|found| found == part))
        };
        let dims = if joints.iter().any(|joint| has(joint, 2)) { Dims::Three } else { Dims::Two };
        if let Some((joint, part)) =
            joints.iter().cartesian_product(0..dims.count()).find(|&(joint, part)| !has(joint, part))
        {
            return Err(format!("the column {} is missing", quoted(format!("{joint}_{}", PARTS[part]))));
        }
        let layout = layouts.for_joints(&joints, dims).map_err(|error| error.to_string())?;
        let place = |column: &Option<(String, Option<usize>)>| {
            let (joint, part) = column.as_ref()?;
            let x = 1 + 4 * layout.index(joint)?;
            Some(part.map_or(Column::Point(x), |part| Column::Number(x + part)))
        };
        let mut columns: Vec<_> = named.iter().map(|column| place(column).unwrap_or(Column::Other)).collect();
        let (index, clock) = clock(headings)?;
        if let Some(index) = index {
            columns[index] = Column::Number(0);
        }
        Ok(Self { columns, clock, layout, dims })
    }
}
