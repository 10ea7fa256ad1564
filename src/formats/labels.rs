//! Reads and extends `labels.csv`.

pub(super) mod edit;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::cells::{Numbers, split_unit};
use super::csv_reader::{CsvReader, SEPARATORS};
use super::dataset::labels_in;
use super::error::{Fault, quoted};
use super::lines::{Lines, text};
use super::names::{PathFinder, folded, normalised};
use super::times::clock_time;
use super::write::{folder, lock_folder};
use super::{
    BACKGROUND, Dataset, NewRow, ReadError, Row, Source, WriteError, label_folders, limits, write_atomically,
};
use crate::skeleton::TimeUnit;

const HEADER: &str = "recording,subject,label,start,end";

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Column {
    Recording,
    Subject,
    Person,
    Label,
    Start(TimeUnit),
    End(TimeUnit),
    Other,
}

impl Column {
    fn of(heading: &str) -> Self {
        let (name, unit) = split_unit(heading);
        match name {
            "recording" | "recordings" => Self::Recording,
            "subject" | "subjects" | "subject_id" => Self::Subject,
            "person" | "person_id" => Self::Person,
            "label" | "labels" => Self::Label,
            "start" | "start_time" => Self::Start(unit.unwrap_or_default()),
            "end" | "end_time" => Self::End(unit.unwrap_or_default()),
            _ => Self::Other,
        }
    }
}

/// How the user's file is written.
pub(super) struct Style {
    columns: Vec<Column>,
    separator: u8,
    decimal_mark: Option<u8>,
}

fn open(bytes: impl Read + Send + 'static) -> Result<Option<CsvReader>, Fault> {
    CsvReader::open(Lines::new(text(bytes)?), &SEPARATORS, |headings, _, _| {
        let has = |column| headings.iter().any(|heading| Column::of(heading) == column);
        // A title may be the one word "Recordings".
        has(Column::Recording) && (has(Column::Label) || has(Column::Subject) || headings == ["recording"])
    })
}

/// Whether a file has the header of a `labels.csv`.
pub(super) fn has_header(file: File) -> bool {
    open(file.take(limits::MESSAGE_BYTES as u64)).is_ok_and(|csv| csv.is_some())
}

fn columns(csv: &CsvReader) -> Result<Vec<Column>, Fault> {
    let columns: Vec<_> = csv.headings.iter().map(|heading| Column::of(heading)).collect();
    let count = |like: Column| {
        columns
            .iter()
            .filter(|&column| std::mem::discriminant(column) == std::mem::discriminant(&like))
            .count()
    };
    let (start, end) = (Column::Start(TimeUnit::Seconds), Column::End(TimeUnit::Seconds));
    let known = [Column::Recording, Column::Subject, Column::Label, start, end];
    if let Some((_, name)) = known.into_iter().zip(HEADER.split(',')).find(|&(column, _)| count(column) > 1) {
        return Err(csv.lines().fault(format!("two columns are headed `{name}`")));
    }
    if count(start) != count(end) {
        return Err(csv.lines().fault("the header needs both `start` and `end`, or neither"));
    }
    // Ignoring these would make every take a whole recording.
    let timing = |heading: &&String| {
        matches!(
            heading.split('_').next(),
            Some("start" | "end" | "begin" | "stop" | "from" | "to" | "onset")
        )
    };
    if let Some(heading) = csv.headings.iter().find(timing).filter(|_| count(start) == 0) {
        return Err(csv.lines().fault(format!(
            "the column {} is unknown: head times in seconds `start` and `end`",
            quoted(heading)
        )));
    }
    Ok(columns)
}

/// Reads the contents of the `labels.csv` at `file`.
pub(super) fn read(bytes: impl Read + Send + 'static, file: &Path) -> Result<(Dataset, Style), Fault> {
    let mut csv = open(bytes)?.ok_or_else(|| Fault::fatal(format!("it has no header such as `{HEADER}`")))?;
    let mut columns = columns(&csv)?;
    let mut reader = RowReader { folder: folder(file).to_owned(), ..RowReader::default() };
    let mut rows = Vec::new();
    while csv.advance()? {
        if let Some(units) = csv.units().filter(|_| rows.is_empty()) {
            for (column, stated) in columns.iter_mut().zip(units) {
                if let (Column::Start(unit) | Column::End(unit), Some(stated)) = (column, stated) {
                    *unit = stated;
                }
            }
        } else if !(csv.repeats_header() || columns[0] == Column::Recording && csv.is_total()) {
            csv.check_width()?;
            rows.push(reader.row(&csv, &columns).map_err(|cause| csv.lines().fault(cause))?);
        }
    }
    let style = Style { columns, separator: csv.separator, decimal_mark: reader.numbers.mark };
    Ok((Dataset { file: file.to_owned(), recordings: reader.recordings, rows }, style))
}

