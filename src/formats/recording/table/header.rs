//! Finds a table's header, and makes one heading for each column, however many rows the header has.

use std::ops::Range;

use itertools::Itertools;

use super::headings::{CONFIDENCE, FRAME, JOINT, PARTS, PERHAPS_JOINT, is_one_of, part_first, part_last};
use crate::formats::cells::{heading, time_unit};
use crate::formats::csv_reader::{CsvReader, SEPARATORS};
use crate::formats::error::Fault;
use crate::formats::limits;
use crate::formats::lines::Lines;
use crate::formats::recording::joint_names::{JointNames, numbered_joint, split_number};
use crate::skeleton::Dims;

/// The most columns of a table.
pub(super) const COLUMNS: usize = 8 * limits::JOINTS;
/// So many numbers in a row are joints, and not a title.
const BARE_NUMBERS: usize = 10;
/// So many known names in a row are joints, and not a title.
pub(super) const WHOLE_JOINTS: usize = 5;

type Row = Vec<String>;

pub(super) struct Header {
    pub headings: Row,
    /// Whose each column is, if a row of the header says.
    pub owners: Option<Row>,
}

/// Reads up to the first row of data.
pub(super) fn read(lines: Lines, names: &JointNames) -> Result<(CsvReader, Header), Fault> {
    let separators = [&SEPARATORS[..], b" "].concat();
    let is_header = |row: &[String], separator, is_first| {
        // Any title has spaces, so they separate only a long row that is mostly about joints.
        let of_joints = |cell: &&String| coordinate(cell).is_some() || is_number(cell);
        let plausible =
            separator != b' ' || row.iter().filter(of_joints).count() >= BARE_NUMBERS.max(row.len() / 2);
        plausible
            && (names_joints(row, names)
                || counting(row).is_some()
                || (is_first && all_numbers(row).is_some()))
    };
    let mut csv = CsvReader::open(lines, &separators, is_header)?.ok_or_else(|| {
        Fault::fatal("it is neither JSON nor a table with a header such as `t,left_wrist_x,left_wrist_y`")
    })?;
    if csv.headings.len() > COLUMNS {
        return Err(csv.lines().fault(format!("the table has more than {COLUMNS} columns")));
    }
    let mut header = Header { headings: csv.headings.clone(), owners: None };
    if names_joints(&header.headings, names) {
        header.stack(&mut csv, names)?;
    } else {
        let counted = counting(&header.headings);
        if counted.is_none() {
            csv.repeat();
        }
        let columns = counted.or_else(|| all_numbers(&header.headings)).unwrap_or_default();
        name_by_place(&mut header.headings[columns], names).map_err(Fault::fatal)?;
    }
    Ok((csv, header))
}

/// The joint and the part that a heading gives, in any spelling.
fn coordinate(heading: &str) -> Option<(String, usize)> {
    part_last(heading).map(|(joint, part)| (joint.to_owned(), part)).or_else(|| part_first(heading))
}

/// Whether a heading was a number, or stood for a missing one.
fn is_number(heading: &str) -> bool {
    matches!(heading, "" | "nan" | "na_n") || heading.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether the headings give some joint's x and y, or several whole joints.
fn names_joints(row: &[String], names: &JointNames) -> bool {
    let counts = row.iter().filter_map(|heading| coordinate(heading)).counts();
    // A title, too, may list x and y.
    let has_key = || {
        row.iter().any(|heading| [JOINT, PERHAPS_JOINT, FRAME].iter().any(|nouns| is_one_of(heading, nouns)))
    };
    let has_pair = counts.iter().filter(|((_, part), _)| *part == 0).any(|((joint, _), &count)| {
        let has_y = counts.contains_key(&(joint.clone(), 1));
        if joint.is_empty() { (has_y && count > 1) || has_key() } else { has_y }
    });
    // A row of names above a row of `x` and `y` repeats each, or leaves gaps for merged cells.
    let whole = || {
        let known = row.iter().positions(|heading| names.known(heading).is_some()).collect_vec();
        let apart = |(&a, &b): (&usize, &usize)| row[a] == row[b] || (b > a + 1 && is_blank(&row[a + 1]));
        known.len() >= WHOLE_JOINTS
            && 2 * known.iter().tuple_windows().filter(|&pair| apart(pair)).count() < known.len() - 1
    };
    has_pair || (row.len() <= limits::JOINTS && whole())
}

/// The columns headed 0, 1, 2 and so on, as pandas heads an array.
fn counting(row: &[String]) -> Option<Range<usize>> {
    let start = row.iter().position(|heading| heading == "0" || heading == "1")?;
    let numbers = usize::from(row[start] == "1")..;
    let count = row[start..]
        .iter()
        .zip(numbers)
        .take_while(|(heading, number)| heading.parse() == Ok(*number))
        .count();
    (count >= BARE_NUMBERS).then_some(start..start + count)
}

/// The columns of a row that is data, with no header above it.
fn all_numbers(row: &[String]) -> Option<Range<usize>> {
    let count = row.iter().rposition(|cell| !cell.is_empty())? + 1;
    (count >= BARE_NUMBERS && row.iter().all(|cell| is_number(cell))).then_some(0..count)
}

/// Heads columns that hold the declared layout's joints one after another.
fn name_by_place(headings: &mut [String], names: &JointNames) -> Result<(), String> {
    let layout = names.require_layout()?;
    let (columns, count) = (headings.len(), layout.joints().len());
    if !columns.is_multiple_of(count) {
        let name = layout.name();
        return Err(format!(
            "{columns} columns have no names, and do not divide among the {count} joints of {name}"
        ));
    }
    let format = names.numbers_of_joint(columns / count, layout)?;
    let parts =
        (0..=CONFIDENCE).filter(|&part| part != 2 || format.dims() == Dims::Three).take(format.width());
    for (heading, (joint, part)) in headings.iter_mut().zip((0..count).cartesian_product(parts)) {
        *heading = format!("{}_{}", numbered_joint(joint), PARTS[part]);
    }
    Ok(())
}

/// Whether a header's cell is empty, or pandas has filled it in.
fn is_blank(heading: &str) -> bool {
    heading.is_empty() || heading.starts_with("unnamed_")
}

/// The columns of a header row that says only `x`, `y` and the like: each one's place and part.
struct Parts(Vec<(usize, usize)>);

impl Parts {
    fn of(row: &[String]) -> Self {
        let part = |(index, heading): (usize, &String)| {
            let (joint, part) = part_last(split_number(heading).map_or(heading, |(stem, _)| stem))?;
            joint.is_empty().then_some((index, part))
        };
        Self(row.iter().enumerate().filter_map(part).collect())
    }

    /// What a row says above each of them. A blank belongs to the merged cell on its left.
    fn under<'a>(&self, row: &'a [String]) -> Vec<&'a str> {
        let mut last = "";
        let cell = |&(index, _): &(usize, usize)| {
            last = row.get(index).filter(|cell| !is_blank(cell)).map_or(last, String::as_str);
            last
        };
        self.0.iter().map(cell).collect()
    }

    /// Whether these keys tell apart the columns of each part.
    fn differ_by<K: Eq + std::hash::Hash>(&self, keys: impl IntoIterator<Item = K>) -> bool {
        self.0.iter().map(|&(_, part)| part).zip(keys).all_unique()
    }
}

