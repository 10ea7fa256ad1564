//! Changing rows of `labels.csv`, and undoing it.

use std::fs;
use std::path::Path;

use gramline::formats::{Dataset, EditError, RowEdit, RowValues, edit_rows};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

/// As a German spreadsheet and its owner left it, with a note in Latin-1.
const OWNED: &[u8] = b"\xef\xbb\xbfSession 3\r\nNote;Recording;Label;Start (ms);End (ms)\r\n\
    \"two\r\nlines; \"\"quoted\"\"\";a.csv;wave;1000,50;2000\r\n\r\n# it's \"odd\r\n\
    gr\xfc\xdfe; a.csv ;\"kick\";3000;4000\r\n5\" tall;b.csv;none;;\r\n";

fn folder(labels: &[u8]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("labels.csv"), labels).unwrap();
    folder
}

fn bytes(folder: &Path) -> Vec<u8> {
    fs::read(folder.join("labels.csv")).unwrap()
}

fn rows(folder: &Path) -> Vec<RowValues> {
    let dataset = Dataset::open(folder).unwrap();
    dataset.rows.iter().map(|row| RowValues::of(row, &dataset)).collect()
}

fn edit(
    folder: &Path,
    before: Option<&RowValues>,
    after: Option<RowValues>,
) -> Result<Vec<RowEdit>, EditError> {
    edit_rows(folder, &[RowEdit::new(before.cloned(), after)])
}

fn span(label: &str, start: f64) -> RowValues {
    let (label, end) = (Some(label.into()), Some(start + 1.0));
    RowValues { recording: "a.csv".into(), label, start: Some(start), end, ..RowValues::default() }
}

#[test]
fn only_the_cell_that_changes_is_rewritten() {
    let folder = folder(OWNED);
    let wave = &rows(folder.path())[0];
    edit(folder.path(), Some(wave), Some(RowValues { end: Some(2.2505), ..wave.clone() })).unwrap();
    let at = OWNED.windows(5).position(|part| part == b";2000").unwrap();
    assert_eq!(bytes(folder.path()), [&OWNED[..at], b";2250,5", &OWNED[at + 5..]].concat());
}

#[test]
fn missing_columns_are_added() {
    let folder = folder(b"recording,label,note\na.csv,wave\nb.csv,kick,fine");
    let row = RowValues { person: Some("=7, left".into()), ..span("=cmd", 2.0) };
    edit(folder.path(), None, Some(row.clone())).unwrap();
    let expected = "recording,label,note,start,end,person\na.csv,wave,,,,\nb.csv,kick,fine,,,\n\
                    a.csv,'=cmd,,2,3,\"'=7, left\"\n";
    assert_eq!(String::from_utf8(bytes(folder.path())).unwrap(), expected);
    assert_eq!(rows(folder.path())[2], row);
}

#[test]
fn an_edit_finds_its_row_after_another_program_has_saved() {
    let folder = folder(b"recording,label,start,end,note\na.csv,wave,1.5,2.5,a;b\na.csv,kick,3,4,\n");
    let undo = edit(folder.path(), Some(&span("wave", 1.5)), None).unwrap();
    let saved = "note;label;recording;start;end\nnew;duck;a.csv;5,5;6,5\nmine;kick;a.csv;3;4\n";
    fs::write(folder.path().join("labels.csv"), saved).unwrap();

    edit(folder.path(), Some(&span("kick", 3.0)), Some(span("punch", 3.0))).unwrap();
    edit_rows(folder.path(), &undo).unwrap();
    let expected = "note;label;recording;start;end\n\"a;b\";wave;a.csv;1,5;2,5\n\
                    new;duck;a.csv;5,5;6,5\nmine;punch;a.csv;3;4\n";
    assert_eq!(String::from_utf8(bytes(folder.path())).unwrap(), expected);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let folder = folder(OWNED);
    let (path, kick) = (folder.path(), span("kick", 3.0));
    let both = [RowEdit::new(Some(kick.clone()), None), RowEdit::new(Some(span("duck", 9.0)), None)];
    assert!(matches!(edit_rows(path, &both), Err(EditError::Stale)));
    assert!(matches!(edit(path, None, Some(kick.clone())), Err(EditError::Duplicate)));
    let backwards = edit(path, Some(&kick), Some(RowValues { end: Some(1.0), ..kick.clone() }));
    assert!(backwards.unwrap_err().to_string().contains("after its end"));
    assert_eq!(bytes(path), OWNED);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn edits_do_what_they_say_and_are_undone_byte_for_byte(
        steps in prop::collection::vec((0..3u8, 0..9usize, "[a-c;\",=']{1,4}"), 1..6),
        wide: bool,
    ) {
        let text = String::from_utf8_lossy(OWNED);
        let original = if wide { text.encode_utf16().flat_map(u16::to_le_bytes).collect() } else { OWNED.to_vec() };
        let folder = folder(&original);
        let (mut expected, mut undos) = (rows(folder.path()), Vec::new());
        for (number, (kind, place, label)) in steps.into_iter().enumerate() {
            let (new, place) = (span(&label, 10.25 + number as f64), place % expected.len().max(1));
            let (before, after) = match kind {
                1 if !expected.is_empty() => (Some(expected.remove(place)), None),
                2 if !expected.is_empty() => (Some(std::mem::replace(&mut expected[place], new.clone())), Some(new)),
                _ => {
                    expected.push(new.clone());
                    (None, Some(new))
                }
            };
            undos.push(edit(folder.path(), before.as_ref(), after).unwrap());
            prop_assert_eq!(&rows(folder.path()), &expected);
        }
        for undo in undos.iter().rev() {
            edit_rows(folder.path(), undo).unwrap();
        }
        prop_assert_eq!(bytes(folder.path()), original);
    }
}