/// What the rows so far have established.
#[derive(Default)]
struct RowReader {
    folder: PathBuf,
    paths: PathFinder,
    numbers: Numbers,
    recordings: Vec<Source>,
    by_name: HashMap<String, usize>,
    by_path: HashMap<PathBuf, usize>,
    /// The first spelling of each, by its [`folded`] form.
    subjects: HashMap<String, String>,
    labels: HashMap<String, String>,
}

impl RowReader {
    fn row(&mut self, csv: &CsvReader, columns: &[Column]) -> Result<Row, String> {
        let (mut recording, mut subject, mut label, mut start, mut end) = (None, None, None, None, None);
        let mut person = None;
        for (&column, cell) in columns.iter().zip(csv.cells()) {
            match column {
                Column::Person => person = cell_text(cell)?.map(str::to_owned),
                Column::Recording => recording = cell_text(cell)?.map(|name| self.recording(name)),
                Column::Subject => {
                    let first =
                        |name: &str| self.subjects.entry(folded(name)).or_insert(normalised(name)).clone();
                    subject = cell_text(cell)?.map(first);
                }
                Column::Label => label = cell_text(cell)?.map(|name| self.label(name)).transpose()?,
                Column::Start(unit) => start = self.time(cell, unit)?,
                Column::End(unit) => end = self.time(cell, unit)?,
                Column::Other => {}
            }
        }
        let filled = |(column, cell): &(&Column, &[u8])| {
            matches!(column, Column::Start(_) | Column::End(_)) && !cell.is_empty()
        };
        if start.is_some() != end.is_some() && columns.iter().zip(csv.cells()).filter(filled).count() == 2 {
            return Err("one end of the span is not a number; an empty cell means the recording's own".into());
        }
        if let Some((start, end)) = start.zip(end).filter(|(start, end)| start > end) {
            return Err(format!("the span starts at {start} s, after its end at {end} s"));
        }
        let recording = recording.ok_or("the row names no recording")?;
        Ok(Row { line: csv.lines().number(), recording, subject, person, label, start, end })
    }

    fn recording(&mut self, name: &str) -> usize {
        if let Some(&index) = self.by_name.get(name) {
            return index;
        }
        let path = self.paths.find(&self.folder, name);
        let index = *self
            .by_path
            .entry(fs::canonicalize(&path).unwrap_or_else(|_| path.clone()))
            .or_insert_with(|| {
                self.recordings.push(Source { name: name.to_owned(), path, frames: None });
                self.recordings.len() - 1
            });
        self.by_name.insert(name.to_owned(), index);
        index
    }

    fn label(&mut self, name: &str) -> Result<String, String> {
        if name.eq_ignore_ascii_case(BACKGROUND) {
            return Ok(BACKGROUND.into());
        }
        if name.len() > limits::NAME_BYTES {
            return Err(format!("the label {} is longer than {} bytes", quoted(name), limits::NAME_BYTES));
        }
        let name = normalised(name);
        match self.labels.entry(folded(&name)).or_insert_with(|| name.clone()) {
            first if *first == name => Ok(name),
            first => Err(format!(
                "the labels {} and {} differ only in case: spell them alike, or further apart",
                quoted(first),
                quoted(name)
            )),
        }
    }

    fn time(&mut self, cell: &[u8], unit: TimeUnit) -> Result<Option<f64>, String> {
        if let Some(time) = clock_time(cell) {
            return Ok(Some(time.seconds));
        }
        let time = self.numbers.parse(cell);
        let time =
            time.map_err(|cause| format!("{cause}; `start` and `end` are seconds, or such as 1:02.5"))?;
        if time.is_infinite() {
            return Err(format!("{} is not a time; an empty cell means all of the recording", quoted(cell)));
        }
        Ok(Some(unit.seconds(time)).filter(|time| !time.is_nan()))
    }
}

/// Whether a spreadsheet would take this for a formula, or for a number or a date and rewrite it.
fn looks_active(text: &str) -> bool {
    text.starts_with(|c: char| "=+-@'#.".contains(c) || c.is_ascii_digit())
}

/// A cell's text, without the apostrophe that marks it as text.
fn cell_text(cell: &[u8]) -> Result<Option<&str>, String> {
    let text = str::from_utf8(cell)
        .map_err(|_| format!("{} is not UTF-8: save the file as CSV UTF-8", quoted(cell)))?
        .trim();
    Ok(Some(text.strip_prefix('\'').filter(|rest| looks_active(rest)).unwrap_or(text))
        .filter(|text| !text.is_empty()))
}

