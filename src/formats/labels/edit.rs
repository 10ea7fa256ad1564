//! Changes rows of `labels.csv`, and leaves all else in it byte for byte.
//!
//! A row is named by its values and not by its line, so an edit holds whatever another program has
//! meanwhile done to the other rows.

use std::collections::HashMap;
use std::io::Cursor;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Column, NewRow, Style, as_text, extend, open, read, rewrite};
use crate::formats::{Dataset, ReadError, Row, WriteError, folded};
use crate::skeleton::TimeUnit;

const SECONDS: TimeUnit = TimeUnit::Seconds;
/// Seconds within which two times are the same, though one was written in another unit.
const SAME_TIME: f64 = 1e-5;

/// What a row says, apart from the user's own columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RowValues {
    /// As [`Source::name`](crate::formats::Source::name) has it.
    pub recording: String,
    /// Who performs.
    pub subject: Option<String>,
    /// The performer's id in the recording.
    pub person: Option<String>,
    /// What is performed.
    pub label: Option<String>,
    /// Seconds on the recording's clock.
    pub start: Option<f64>,
    /// Seconds on the recording's clock.
    pub end: Option<f64>,
}

impl RowValues {
    /// The values of one of a data set's rows.
    pub fn of(row: &Row, dataset: &Dataset) -> Self {
        Self {
            recording: dataset.recordings[row.recording].name.clone(),
            subject: row.subject.clone(),
            person: row.person.clone(),
            label: row.label.clone(),
            start: row.start,
            end: row.end,
        }
    }

    /// Whether the two give one label to one span.
    fn is_span_of(&self, other: &Self) -> bool {
        let columns = [Column::Recording, Column::Label, Column::Start(SECONDS), Column::End(SECONDS)];
        columns.into_iter().all(|column| self.agrees(other, column))
    }

    /// Whether the two say the same.
    pub fn is_same(&self, other: &Self) -> bool {
        self.is_span_of(other) && self.agrees(other, Column::Subject) && self.agrees(other, Column::Person)
    }

    fn agrees(&self, other: &Self, column: Column) -> bool {
        let same =
            |a: Option<f64>, b: Option<f64>| a.zip(b).map_or(a == b, |(a, b)| (a - b).abs() < SAME_TIME);
        match column {
            Column::Recording => self.recording == other.recording,
            Column::Subject => self.subject.as_deref().map(folded) == other.subject.as_deref().map(folded),
            Column::Person => self.person == other.person,
            Column::Label => self.label == other.label,
            Column::Start(_) => same(self.start, other.start),
            Column::End(_) => same(self.end, other.end),
            Column::Other => true,
        }
    }

    /// The headings of the columns that it cannot do without.
    fn needs(&self) -> impl Iterator<Item = &'static str> {
        let timed = self.start.or(self.end).is_some();
        let filled = [
            ("subject", self.subject.is_some()),
            ("label", self.label.is_some()),
            ("start", timed),
            ("end", timed),
            ("person", self.person.is_some()),
        ];
        filled.into_iter().filter_map(|(heading, filled)| filled.then_some(heading))
    }
}

impl From<&RowValues> for NewRow {
    fn from(values: &RowValues) -> Self {
        let RowValues { recording, subject, label, start, end, .. } = values.clone();
        Self { recording, subject: subject.unwrap_or_default(), label: label.unwrap_or_default(), start, end }
    }
}

/// Adds, changes or removes one row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowEdit {
    /// The row as it stands, or `None` to add one.
    pub before: Option<RowValues>,
    /// The row as it shall be, or `None` to remove it.
    pub after: Option<RowValues>,
    /// In an edit that undoes another, how `after` was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    original: Option<Original>,
}

