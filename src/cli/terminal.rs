//! What people read: progress bars and tables.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;

use crate::training::Progress;

/// A bar on standard error, if that is a terminal. It leaves no trace.
pub(super) struct Bar(ProgressBar);

impl Bar {
    pub(super) fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:>18} {bar:36} {pos}/{len} {elapsed}");
        let style = style.expect("the template is valid");
        Self(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
    }
}

impl Progress for Bar {
    fn stage(&self, name: &str, steps: usize) {
        log::debug!("{name}: {steps} steps");
        self.0.set_length(steps as u64);
        self.0.set_message(name.to_owned());
        self.0.reset();
    }

    fn step(&self) {
        self.0.inc(1);
        // Warnings are logged between stages, and need a clean line.
        if Some(self.0.position()) == self.0.length() {
            self.0.finish_and_clear();
        }
    }
}

/// A user's text, with nothing in it that a terminal would obey.
pub(super) fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() }).collect()
}

/// Writes rows in columns. Those in `numbers` are set to the right.
pub(super) fn table(
    out: &mut dyn Write,
    rows: &[Vec<String>],
    numbers: std::ops::Range<usize>,
) -> io::Result<()> {
    let rows = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect_vec()).collect_vec();
    let widest =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths = (0..).map_while(widest).collect_vec();
    for row in &rows {
        let mut cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            if numbers.contains(&column) { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        });
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}

/// `1 take`, `2 takes`.
pub(super) fn count(number: usize, thing: &str) -> String {
    format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
}
