//! The confusion matrices.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use super::escaped;
use crate::training::evaluation::{ClipResults, StreamResults};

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

    /// The class and text of each heading along one side.
    fn headings(&self, others: &'static [&'static str]) -> impl Iterator<Item = (&'static str, &'a str)> {
        self.labels.iter().map(|label| ("label", &**label)).chain(others.iter().map(|&name| ("other", name)))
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
        for truth in &playback.truths {
            matrix.counts[truth.label][if truth.delay.is_some() { truth.label } else { missed }] += 1;
        }
        for start in playback.starts.iter().filter(|start| !start.hit) {
            let during = playback.truths.iter().filter(|truth| truth.covers(start.t));
            match during.max_by_key(|truth| truth.label == start.label) {
                Some(truth) if truth.label == start.label => matrix.counts[truth.label][repeat] += 1,
                Some(truth) => matrix.counts[truth.label][start.label] += 1,
                None => matrix.counts[no_gesture][start.label] += 1,
            }
        }
    }
    matrix
}

impl Display for Matrix<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("<table class=matrix><tr><th>")?;
        for (class, name) in self.headings(self.other_columns) {
            write!(out, "<th scope=col class={class}><span>{}</span>", escaped(name))?;
        }
        for (row, (class, name)) in self.headings(self.other_rows).enumerate() {
            write!(out, "<tr><th scope=row class={class}>{}", escaped(name))?;
            // A row that is no label has no size of its own, and is shaded against the largest.
            let sizes = self.counts.iter().map(|counts| counts.iter().sum::<usize>());
            let total = if row < self.labels.len() {
                self.counts[row].iter().sum()
            } else {
                sizes.max().unwrap_or(0)
            };
            for (column, &count) in self.counts[row].iter().enumerate() {
                let tint = match column {
                    _ if column == self.labels.len() => "missed",
                    _ if column == row => "right",
                    _ => "wrong",
                };
                match count {
                    0 => out.write_str("<td>")?,
                    _ => {
                        write!(out, "<td class={tint} style='--share:{}%'>{count}", 10 + 50 * count / total)?
                    }
                }
            }
        }
        out.write_str("</table>")
    }
}