impl RowEdit {
    /// The edit from one row to another.
    pub fn new(before: Option<RowValues>, after: Option<RowValues>) -> Self {
        Self { before, after, original: None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Original {
    /// The number of records above it.
    place: usize,
    separator: u8,
    /// Each cell with its quotes, under its heading.
    cells: Vec<(String, Vec<u8>)>,
}

/// Why rows could not be changed.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    /// The row to change is not in the file.
    #[error("that span has meanwhile been changed or deleted elsewhere")]
    Stale,
    /// The row to add is in the file.
    #[error("that span is already marked")]
    Duplicate,
    /// The file is faulty, would have become so, or cannot be written.
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// Makes all of these edits to a folder's `labels.csv`, or on any failure none. It returns those that undo them.
pub fn edit_rows(folder: &Path, edits: &[RowEdit]) -> Result<Vec<RowEdit>, EditError> {
    rewrite(folder, |file, bytes| {
        let mut document = Document::parse(file, bytes).map_err(WriteError::from)?;
        edits
            .iter()
            .flat_map(|edit| &edit.after)
            .flat_map(RowValues::needs)
            .for_each(|it| document.add_column(it));
        let mut undo: Vec<RowEdit> = edits.iter().map(|edit| document.apply(edit, file)).try_collect()?;
        undo.reverse();
        *bytes = document.into_bytes();
        Ok(undo)
    })
}

/// A row of the file, or a line that is none.
struct Record {
    values: Option<RowValues>,
    text: Vec<u8>,
    ending: &'static str,
}

/// A `labels.csv` as it is written.
struct Document {
    encoding: &'static Encoding,
    style: Style,
    headings: Vec<String>,
    /// An index into `records`.
    header: usize,
    records: Vec<Record>,
}

impl Document {
    fn parse(file: &Path, bytes: &[u8]) -> Result<Self, ReadError> {
        let source = || Cursor::new(bytes.to_vec());
        let (dataset, style) = read(source(), file).map_err(|fault| fault.in_file(file))?;
        let csv = open(source()).ok().flatten().filter(|_| !bytes.starts_with(&[0x1f]));
        let csv = csv.ok_or_else(|| ReadError::new(file, "it is compressed: unpack it to change it"))?;

        // The user's own columns need not be UTF-8, so only UTF-16 is decoded.
        let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
        let decoded = (encoding != UTF_8).then(|| encoding.decode_without_bom_handling(bytes).0);
        let mut rest = decoded.as_deref().map_or(bytes, str::as_bytes);

        let header = csv.lines().number();
        let mut rows: HashMap<_, _> = dataset.rows.iter().map(|row| (row.line, row)).collect();
        let (mut records, mut text) = (Vec::new(), Vec::new());
        for line in 1.. {
            if rest.is_empty() {
                break;
            }
            let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            let ending =
                ["\r\n", "\n", "\r"].into_iter().find(|end| rest[length..].starts_with(end.as_bytes()));
            let ending = ending.unwrap_or_default();
            text.extend(&rest[..length]);
            rest = &rest[length + ending.len()..];
            let values = rows.remove(&line).map(|row| RowValues::of(row, &dataset));
            let may_go_on = values.is_none() && line > header && !text.starts_with(b"# ") && !rest.is_empty();
            if may_go_on && cells(&text, style.separator).last().is_some_and(|cell| is_open(cell)) {
                text.extend(ending.as_bytes());
            } else {
                records.push(Record { values, text: std::mem::take(&mut text), ending });
            }
        }
        Ok(Self { encoding, style, headings: csv.headings, header: header as usize - 1, records })
    }

    fn into_bytes(self) -> Vec<u8> {
        let (usual, count) = (self.ending(), self.records.len());
        let mut text = Vec::new();
        for (place, record) in self.records.iter().enumerate() {
            text.extend(&record.text);
            text.extend(
                if record.ending.is_empty() && place + 1 < count { usual } else { record.ending }.bytes(),
            );
        }
        if self.encoding == UTF_8 {
            return text;
        }
        let mut bytes = Vec::new();
        extend(&mut bytes, &String::from_utf8_lossy(&text), self.encoding);
        bytes
    }

    fn ending(&self) -> &'static str {
        Some(self.records[self.header].ending).filter(|ending| !ending.is_empty()).unwrap_or("\n")
    }

    /// Adds an empty column, unless the file has one of this meaning.
    fn add_column(&mut self, heading: &str) {
        let column = Column::of(heading);
        let kind = std::mem::discriminant::<Column>;
        if self.style.columns.iter().any(|other| kind(other) == kind(&column)) {
            return;
        }
        let (header, separator) = (self.records[self.header].text.clone(), self.style.separator);
        for record in &mut self.records[self.header..] {
            if record.text == header {
                record.text.extend([separator].iter().chain(heading.as_bytes()));
            } else if record.values.is_some() {
                let mut cells = cells(&record.text, separator);
                cells.resize(self.headings.len() + 1, Vec::new());
                record.text = cells.join(&separator);
            }
        }
        self.headings.push(heading.to_owned());
        self.style.columns.push(column);
    }

    fn find(&self, test: impl Fn(&RowValues) -> bool) -> Option<usize> {
        self.records.iter().position(|record| record.values.as_ref().is_some_and(&test))
    }

    /// Makes one edit, and returns the one that undoes it.
    fn apply(&mut self, edit: &RowEdit, file: &Path) -> Result<RowEdit, EditError> {
        let separator = self.style.separator;
        let (place, old) = match (&edit.before, &edit.original) {
            (Some(before), _) => {
                let place =
                    self.find(|row| row.is_same(before)).or_else(|| self.find(|row| row.is_span_of(before)));
                let place = place.ok_or(EditError::Stale)?;
                (place, Some(self.records.remove(place)))
            }
            (None, Some(original)) => (original.place.clamp(self.header + 1, self.records.len()), None),
            (None, None)
                if self.find(|row| edit.after.as_ref().is_some_and(|new| row.is_span_of(new))).is_some() =>
            {
                return Err(EditError::Duplicate);
            }
            (None, None) => (self.records.len(), None),
        };
        let old_cells = old.as_ref().map(|old| cells(&old.text, separator)).unwrap_or_default();
        if let Some(after) = &edit.after {
            let row =
                self.style.format(&[after.into()], "\n").map_err(|cause| WriteError::io(file, cause))?;
            let fresh = cells(row.trim_end_matches('\n').as_bytes(), separator);
            let cell = |(index, (&column, fresh)): (usize, (&Column, Vec<u8>))| {
                if edit.before.as_ref().is_some_and(|before| before.agrees(after, column)) {
                    return old_cells.get(index).cloned().unwrap_or_default();
                }
                let fresh = match (column, &after.person) {
                    (Column::Person, Some(person)) => quote(as_text(person).as_bytes(), separator),
                    _ => fresh,
                };
                edit.original
                    .as_ref()
                    .and_then(|original| self.original_cell(original, index))
                    .unwrap_or(fresh)
            };
            let text =
                self.style.columns.iter().zip(fresh).enumerate().map(cell).collect_vec().join(&separator);
            let ending = old.as_ref().map_or(self.ending(), |old| old.ending);
            self.records.insert(place, Record { values: Some(after.clone()), text, ending });
        }
        let cells = self.headings.iter().cloned().zip(old_cells).collect();
        Ok(RowEdit {
            before: edit.after.clone(),
            after: edit.before.clone(),
            original: old.map(|_| Original { place, separator, cells }),
        })
    }

    /// How a row once had its cell in a column, if that can stand in the file as it is now saved.
    fn original_cell(&self, original: &Original, column: usize) -> Option<Vec<u8>> {
        let heading = &self.headings[column];
        let namesakes = self.headings[..column].iter().filter(|other| *other == heading).count();
        let (_, cell) = original.cells.iter().filter(|(other, _)| other == heading).nth(namesakes)?;
        match self.style.columns[column] {
            _ if original.separator == self.style.separator => Some(cell.clone()),
            Column::Other if cell.starts_with(b"\"") => Some(cell.clone()),
            Column::Other => Some(quote(cell, self.style.separator)),
            _ => None,
        }
    }
}

/// A row's cells, each with its quotes. The `csv` crate would give them without.
fn cells(row: &[u8], separator: u8) -> Vec<Vec<u8>> {
    let mut cells: Vec<Vec<u8>> = Vec::new();
    for piece in row.split(|&byte| byte == separator) {
        match cells.last_mut().filter(|cell| is_open(cell)) {
            Some(cell) => cell.extend([separator].iter().chain(piece)),
            None => cells.push(piece.to_vec()),
        }
    }
    cells
}

/// A cell's text, in quotes if it needs them.
fn quote(text: &[u8], separator: u8) -> Vec<u8> {
    if !text.contains(&separator) && !text.contains(&b'"') {
        return text.to_vec();
    }
    let doubled = text.split(|&byte| byte == b'"').collect_vec().join(&b"\"\""[..]);
    [&b"\""[..], &doubled, b"\""].concat()
}

/// Whether a cell begins with a quote that it does not close.
fn is_open(cell: &[u8]) -> bool {
    let runs = || cell[1..].split(|&byte| byte != b'"');
    cell.starts_with(b"\"") && runs().all(|quotes| quotes.len() % 2 == 0)
}
