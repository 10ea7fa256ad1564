//! Rows and numbers as a spreadsheet saves them, for tables and for `labels.csv`.

use std::io::{self, Read};

use super::error::{Fault, quoted};
use super::limits;
use super::lines::Lines;
use crate::skeleton::TimeUnit;

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many lines of titles and notes may stand above the header.
const TITLE_LINES: usize = 50;
/// Stands between the cells of a row that had quotes, where the file's separator may be text.
const UNIT_SEPARATOR: u8 = 0x1f;

/// The rows below a header.
///
/// Nearly every row has no quotes, and is handed on as it is. The `csv` crate reads the others.
pub(super) struct Sheet {
    csv: csv::Reader<Feed>,
    record: csv::ByteRecord,
    unquoted: Vec<u8>,
    had_quotes: bool,
    /// What stands between cells in the file.
    pub separator: u8,
    /// The header's cells, as [`heading`] spells them.
    pub headings: Vec<String>,
}

/// Gives `csv` one line at a time, so that it never reads past its row.
struct Feed {
    lines: Lines,
    /// How much of the line, and of the whole row, has been given.
    at: usize,
    given: usize,
}

impl Read for Feed {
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

/// The headings in a line, if it is a header with this separator.
fn headings(line: &[u8], separator: u8) -> Option<Vec<String>> {
    let spell = |cell: &[u8]| heading(&String::from_utf8_lossy(cell));
    if !line.contains(&b'"') {
        return Some(line.split(|&byte| byte == separator).map(spell).collect());
    }
    let record = dialect(separator).from_reader(line).into_byte_records().next()?.ok()?;
    Some(record.iter().map(spell).collect())
}

impl Sheet {
    /// Finds the header, and with it the separator: the first line whose headings pass the test.
    pub fn open(mut lines: Lines, is_header: impl Fn(&[String]) -> bool) -> Result<Option<Self>, Fault> {
        for _ in 0..TITLE_LINES {
            if !lines.advance_to_text()? {
                break;
            }
            let line = lines.line();
            let splits =
                SEPARATORS.into_iter().filter(|&separator| separator == b',' || line.contains(&separator));
            let headers = splits.filter_map(|separator| {
                let headings = headings(line, separator)?;
                is_header(&headings).then_some((separator, headings))
            });
            if let Some((separator, headings)) = headers.max_by_key(|(_, headings)| headings.len()) {
                let csv = dialect(separator).from_reader(Feed { lines, at: 0, given: 0 });
                let record = csv::ByteRecord::new();
                return Ok(Some(Self {
                    csv,
                    record,
                    unquoted: Vec::new(),
                    had_quotes: false,
                    separator,
                    headings,
                }));
            }
        }
        Ok(None)
    }

    /// Moves to the next row that is neither empty nor a comment.
    pub fn advance(&mut self) -> Result<bool, Fault> {
        loop {
            let feed = self.csv.get_mut();
            if !feed.lines.advance()? {
                return Ok(false);
            }
            if feed.lines.is_comment() {
                continue;
            }
            self.had_quotes = memchr::memchr(b'"', feed.lines.line()).is_some();
            if self.had_quotes {
                let line = feed.lines.number();
                (feed.at, feed.given) = (0, 0);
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

/// A heading in lower case, with `_` between its words: `Left Wrist.X` and `leftWristX` are `left_wrist_x`.
pub(super) fn heading(cell: &str) -> String {
    let mut heading = String::with_capacity(cell.len());
    let mut last = ' ';
    for letter in cell.chars() {
        if letter.is_alphanumeric() {
            let new_word = !last.is_alphanumeric() || (last.is_lowercase() && letter.is_uppercase());
            if new_word && !heading.is_empty() {
                heading.push('_');
            }
            heading.extend(letter.to_lowercase());
        }
        last = letter;
    }
    heading
}

/// The unit that a word of a [`heading`] names.
pub(super) fn time_unit(word: &str) -> Option<TimeUnit> {
    match word {
        "s" | "sec" | "secs" | "seconds" => Some(TimeUnit::Seconds),
        "ms" | "msec" | "millis" | "milliseconds" => Some(TimeUnit::Milliseconds),
        "us" | "µs" | "usec" | "micros" | "microseconds" => Some(TimeUnit::Microseconds),
        "ns" | "nsec" | "nanos" | "nanoseconds" => Some(TimeUnit::Nanoseconds),
        _ => None,
    }
}

/// Splits a heading such as `time_ms` into its name and its unit.
pub(super) fn split_unit(heading: &str) -> (&str, Option<TimeUnit>) {
    let split = heading.rsplit_once('_').and_then(|(name, word)| Some((name, time_unit(word)?)));
    split.map_or((heading, None), |(name, unit)| (name.strip_suffix("_in").unwrap_or(name), Some(unit)))
}

/// Reads the numbers of one file, which may have decimal points or decimal commas but not both:
/// then `1,234` could be either of two numbers.
#[derive(Default)]
pub(super) struct Numbers {
    /// The decimal mark, once a number has shown it.
    pub mark: Option<u8>,
}

impl Numbers {
    /// The number in a cell, or NaN if it is empty or says that there is none.
    pub fn parse(&mut self, cell: &[u8]) -> Result<f64, String> {
        const NOTHING: [&str; 9] = ["", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"];
        let not_a_number = || format!("{} is not a number", quoted(cell));
        let text = str::from_utf8(cell)
            .map_err(|_| not_a_number())?
            .trim()
            .trim_start_matches('\'')
            .trim_matches('"');
        if NOTHING.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            return Ok(f64::NAN);
        }
        let mark = text.bytes().rfind(|byte| matches!(byte, b'.' | b','));
        let (whole, fraction) =
            mark.and_then(|mark| text.rsplit_once(char::from(mark))).unwrap_or((text, ""));
        let mut plain = whole.replace('−', "-");
        let is_group_mark = |c: char| {
            matches!(c, '.' | ',' | ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’')
                && Some(c) != mark.map(char::from)
        };
        if plain.split(is_group_mark).skip(1).all(|group| group.len() == 3) {
            plain.retain(|c| !is_group_mark(c));
        }
        if mark.is_some() {
            plain.extend([".", fraction]);
        }
        let number = fast_float2::parse(&plain).map_err(|_| not_a_number())?;
        match (mark, self.mark) {
            (Some(mark), Some(earlier)) if mark != earlier => {
                let earlier = if earlier == b',' { "commas" } else { "points" };
                Err(format!(
                    "{} is ambiguous, as other numbers have decimal {earlier}: use one mark, and no thousands separators",
                    quoted(cell)
                ))
            }
            _ => {
                self.mark = self.mark.or(mark);
                Ok(number)
            }
        }
    }
}