/// Marks text with an apostrophe, if a spreadsheet would otherwise compute it or change it.
fn as_text(text: &str) -> Cow<'_, str> {
    let whole_number = text.parse::<u32>().is_ok_and(|number| number.to_string() == text);
    let file_name =
        !text.starts_with(['=', '+', '-', '@', '\'', '#']) && text.contains(".csv") | text.contains(".json");
    if looks_active(text) && !whole_number && !file_name { format!("'{text}").into() } else { text.into() }
}

/// Adds rows to a folder's `labels.csv`, or creates it: all of them or, on any failure, none.
///
/// What the file holds stays byte for byte, and the new rows follow its separator, columns,
/// decimal mark and line endings. A new file first lists the recordings in any subfolders for labels.
pub fn append_rows(folder: &Path, rows: &[NewRow]) -> Result<(), WriteError> {
    rewrite(folder, |file, bytes| {
        let (_, style) = read(Cursor::new(bytes.clone()), file).map_err(|fault| fault.in_file(file))?;
        if rows.iter().any(|row| row.start.or(row.end).is_some())
            && !style.columns.iter().any(|column| matches!(column, Column::Start(_)))
        {
            return Err(
                ReadError::new(file, "it needs the columns `start` and `end` for the new rows").into()
            );
        }
        if rows.iter().any(|row| !row.label.is_empty()) && !style.columns.contains(&Column::Label) {
            return Err(ReadError::new(file, "it needs the column `label` for the new rows").into());
        }
        let (old, encoding, _) = encoding_rs::UTF_8.decode(bytes);
        let new = style.format(rows, &old).map_err(|cause| WriteError::io(file, cause))?;
        extend(bytes, &new, encoding);
        Ok(())
    })
}

/// Has `change` alter the bytes of a folder's `labels.csv`, and saves them if they can still be read.
fn rewrite<T, E: From<WriteError>>(
    folder: &Path,
    change: impl FnOnce(&Path, &mut Vec<u8>) -> Result<T, E>,
) -> Result<T, E> {
    fs::create_dir_all(folder).map_err(|cause| WriteError::Io { path: folder.to_owned(), cause })?;
    // Held to the end, so that two writers do not lose each other's rows.
    let _lock = lock_folder(folder);
    let file = labels_in(folder);
    let listed =
        if file.exists() { Vec::new() } else { label_folders::rows(folder).map_err(WriteError::from)? };
    let mut bytes = match fs::read(&file) {
        Ok(bytes) if !bytes.trim_ascii().is_empty() => bytes,
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            return Err(WriteError::io(&file, cause).into());
        }
        _ => text_of(&listed).map_err(|cause| WriteError::io(&file, cause))?.into_bytes(),
    };
    let result = change(&file, &mut bytes)?;
    read(Cursor::new(bytes.clone()), &file).map_err(|fault| WriteError::from(fault.in_file(&file)))?;
    write_atomically(&file, &bytes)?;
    Ok(result)
}

/// The contents of a `labels.csv` with only these rows.
pub(super) fn text_of(rows: &[NewRow]) -> io::Result<String> {
    let columns = HEADER.split(',').map(Column::of).collect();
    let header = format!("{HEADER}\n");
    let rows = Style { columns, separator: b',', decimal_mark: None }.format(rows, &header)?;
    Ok(header + &rows)
}

fn extend(bytes: &mut Vec<u8>, text: &str, encoding: &'static Encoding) {
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend(text.as_bytes());
    }
}

impl Style {
    /// The text that continues `old` with these rows.
    fn format(&self, rows: &[NewRow], old: &str) -> io::Result<String> {
        let (ending, terminator) = if old.contains("\r\n") {
            ("\r\n", csv::Terminator::CRLF)
        } else {
            ("\n", csv::Terminator::Any(b'\n'))
        };
        let opening = if old.ends_with(['\n', '\r']) { "" } else { ending };
        let mut writer = csv::WriterBuilder::new()
            .delimiter(self.separator)
            .terminator(terminator)
            .from_writer(opening.as_bytes().to_vec());
        let comma = self.decimal_mark.map_or(self.separator == b';', |mark| mark == b',');
        let time = |seconds: Option<f64>, unit: TimeUnit| {
            let text = seconds.map(|seconds| (seconds / unit.seconds(1.0)).to_string()).unwrap_or_default();
            Cow::from(if comma { text.replace('.', ",") } else { text })
        };
        for row in rows {
            let cells = self.columns.iter().map(|&column| match column {
                Column::Recording => as_text(&row.recording),
                Column::Subject => as_text(row.subject.trim()),
                Column::Label => as_text(row.label.trim()),
                Column::Start(unit) => time(row.start, unit),
                Column::End(unit) => time(row.end, unit),
                Column::Person | Column::Other => "".into(),
            });
            writer.write_record(cells.map(Cow::into_owned))?;
        }
        let bytes = writer.into_inner().map_err(csv::IntoInnerError::into_error)?;
        String::from_utf8(bytes).map_err(io::Error::other)
    }
}
