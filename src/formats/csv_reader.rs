//! Rows as a spreadsheet saves them, for tables and for `labels.csv`.

use std::collections::VecDeque;
use std::io::{self, Read};

use super::cells::{heading, time_unit};
use super::error::Fault;
use super::limits;
use super::lines::Lines;
use crate::skeleton::TimeUnit;

pub(super) const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many lines of titles and notes may stand above the header.
const TITLE_LINES: usize = 50;
/// Stands between the cells of a row that had quotes, where the file's separator may be text.
const UNIT_SEPARATOR: u8 = 0x1f;

/// The rows below a header.
///
/// Nearly every row has no quotes, and is handed on as it is. The `csv` crate reads the others.
pub(super) struct CsvReader {
    csv: csv::Reader<LineSource>,
    record: csv::ByteRecord,
    unquoted: Vec<u8>,
    had_quotes: bool,
    above: VecDeque<Vec<u8>>,
    /// What stands between cells in the file.
    pub separator: u8,
    /// The header's cells, as [`heading`] spells them.
    pub headings: Vec<String>,
}

/// Gives `csv` one line at a time, so that it never reads past its row.
struct LineSource {
    lines: Lines,
    /// How much of the line, and of the whole row, has been given.
    at: usize,
    given: usize,
}

impl Read for LineSource {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.at > self.lines.line().len() {
            if self.given > limits::MESSAGE_BYTES || !self.lines.advance()? {
                return Err(io::Error::other("a quote is never closed"));
            }
            self.at = 0;
        }
        let count = (&self.lines.line()[self.at..]).chain(&b"\n"[..]).read(buffer)?;
        self.at += count;
        self.given += count;
        Ok(count)
    }
}

fn dialect(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder
}

/// The cells of one line.
pub(super) fn split(line: &[u8], separator: u8) -> Vec<String> {
    let text = |cell: &[u8]| String::from_utf8_lossy(cell).into_owned();
    if !line.contains(&b'"') {
        return line.split(|&byte| byte == separator).map(text).collect();
    }
    let records = dialect(separator).from_reader(line).into_byte_records();
    records.take(1).flatten().flat_map(|record| record.iter().map(text).collect::<Vec<_>>()).collect()
}

/// The cells of one line, as [`heading`] spells them.
fn headings(line: &[u8], separator: u8) -> Vec<String> {
    split(line, separator).iter().map(|cell| heading(cell)).collect()
}

impl CsvReader {
    /// How many of the lines above the header are kept, as they may be part of it.
    pub const ROWS_ABOVE: usize = 6;

    /// Finds the header, and with it the separator: the first line whose headings pass the test.
    ///
    /// The test is also given the separator, and whether the line is the first that is no comment.
    pub fn open(
        mut lines: Lines,
        separators: &[u8],
        is_header: impl Fn(&[String], u8, bool) -> bool,
    ) -> Result<Option<Self>, Fault> {
        let (mut above, mut is_first) = (VecDeque::new(), true);
        for _ in 0..TITLE_LINES {
            if !lines.advance_to_text()? {
                break;
            }
            let line = lines.line();
            let in_use = |&&separator: &&u8| match separator {
                b',' => true,
                b' ' => !line.iter().any(|byte| SEPARATORS.contains(byte)),
                _ => line.contains(&separator),
            };
            let headers = separators.iter().filter(in_use).filter_map(|&separator| {
                // NumPy writes a header as a comment.
                let headings = headings(line.strip_prefix(b"# ").unwrap_or(line), separator);
                is_header(&headings, separator, is_first && !lines.is_comment())
                    .then_some((separator, headings))
            });
            if let Some((separator, headings)) = headers.max_by_key(|(_, headings)| headings.len()) {
                let csv = dialect(separator).from_reader(LineSource { lines, at: 0, given: 0 });
                let (record, unquoted) = (csv::ByteRecord::new(), Vec::new());
                return Ok(Some(Self {
                    csv,
                    record,
                    unquoted,
                    had_quotes: false,
                    above,
                    separator,
                    headings,
                }));
            }
            is_first &= lines.is_comment();
            if above.len() == Self::ROWS_ABOVE {
                above.pop_front();
            }
            above.push_back(line.to_vec());
        }
        Ok(None)
    }

