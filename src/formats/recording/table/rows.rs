//! A table's rows, as numbers.

use std::path::{Path, PathBuf};

use super::columns::{Column, Columns, FIRST_JOINT, FRAME_PLACE, TIME_PLACE, TimeColumn};
use super::headings::CONFIDENCE;
use crate::formats::cells::{Numbers, heading, last_number};
use crate::formats::csv_reader::CsvReader;
use crate::formats::error::{Fault, quoted};
use crate::formats::joints::joint;
use crate::formats::times::{Rollover, clock_time};
use crate::skeleton::{Dims, Joint, TimeUnit};

pub(super) struct Rows {
    csv: CsvReader,
    headings: Vec<String>,
    pub columns: Columns,
    unit: TimeUnit,
    path: PathBuf,
    numbers: Numbers,
    rollover: Rollover,
    /// The row's numbers, at the places that its columns give. NaN is an empty cell.
    values: Vec<f64>,
    /// The row's time in seconds, if it was written as a clock's.
    on_clock: Option<f64>,
    /// The row's cells under [`Column::Person`] and [`Column::Joint`].
    pub person: Vec<u8>,
    pub joint: Vec<u8>,
    count: u64,
}

impl Rows {
    pub fn new(csv: CsvReader, headings: Vec<String>, columns: Columns, unit: TimeUnit, path: &Path) -> Self {
        Self {
            csv,
            headings,
            unit: if let TimeColumn::Time(Some(stated)) = columns.clock { stated } else { unit },
            values: vec![f64::NAN; FIRST_JOINT + 4 * columns.people.len() * columns.joints.len()],
            columns,
            path: path.to_owned(),
            numbers: Numbers::default(),
            rollover: Rollover::default(),
            on_clock: None,
            person: Vec::new(),
            joint: Vec::new(),
            count: 0,
        }
    }

    /// Moves to the next row of data, and returns its time in seconds or else its frame number.
    pub fn advance(&mut self) -> Result<Option<f64>, Fault> {
        while self.csv.advance()? {
            if self.count == 0
                && let Some(units) = self.csv.units()
            {
                let mut units = self.columns.columns.iter().zip(units);
                let stated =
                    units.find_map(|(&column, unit)| unit.filter(|_| column == Column::Number(TIME_PLACE)));
                self.unit = stated.unwrap_or(self.unit);
                continue;
            }
            if self.count > 0 && self.csv.is_total() {
                continue;
            }
            let cells = self.read_cells();
            if cells.is_err() && self.csv.repeats_header() {
                continue;
            }
            self.count += 1;
            let (lines, columns) = (self.csv.lines(), &self.columns.columns);
            let complete =
                |&(cells, _): &(usize, bool)| columns[cells..].iter().all(|&column| column == Column::Other);
            if lines.is_unfinished() && self.count > 1 && cells.as_ref().is_ok_and(|cells| !complete(cells)) {
                let (path, line) = (self.path.display(), lines.number());
                log::warn!("{path}, line {line}: the last row is cut off, and was left out");
                break;
            }
            let (cells, more) = cells.map_err(|cause| lines.fault(cause))?;
            if !self.may_stop_before(cells) {
                return Err(
                    lines.fault(format!("the row has {cells} cells, and the header {}", columns.len()))
                );
            }
            // Where each cell is a whole joint, a further cell cannot have pushed the others aside.
            if more && !columns.iter().any(|column| matches!(column, Column::Point(_))) {
                self.csv.check_width()?;
            }
            let t = match self.columns.clock {
                TimeColumn::Time(_) => self.on_clock.unwrap_or(self.unit.seconds(self.values[TIME_PLACE])),
                TimeColumn::FrameNumber => self.values[FRAME_PLACE],
                TimeColumn::Absent => (self.count - 1) as f64,
            };
            return if t.is_finite() { Ok(Some(t)) } else { Err(lines.fault("the row has no time")) };
        }
        Ok(None)
    }

    /// The row's frame number, if it has one that is needed.
    pub fn frame_number(&self) -> Option<f64> {
        Some(self.values[FRAME_PLACE]).filter(|number| number.is_finite())
    }