impl Header {
    /// Joins a row of `x` and `y` with the rows beside it, which name the joints and the people.
    fn stack(&mut self, csv: &mut CsvReader, names: &JointNames) -> Result<(), Fault> {
        let parts = Parts::of(&self.headings);
        if parts.0.iter().filter(|&&(_, part)| part == 0).count() < 2 {
            return Ok(());
        }
        let known = |row: &Row| {
            parts.under(row).into_iter().unique().filter(|cell| names.known(cell).is_some()).count()
        };
        let mut rows = csv.rows_above();
        let stands_alone = parts.0.iter().map(|&(index, _)| &self.headings[index]).all_unique();
        if stands_alone && rows.iter().all(|row| known(row) < WHOLE_JOINTS) {
            return Ok(());
        }
        // pandas puts the joints below the parts after a pivot, and its index's name on a row of its own.
        while rows.len() < CsvReader::ROWS_ABOVE + 2 && csv.advance()? {
            let row: Row = csv.cells().map(|cell| heading(&String::from_utf8_lossy(cell))).collect();
            let is_text =
                row.iter().all(|cell| cell.is_empty() || !is_number(cell)) || is_one_of(&row[0], JOINT);
            if csv.units().is_some() || !is_text {
                csv.repeat();
                break;
            }
            rows.push(row);
        }

        let variety = |row: &Row| parts.under(row).into_iter().unique().count();
        let merit =
            |row: &&Row| (row.first().is_some_and(|cell| cell == "bodyparts"), known(row), variety(row));
        let joints: Row = match rows.iter().filter(|row| variety(row) > 1 || known(row) > 0).max_by_key(merit)
        {
            Some(row) => parts.under(row).into_iter().map(str::to_owned).collect(),
            None => {
                let mut seen = [0; PARTS.len()];
                let next = |&(_, part): &(usize, usize)| {
                    seen[part] += 1;
                    numbered_joint(seen[part] - 1)
                };
                parts.0.iter().map(next).collect()
            }
        };
        if !parts.differ_by(&joints)
            && let Some(row) = rows.iter().rfind(|row| parts.differ_by(joints.iter().zip(parts.under(row))))
        {
            let owners = self.owners.insert(vec![String::new(); self.headings.len()]);
            parts
                .0
                .iter()
                .zip(parts.under(row))
                .for_each(|(&(index, _), owner)| owners[index] = owner.into());
        }
        for (index, own) in self.headings.iter_mut().enumerate() {
            let other = rows.iter().rev().filter_map(|row| row.get(index)).find(|cell| !is_blank(cell));
            match other {
                Some(name) if is_blank(own) => own.clone_from(name),
                Some(name) if time_unit(own).is_some() => *own = format!("{name}_{own}"),
                _ => {}
            }
        }
        for (&(index, part), joint) in parts.0.iter().zip(joints).filter(|(_, joint)| !joint.is_empty()) {
            self.headings[index] = format!("{joint}_{}", PARTS[part]);
        }
        Ok(())
    }
}
