//! The confusion matrices.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::sync::Arc;

use super::escaped;
use super::mistakes::{Mistake, mistakes};
use crate::training::evaluation::{ClipResults, StreamResults};

/// The columns that fit across a sheet of paper. A wider matrix is drawn in parts.
const PAGE_COLUMNS: usize = 22;

/// Counts by truth and answer. The labels come first on both sides, and then the other outcomes.
pub(super) struct Matrix<'a> {
    labels: &'a [Arc<str>],
    other_rows: &'static [&'static str],
    other_columns: &'static [&'static str],
    counts: Vec<Vec<usize>>,
}

impl<'a> Matrix<'a> {
    fn new(labels: &'a [Arc<str>], rows: &'static [&'static str], columns: &'static [&'static str]) -> Self {
        let counts = vec![vec![0; labels.len() + columns.len()]; labels.len() + rows.len()];
        Self { labels, other_rows: rows, other_columns: columns, counts }
    }

    /// The class, number and HTML of each heading along one side. The number tells cut names apart.
    fn headings(&self, others: &[&'static str]) -> Vec<(&'static str, String, Cow<'a, str>)> {
        let labels =
            self.labels.iter().zip(1..).map(|(label, number)| ("label", format!("{number}"), escaped(label)));
        labels.chain(others.iter().map(|&name| ("other", String::new(), name.into()))).collect()
    }
}

pub(super) fn of_clips(results: &ClipResults) -> Matrix<'_> {
    let mut matrix = Matrix::new(&results.labels, &[], &["no answer"]);
    for guess in results.guesses() {
        matrix.counts[guess.truth][guess.label.unwrap_or(results.labels.len())] += 1;
    }
    matrix
}

pub(super) fn of_streams(results: &StreamResults) -> Matrix<'_> {
    let mut matrix = Matrix::new(&results.labels, &["no gesture"], &["missed", "repeat"]);
    let classes = results.labels.len();
    let (no_gesture, missed, repeat) = (classes, classes, classes + 1);
    for playback in &results.playbacks {
        for truth in playback.truths.iter().filter(|truth| truth.delay.is_some()) {
            matrix.counts[truth.label][truth.label] += 1;
        }
        for mistake in mistakes(playback) {
            let (row, column) = match mistake {
                Mistake::Missed(truth) => (truth.label, missed),
                Mistake::Repeat(truth) => (truth.label, repeat),
                Mistake::Confused(truth, start) => (truth.label, start.label),
                Mistake::Unprompted(start) => (no_gesture, start.label),
            };
            matrix.counts[row][column] += 1;
        }
    }
    matrix
}

impl Display for Matrix<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let columns = self.labels.len() + self.other_columns.len();
        let width = columns.div_ceil(columns.div_ceil(PAGE_COLUMNS));
        (0..columns).step_by(width).try_for_each(|first| self.part(out, first..columns.min(first + width)))
    }
}

impl Matrix<'_> {
    /// One table, with every row and some of the columns.
    fn part(&self, out: &mut Formatter<'_>, columns: Range<usize>) -> fmt::Result {
        write!(
            out,
            "<div class=scroll><table class=matrix style='--columns:{}'><thead><tr><th>",
            columns.len()
        )?;
        for (class, number, name) in &self.headings(self.other_columns)[columns.clone()] {
            write!(out, "<th scope=col class={class} title=\"{name}\"><bdi>{name}</bdi><i>{number}</i>")?;
        }
        out.write_str("<tbody>")?;
        let sizes: Vec<usize> = self.counts.iter().map(|counts| counts.iter().sum()).collect();
        for (row, (class, number, name)) in self.headings(self.other_rows).into_iter().enumerate() {
            let name = name.replace('_', "_<wbr>");
            write!(out, "<tr><th scope=row class={class}><div><bdi>{name}</bdi><i>{number}</i></div>")?;
            // A row that is no label has no size of its own, and is shaded against the largest.
            let total =
                if row < self.labels.len() { sizes[row] } else { sizes.iter().copied().max().unwrap_or(0) };
            for column in columns.clone() {
                let tint = match column {
                    _ if column == self.labels.len() => "missed",
                    _ if column == row => "right",
                    _ => "wrong",
                };
                match self.counts[row][column] {
                    0 => out.write_str("<td>")?,
                    count => {
                        write!(out, "<td class={tint} style='--share:{}%'>{count}", 10 + 50 * count / total)?
                    }
                }
            }
        }
        out.write_str("</table></div>")
    }
}
