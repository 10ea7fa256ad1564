//! Tests of the command line, and of loading and evaluating data sets.

mod collection;
mod eval;
mod frame;
mod scoring;
mod slips;
mod teach;
mod train;

use std::path::Path;
use std::process::Command;

use crate::support::gramline;

/// The quickest method, for tests that are not about recognition.
const QUICK: &str = "--method lerm --rows 2";

/// The binary with these words as arguments, run in `folder`.
fn command(folder: &Path, words: &str) -> Command {
    let mut command = gramline(words.split_whitespace());
    command.current_dir(folder);
    command
}

fn labels_text(folder: &Path) -> String {
    std::fs::read_to_string(folder.join("labels.csv")).unwrap()
}

fn edit_labels(folder: &Path, edit: impl FnOnce(String) -> String) {
    std::fs::write(folder.join("labels.csv"), edit(labels_text(folder))).unwrap();
}
