//! A table with a row for each frame.

use std::path::{Path, PathBuf};

use super::Reader;
use super::columns::{Clock, Column, Columns, is_header};
use crate::formats::Message;
use crate::formats::cells::Numbers;
use crate::formats::csv_reader::CsvReader;
use crate::formats::error::{Fault, quoted};
use crate::formats::joints::{Joints, drop_zeros, joint};
use crate::formats::lines::Lines;
use crate::skeleton::{Body, Dims, Frame, Layouts, TimeUnit};

pub(super) struct Table {
    csv: CsvReader,
    columns: Columns,
    unit: TimeUnit,
    path: PathBuf,
    numbers: Numbers,
    /// The row's time, then x, y, z and confidence of each joint. NaN is an empty cell.
    values: Vec<f64>,
    rows: u64,
}

impl Table {
    pub fn new(lines: Lines, layouts: &Layouts, unit: TimeUnit, path: &Path) -> Result<Self, Fault> {
        let csv = CsvReader::open(lines, |headings| is_header(headings, layouts))?.ok_or_else(|| {
            Fault::fatal("it is neither JSON nor a table with a header such as `t,left_wrist_x,left_wrist_y`")
        })?;
        let columns = Columns::new(&csv.headings, layouts).map_err(|cause| csv.lines().fault(cause))?;
        let unit = if let Clock::Time(Some(stated)) = columns.clock { stated } else { unit };
        let values = vec![f64::NAN; 1 + 4 * columns.layout.joints().len()];
        Ok(Self { csv, columns, unit, path: path.to_owned(), numbers: Numbers::default(), values, rows: 0 })
    }

    /// Reads the row into `values`, and returns how many of the columns it reaches and whether it goes past them.
    fn read_cells(&mut self) -> Result<(usize, bool), String> {
        let (mut rest, separator) = self.csv.row();
        self.values.fill(f64::NAN);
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
            let mut parse = |cell| {
                self.numbers
                    .parse(cell)
                    .map_err(|cause| format!("in the column {}, {cause}", quoted(&self.csv.headings[index])))
            };
            match column {
                Column::Number(place) if !cell.is_empty() => self.values[place] = parse(cell)?,
                Column::Point(place) => {
                    let numbers = cell.split(u8::is_ascii_whitespace).filter(|number| !number.is_empty());
                    if !matches!(numbers.clone().count(), 0 | 3) {
                        return Err(format!(
                            "{} is not the three numbers of a joint; or head columns JOINT_x, JOINT_y",
                            quoted(cell)
                        ));
                    }
                    for (value, number) in self.values[place..].iter_mut().zip(numbers) {
                        *value = parse(number)?;
                    }
                }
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
            Some(Column::Number(place)) => place % 4 == 1,
            _ => true,
        }
    }

    fn frame(&self) -> Result<Message, Fault> {
        let Columns { layout, dims, clock, .. } = &self.columns;
        let (t, timed) = match clock {
            Clock::Time(_) => (self.unit.seconds(self.values[0]), true),
            Clock::FrameNumber => (self.values[0], false),
            Clock::Absent => ((self.rows - 1) as f64, false),
        };
        if !t.is_finite() {
            return Err(self.csv.lines().fault("the row has no time"));
        }
        let flat = *dims == Dims::Two;
        let joint = |&[x, y, z, confidence]: &[f64; 4]| {
            joint([x, y, if flat { 0.0 } else { z }, confidence].map(|value| value as f32))
        };
        let mut joints: Joints = self.values[1..].as_chunks().0.iter().map(joint).collect();
        drop_zeros(&mut joints, layout);
        let people =
            if joints.iter().any(Option::is_some) { vec![Body { id: None, joints }] } else { Vec::new() };
        Ok(Message { stream: None, timed, frame: Frame { t, layout: layout.clone(), dims: *dims, people } })
    }
}

impl Reader for Table {
    fn next(&mut self) -> Result<Option<Message>, Fault> {
        while self.csv.advance()? {
            if self.rows == 0
                && let Some(units) = self.csv.units()
            {
                let mut units = self.columns.columns.iter().zip(units);
                let stated = units.find_map(|(&column, unit)| unit.filter(|_| column == Column::Number(0)));
                self.unit = stated.unwrap_or(self.unit);
                continue;
            }
            let cells = self.read_cells();
            if cells.is_err() && self.csv.repeats_header() {
                continue;
            }
            self.rows += 1;
            let (lines, columns) = (self.csv.lines(), &self.columns.columns);
            let complete =
                |&(cells, _): &(usize, bool)| columns[cells..].iter().all(|&column| column == Column::Other);
            if lines.is_unfinished() && self.rows > 1 && cells.as_ref().is_ok_and(|cells| !complete(cells)) {
                log::warn!(
                    "{}, line {}: the last row is cut off, and was left out",
                    self.path.display(),
                    lines.number()
                );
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
            return self.frame().map(Some);
        }
        Ok(None)
    }

    fn may_number_frames(&self) -> bool {
        true
    }
}
