//! What each column of a table holds.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::header::{COLUMNS, Header, WHOLE_JOINTS};
use super::headings::{
    CONFIDENCE, FRAME, JOINT, PARTS, PERHAPS_JOINT, PERHAPS_TIME, PERSON, TIME, find, is_one_of, part_first,
    part_last, split_person,
};
use crate::formats::error::quoted;
use crate::formats::limits;
use crate::formats::recording::joint_names::{FILLERS, JointNames};
use crate::skeleton::{Dims, TimeUnit};

/// The places in a row's values of its time and its frame number. x, y, z and confidence of each
/// joint of each person follow.
pub(super) const TIME_PLACE: usize = 0;
pub(super) const FRAME_PLACE: usize = 1;
pub(super) const FIRST_JOINT: usize = 2;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Column {
    /// The number at this place in a row's values.
    Number(usize),
    /// All the coordinates of the joint whose x has this place, with spaces between them.
    Point(usize),
    /// Whose row it is.
    Person,
    /// Which joint the row is of.
    Joint,
    /// Something else.
    Other,
}

/// What says when a row was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TimeColumn {
    /// A time, in the unit that its heading states, if it does.
    Time(Option<TimeUnit>),
    FrameNumber,
    Absent,
}

/// The meaning of a header.
pub(super) struct Columns {
    pub columns: Vec<Column>,
    pub clock: TimeColumn,
    pub dims: Dims,
    /// The joints in a row, and the people. Where the header names none, there is one with an empty name.
    pub joints: Vec<String>,
    pub people: Vec<String>,
    /// Whether [`Column::Person`] is headed so vaguely that it may only number the rows.
    pub vague_person: bool,
}

/// A column that gives something of a joint.
struct Field {
    index: usize,
    person: String,
    joint: String,
    /// An index in [`PARTS`]. None is all the coordinates.
    part: Option<usize>,
}

impl Field {
    fn new(index: usize, joint: &str, part: Option<usize>) -> Self {
        Self { index, person: String::new(), joint: joint.to_owned(), part }
    }

    fn is_coordinate(&self) -> bool {
        self.part.is_none_or(|part| part < CONFIDENCE)
    }
}

fn position_of(headings: &[String], nouns: &[&str]) -> Option<usize> {
    nouns.iter().find_map(|noun| headings.iter().position(|heading| is_one_of(heading, &[noun])))
}

/// The column that names each row's joint, and that joint's fields, if the table has a row for each joint.
fn one_joint(headings: &[String]) -> Option<(usize, Vec<Field>)> {
    // A name needs no layout, so it is better than a number beside it.
    let named = headings.iter().position(|heading| heading.ends_with("name") && is_one_of(heading, JOINT));
    let key =
        named.or_else(|| position_of(headings, JOINT)).or_else(|| position_of(headings, PERHAPS_JOINT))?;
    let fields = |stem: &str| {
        let field = |(index, heading): (usize, &String)| {
            let (found, part) = part_last(heading)?;
            (found == stem || part >= CONFIDENCE && found.is_empty())
                .then(|| Field::new(index, "", Some(part)))
        };
        headings.iter().enumerate().filter_map(field).collect_vec()
    };
    let has_x = |fields: &Vec<Field>| fields.iter().any(|field| field.part == Some(0));
    Some((key, [&[""], FILLERS].concat().into_iter().map(fields).find(has_x)?))
}

/// The fields of a table whose headings name its joints, in whichever way names the most.
fn named_joints(Header { headings, owners }: &Header, names: &JointNames) -> Vec<Field> {
    let mut spelled = HashMap::new();
    let mut fields = |read: &dyn Fn(&str) -> Option<(String, usize)>| {
        let field = |(index, heading): (usize, &String)| {
            let (joint, part) = read(heading)?;
            if joint.is_empty() || joint.starts_with("bbox") || joint.starts_with("bounding_box") {
                return None;
            }
            let whole = (owners.as_ref().map_or("", |owners| &owners[index]), &*joint);
            let (person, joint) = split_person(&joint).filter(|_| owners.is_none()).unwrap_or(whole);
            let joint: &String = spelled.entry(joint.to_owned()).or_insert_with(|| names.spell(joint));
            Some(Field { person: person.into(), ..Field::new(index, joint, Some(part)) })
        };
        headings.iter().enumerate().filter_map(field).collect_vec()
    };
    let last = fields(&|heading| part_last(heading).map(|(joint, part)| (joint.to_owned(), part)));
    let first = fields(&part_first);
    let merit = |fields: &Vec<Field>| {
        let xs = || fields.iter().filter(|field| field.part == Some(0));
        (xs().any(|field| names.known(&field.joint).is_some()), xs().count())
    };
    let best = if merit(&first) > merit(&last) { first } else { last };
    if best.iter().any(|field| field.part == Some(0)) {
        return best;
    }
    // One column for each joint, as the Kinect SDK's samples write.
    let whole = |(index, heading): (usize, &String)| Some(Field::new(index, &names.known(heading)?, None));
    Some(headings.iter().enumerate().filter_map(whole).collect_vec())
        .filter(|all| all.len() >= WHOLE_JOINTS)
        .unwrap_or_default()
}