    /// The joints that the row gives of one of the header's people.
    pub fn joints(&self, person: usize) -> impl Iterator<Item = Option<Joint>> {
        let (flat, count) = (self.columns.dims == Dims::Two, self.columns.joints.len());
        let joint = move |&[x, y, z, confidence]: &[f64; 4]| {
            joint([x, y, if flat { 0.0 } else { z }, confidence].map(|value| value as f32))
        };
        self.values[FIRST_JOINT..].as_chunks().0[person * count..][..count].iter().map(joint)
    }

    /// A fault that costs only this row.
    pub fn fault(&self, cause: String) -> Fault {
        self.csv.lines().fault(cause)
    }

    /// Reads the row into `values`, and returns how many of the columns it reaches and whether it goes past them.
    fn read_cells(&mut self) -> Result<(usize, bool), String> {
        let (mut rest, separator) = self.csv.row();
        self.values.fill(f64::NAN);
        self.on_clock = None;
        self.person.clear();
        self.joint.clear();
        for (index, &column) in self.columns.columns.iter().enumerate() {
            // Nearly every cell is a plain number, and parsing it also finds its end.
            if let (Column::Number(place), Some(b'.')) = (column, self.numbers.mark)
                && let Ok((number, length)) = fast_float2::parse_partial(rest)
                && rest.get(length) == Some(&separator)
            {
                self.values[place] = number;
                rest = &rest[length + 1..];
                continue;
            }
            let end = rest.iter().position(|&byte| byte == separator);
            let cell = &rest[..end.unwrap_or(rest.len())];
            let in_column = |cause| format!("in the column {}, {cause}", quoted(&self.headings[index]));
            match column {
                Column::Number(TIME_PLACE) if let Some(time) = clock_time(cell) => {
                    self.on_clock = Some(self.rollover.seconds(time));
                }
                Column::Number(place) if !cell.is_empty() => {
                    let number = self
                        .numbers
                        .parse(cell)
                        .or_else(|cause| in_words(cell, place, &mut self.numbers).ok_or(cause));
                    self.values[place] = number.map_err(in_column)?;
                }
                Column::Point(place) => {
                    let numbers = cell.split(u8::is_ascii_whitespace).filter(|number| !number.is_empty());
                    if !matches!(numbers.clone().count(), 0 | 3) {
                        let cell = quoted(cell);
                        return Err(format!(
                            "{cell} is not the three numbers of a joint; or head columns JOINT_x, JOINT_y"
                        ));
                    }
                    for (value, number) in self.values[place..].iter_mut().zip(numbers) {
                        *value = self.numbers.parse(number).map_err(in_column)?;
                    }
                }
                Column::Person => self.person.extend(cell.trim_ascii()),
                Column::Joint => self.joint.extend(cell.trim_ascii()),
                Column::Number(_) | Column::Other => {}
            }
            let Some(end) = end else { return Ok((index + 1, false)) };
            rest = &rest[end + 1..];
        }
        Ok((self.columns.columns.len(), true))
    }

    /// Whether a row may stop before this column: some programs drop empty cells from the end, but never part of a joint.
    fn may_stop_before(&self, index: usize) -> bool {
        match self.columns.columns.get(index) {
            Some(Column::Number(place)) => place % 4 == FIRST_JOINT,
            _ => true,
        }
    }
}

/// A frame number in an image's name, or a confidence as a percentage or as the Kinects' SDKs word it.
fn in_words(cell: &[u8], place: usize, numbers: &mut Numbers) -> Option<f64> {
    let text = str::from_utf8(cell).ok()?.trim();
    if place == FRAME_PLACE {
        return last_number(text).filter(|_| text.contains(char::is_alphabetic)).map(|number| number as f64);
    }
    if place.checked_sub(FIRST_JOINT)? % 4 != CONFIDENCE {
        return None;
    }
    match heading(text).as_str() {
        "not_tracked" | "nottracked" | "false" => Some(0.0),
        "inferred" | "low" => Some(0.5),
        "tracked" | "medium" | "high" | "true" => Some(1.0),
        _ => Some(numbers.parse(text.strip_suffix('%')?.as_bytes()).ok()? / 100.0),
    }
}