    /// The last lines above the header, from the top, as headings. They are given once.
    pub fn rows_above(&mut self) -> Vec<Vec<String>> {
        let row = |line: Vec<u8>| {
            Some(headings(&line, self.separator)).filter(|row| row.len() <= 2 * self.headings.len())
        };
        std::mem::take(&mut self.above).into_iter().filter_map(row).collect()
    }

    /// Makes the next [`advance`](Self::advance) read this line again.
    pub fn repeat(&mut self) {
        self.csv.get_mut().lines.repeat();
    }

    /// Moves to the next row that is neither empty nor a comment.
    pub fn advance(&mut self) -> Result<bool, Fault> {
        loop {
            let source = self.csv.get_mut();
            if !source.lines.advance()? {
                return Ok(false);
            }
            if source.lines.is_comment() {
                continue;
            }
            self.had_quotes = memchr::memchr(b'"', source.lines.line()).is_some();
            if self.had_quotes {
                let line = source.lines.number();
                (source.at, source.given) = (0, 0);
                self.csv.read_byte_record(&mut self.record).map_err(|error| Fault::fatal(error).at(line))?;
                self.unquoted.clear();
                for cell in &self.record {
                    self.unquoted.extend(cell.iter().filter(|&&byte| byte != UNIT_SEPARATOR));
                    self.unquoted.push(UNIT_SEPARATOR);
                }
                self.unquoted.pop();
            }
            let (row, separator) = self.row();
            if row.iter().any(|&byte| byte != separator && !byte.is_ascii_whitespace()) {
                return Ok(true);
            }
        }
    }

    /// The row's cells with no quoting, and the byte that stands between them.
    pub fn row(&self) -> (&[u8], u8) {
        if self.had_quotes { (&self.unquoted, UNIT_SEPARATOR) } else { (self.lines().line(), self.separator) }
    }

    /// The row's cells, trimmed.
    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        let (row, separator) = self.row();
        row.split(move |&byte| byte == separator).map(<[u8]>::trim_ascii)
    }

    /// Whether the row is the header again, as where two files were joined.
    pub fn repeats_header(&self) -> bool {
        self.cells()
            .map(|cell| heading(&String::from_utf8_lossy(cell)))
            .eq(self.headings.iter().map(String::as_str))
    }

    /// Whether the row is a spreadsheet's sum of those above.
    pub fn is_total(&self) -> bool {
        let first = self.cells().next().unwrap_or_default();
        ["total", "total:", "totals", "grand total"]
            .iter()
            .any(|word| first.eq_ignore_ascii_case(word.as_bytes()))
    }

    /// If the row says only in which units the columns are, each column's unit of time.
    pub fn units(&self) -> Option<Vec<Option<TimeUnit>>> {
        let unit = |cell| match heading(&String::from_utf8_lossy(cell)).as_str() {
            "" | "m" | "cm" | "mm" | "px" => Some(None),
            word => time_unit(word).map(Some),
        };
        self.cells().map(unit).collect()
    }

    /// The fault of a row with cells beyond the header's, if it has any.
    pub fn check_width(&self) -> Result<(), Fault> {
        if self.cells().skip(self.headings.len()).all(<[u8]>::is_empty) {
            return Ok(());
        }
        let (cells, columns) = (self.cells().count(), self.headings.len());
        let hint = if self.separator == b',' { "; a cell that holds a comma needs quotes" } else { "" };
        Err(self.lines().fault(format!("the row has {cells} cells, and the header {columns}{hint}")))
    }

    pub fn lines(&self) -> &Lines {
        &self.csv.get_ref().lines
    }
}