/// Checks that each joint has each coordinate once, and keeps its best confidence. Returns the dimensions.
fn check(fields: &mut Vec<Field>) -> Result<Dims, String> {
    let dims =
        if fields.iter().any(|field| matches!(field.part, None | Some(2))) { Dims::Three } else { Dims::Two };
    let mut by_joint = BTreeMap::<_, Vec<_>>::new();
    for field in fields.iter() {
        by_joint.entry((&field.person, &field.joint)).or_default().push(field);
    }
    let mut unused = vec![false; COLUMNS];
    for ((_, joint), own) in by_joint {
        let name = |part: Option<usize>| {
            quoted(format!("{joint}_{}", part.map_or("", |part| PARTS[part])).trim_matches('_'))
        };
        // A lone `label_score` is not a joint.
        let is_joint = own.iter().any(|field| field.is_coordinate());
        let best =
            own.iter().filter(|field| is_joint && !field.is_coordinate()).map(|field| field.part).min();
        own.iter().for_each(|field| unused[field.index] = !field.is_coordinate() && Some(field.part) != best);
        if let Some(part) =
            own.iter().filter(|field| !unused[field.index]).map(|field| field.part).duplicates().next()
        {
            return Err(format!("two columns give {}", name(part)));
        }
        let lacks =
            |&axis: &usize| is_joint && !own.iter().any(|field| field.part.is_none_or(|part| part == axis));
        if let Some(axis) = (0..dims.count()).find(lacks) {
            return Err(format!("the column {} is missing", name(Some(axis))));
        }
    }
    fields.retain(|field| !unused[field.index]);
    Ok(dims)
}

impl Columns {
    /// `has_rate` says that the user gave the frame rate.
    pub fn new(header: &Header, names: &JointNames, has_rate: bool) -> Result<Self, String> {
        let headings = &header.headings;
        let mut columns = vec![Column::Other; headings.len()];
        let mut fields = named_joints(header, names);
        let is_wide = fields.iter().any(|field| names.known(&field.joint).is_some())
            || fields.iter().filter(|field| field.part == Some(0)).count() > 4;
        if let Some((key, own)) = one_joint(headings).filter(|_| !is_wide) {
            (columns[key], fields) = (Column::Joint, own);
        }
        let dims = check(&mut fields)?;
        if fields.is_empty() {
            return Err("no column says which joint `x` and `y` are of: head it `joint`".into());
        }
        let joints = fields.iter().map(|field| field.joint.clone()).unique().collect_vec();
        let people = fields.iter().map(|field| field.person.clone()).unique().collect_vec();
        if people.len() > limits::PEOPLE || people.len() * joints.len() > COLUMNS {
            return Err(format!("a row has more than {} people, or {COLUMNS} joints in all", limits::PEOPLE));
        }
        let [joint_at, person_at] =
            [&joints, &people].map(|names| names.iter().zip(0..).collect::<HashMap<_, usize>>());
        for Field { index, person, joint, part } in &fields {
            let x = FIRST_JOINT + 4 * (person_at[person] * joints.len() + joint_at[joint]);
            columns[*index] = part.map_or(Column::Point(x), |part| Column::Number(x + part.min(CONFIDENCE)));
        }
        let mut table =
            Self { columns, clock: TimeColumn::Absent, dims, joints, people, vague_person: false };
        table.find_person(headings);
        table.find_clock(headings, has_rate)?;
        if table.vague_person && table.clock == TimeColumn::Absent {
            table
                .columns
                .iter_mut()
                .filter(|column| **column == Column::Person)
                .for_each(|column| *column = Column::Other);
        }
        Ok(table)
    }

    fn find_person(&mut self, headings: &[String]) {
        let free = |nouns: &[&str]| {
            position_of(headings, nouns).filter(|&index| self.columns[index] == Column::Other)
        };
        let hand = || free(&["hand", "handedness"]).filter(|_| self.has(Column::Joint));
        let sure = free(PERSON).or_else(hand);
        if let Some(index) =
            sure.or_else(|| free(&["id"])).or_else(|| free(&["subject"])).filter(|_| self.people.len() == 1)
        {
            (self.columns[index], self.vague_person) = (Column::Person, sure.is_none());
        }
    }

    fn find_clock(&mut self, headings: &[String], has_rate: bool) -> Result<(), String> {
        let mut time = find(headings, TIME)?;
        if time.is_none() && !has_rate {
            time = find(headings, PERHAPS_TIME)?;
        }
        if (time.is_none() || self.has_partial_rows())
            && let Some((index, _)) = find(headings, FRAME)?
        {
            (self.columns[index], self.clock) = (Column::Number(FRAME_PLACE), TimeColumn::FrameNumber);
        }
        if let Some((index, unit)) = time {
            (self.columns[index], self.clock) = (Column::Number(TIME_PLACE), TimeColumn::Time(unit));
        }
        Ok(())
    }

    pub fn has(&self, column: Column) -> bool {
        self.columns.contains(&column)
    }

    /// Whether a frame may take several rows.
    pub fn has_partial_rows(&self) -> bool {
        self.has(Column::Person) || self.has(Column::Joint)
    }
}
