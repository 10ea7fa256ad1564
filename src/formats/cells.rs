//! Headings and numbers, as programs and spreadsheets spell them.

use unicode_normalization::UnicodeNormalization;

use super::error::quoted;
use crate::skeleton::TimeUnit;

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
        let not_a_number = || format!("{} is not a number", quoted(cell));
        let text = str::from_utf8(cell).map_err(|_| not_a_number())?;
        // East Asian keyboards type full-width digits.
        let narrow = text.contains(|c| ('０'..='９').contains(&c)).then(|| text.nfkc().collect::<String>());
        let text = narrow.as_deref().unwrap_or(text).trim().trim_start_matches('\'').trim_matches('"');
        if says_nothing(text) {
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

/// The number in `7`, `007`, `'7`, `7.0` or `7E+00`, as a spreadsheet or pandas may rewrite an id.
pub(super) fn whole_number(text: &str) -> Option<u64> {
    let text = text.trim_start_matches('\'');
    text.parse().ok().or_else(|| {
        // Past 2^53 a float has lost digits, and two ids might become one.
        let number: f64 = text.replace(',', ".").parse().ok()?;
        (number.fract() == 0.0 && (0.0..=2f64.powi(53)).contains(&number)).then_some(number as u64)
    })
}

/// Whether a cell is empty, or says that it has no value.
pub(super) fn says_nothing(text: &str) -> bool {
    let words = ["", "-", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none"];
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The last number in an image's name, before its extension.
pub(super) fn last_number(image: &str) -> Option<u64> {
    let stem = image.rsplit_once('.').map_or(image, |(stem, _)| stem);
    stem.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}
