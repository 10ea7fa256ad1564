//! What one heading says: a part of a joint, a time, a person, or which joint a row is of.

use crate::formats::cells::split_unit;
use crate::formats::recording::joint_names::{numbered_joint, split_number};
use crate::skeleton::TimeUnit;

/// x, y and z, and then the names for confidence. Of two confidences for one joint, the earlier here is used.
#[rustfmt::skip]
pub(super) const PARTS: [&str; 23] = [
    "x", "y", "z",
    "confidence", "conf", "confidence_level", "confidence_score", "conf_score", "visibility", "vis", "likelihood",
    "probability", "prob", "score", "certainty", "reliability", "tracking_state", "visible", "c", "v", "p", "s",
    "presence",
];
/// The first index in [`PARTS`] that is a confidence.
pub(super) const CONFIDENCE: usize = 3;

/// Headings of a time, best first.
pub(super) const TIME: &[&str] = &["t", "time", "timestamp", "time_stamp", "seconds"];
/// Headings that are taken for a time only if there is no other way to time the rows.
#[rustfmt::skip]
pub(super) const PERHAPS_TIME: &[&str] = &[
    "datetime", "date_time", "elapsed", "elapsed_time", "time_elapsed", "frame_time", "unix_time", "epoch", "ts",
    "clock", "sec", "secs", "date",
];
#[rustfmt::skip]
pub(super) const FRAME: &[&str] = &[
    "frame", "frame_number", "frame_index", "frame_id", "frame_idx", "frame_no", "frame_nr", "frame_num",
    "frame_count", "frameid", "framenumber", "coords",
];

/// Nouns for a person, and for a joint, as they stand before `_id` or a number.
#[rustfmt::skip]
pub(super) const PERSON: &[&str] = &[
    "person", "track", "tracking", "tracker", "body", "skeleton", "individual", "individuals", "instance", "user", "player", "actor",
    "human", "pid",
];
pub(super) const JOINT: &[&str] = &[
    "joint",
    "landmark",
    "keypoint",
    "key_point",
    "kp",
    "kpt",
    "lm",
    "bodypart",
    "bodyparts",
    "keypoints",
    "body_part",
    "part",
    "node",
    "marker",
    "point",
];

pub(super) const PERHAPS_JOINT: &[&str] = &["name", "id", "index", "idx"];

/// The joint and the index in [`PARTS`] of `nose_x`, `joint3x` or `nose_x_px`. A bare `x` has no joint's name.
pub(super) fn part_last(heading: &str) -> Option<(&str, usize)> {
    let heading =
        ["_m", "_cm", "_mm", "_px"].iter().find_map(|unit| heading.strip_suffix(unit)).unwrap_or(heading);
    PARTS.iter().enumerate().find_map(|(part, name)| {
        let rest = heading.strip_suffix(name)?;
        let whole_word = rest.is_empty() || rest.ends_with(|c: char| c == '_' || c.is_ascii_digit());
        whole_word.then(|| (rest.trim_end_matches('_'), part))
    })
}

/// The same of `x1`, `pose_x_1` or `x_nose`.
pub(super) fn part_first(heading: &str) -> Option<(String, usize)> {
    let numbered = split_number(heading).and_then(|(stem, number)| match part_last(stem)? {
        ("", part) => Some((numbered_joint(number), part)),
        (group, part) => Some((format!("{group}_{number}"), part)),
    });
    numbered.or_else(|| {
        let (word, joint) = heading.split_once('_')?;
        Some((joint.to_owned(), PARTS.iter().position(|&name| name == word)?))
    })
}

/// Whether a heading is one of these nouns, alone or as in `person_id`.
pub(super) fn is_one_of(heading: &str, nouns: &[&str]) -> bool {
    let endings = ["", "id", "ids", "index", "idx", "number", "num", "no", "name", "type"];
    let mut rests = nouns.iter().filter_map(|noun| heading.strip_prefix(noun));
    rests.any(|rest| endings.contains(&rest.trim_start_matches('_')))
}

/// The person's number and the joint in `person2_nose` or `p_2_nose`.
pub(super) fn split_person(joint: &str) -> Option<(&str, &str)> {
    PERSON.iter().chain(&["p"]).find_map(|noun| {
        let (number, joint) = joint.strip_prefix(noun)?.trim_start_matches('_').split_once('_')?;
        number.bytes().all(|digit| digit.is_ascii_digit()).then_some((number, joint))
    })
}

/// The first column with the best of these names, and the unit of time that its heading states.
pub(super) fn find(headings: &[String], names: &[&str]) -> Result<Option<(usize, Option<TimeUnit>)>, String> {
    for name in names {
        let units = headings.iter().map(|heading| split_unit(heading)).enumerate();
        let mut found = units.filter(|(_, (found, _))| found == name).map(|(index, (_, unit))| (index, unit));
        if let Some((index, unit)) = found.next() {
            if found.any(|(_, other)| other == unit) {
                return Err(format!("two columns are headed `{name}`"));
            }
            return Ok(Some((index, unit)));
        }
    }
    Ok(None)
}
