//! `labels.csv`: reading it, loading its recordings, and adding to it.

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use gramline::formats::{BACKGROUND, Dataset, NewRow, ReadError, ReadOptions, append_rows};
use tempfile::TempDir;

use super::{refused, utf16};

const CLEAN: &str =
    "recording,subject,label,start,end\na.csv,ana,wave,0.25,0.5\nb.csv,,none,,\na.csv,ana,,1,\n";

type Cells = (String, Option<String>, Option<String>, Option<f64>, Option<f64>);

fn read(bytes: impl Into<Vec<u8>>) -> Result<Dataset, ReadError> {
    Dataset::from_reader(Cursor::new(bytes.into()), Path::new("data/labels.csv"))
}

fn cells(dataset: Dataset) -> Vec<Cells> {
    let name = |index: usize| dataset.recordings[index].name.clone();
    dataset
        .rows
        .into_iter()
        .map(|row| (name(row.recording), row.subject, row.label, row.start, row.end))
        .collect()
}

/// A data set with these labels, and two recordings that end at 1.5 s.
fn folder(labels: impl AsRef<[u8]>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("labels.csv"), labels).unwrap();
    for name in ["a.csv", "b.csv"] {
        fs::write(folder.path().join(name), "t,a_x,a_y\n0,1,2\n1.5,1,2\n").unwrap();
    }
    folder
}

fn take(label: &str) -> NewRow {
    NewRow {
        recording: "c.jsonl".into(),
        subject: "ben".into(),
        label: label.into(),
        start: Some(1.5),
        end: Some(2.25),
    }
}

#[test]
fn rows_keep_their_lines_and_share_their_recordings() {
    let dataset = read(format!("My takes\r\n\r\n{}", CLEAN.replace('\n', "\r\n"))).unwrap();
    let rows: Vec<_> = dataset.rows.iter().map(|row| (row.line, row.recording)).collect();
    assert_eq!(rows, [(4, 0), (5, 1), (6, 0)]);
    assert_eq!(dataset.recordings[1].path, Path::new("data/b.csv"));
    let cells = cells(dataset);
    assert_eq!(cells[0], ("a.csv".into(), Some("ana".into()), Some("wave".into()), Some(0.25), Some(0.5)));
    assert_eq!(cells[1], ("b.csv".into(), None, Some(BACKGROUND.into()), None, None));
    assert_eq!(cells[2], ("a.csv".into(), Some("ana".into()), None, Some(1.0), None));
}

#[test]
fn a_spreadsheets_file_gives_the_clean_files_rows() {
    let variants = [
        CLEAN.replace(',', ";").replace(";0.", ";0,"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ", "),
        CLEAN.replace("0.25,0.5", "\"0,25\",\"0,5\""),
        CLEAN.replace(
            "recording,subject,label,start,end",
            "\u{feff}Recording,SUBJECT, Label ,Start (s),End (s),Notes",
        ),
        CLEAN.replace("start,end", "start_ms,end_ms").replace("0.25,0.5", "250,500").replace(",1,", ",1000,"),
        CLEAN.replace("none,,", "None").replace("ana,,", "ANA,,"),
        format!("Recordings,,,,\n,,,,\n{CLEAN},,,,\n\n"),
        format!("Recordings\n{CLEAN}"),
        CLEAN.replace("end\n", "end\n,-,,s,ms\n").replace("0.5", "500"),
    ];
    let clean = cells(read(CLEAN).unwrap());
    for variant in variants {
        assert_eq!(read(variant.as_str()).map(cells).as_ref(), Ok(&clean), "{variant:?}");
    }
    assert_eq!(cells(read(utf16(CLEAN)).unwrap()), clean);
}

#[test]
fn a_fault_names_its_line_and_cause() {
    let cases = [
        (CLEAN.replace("0.25", "0:25"), "line 2: `0:25` is not a number"),
        (CLEAN.replace("0.25,0.5", "0,25,0,5"), "line 2: the row has 7 cells"),
        (CLEAN.replace("0.25", "0.75"), "line 2: the span starts at 0.75 s, after its end"),
        (CLEAN.replace("0.25", "n/a"), "line 2: one end of the span is not a number"),
        (CLEAN.replace("b.csv", ""), "line 3: the row names no recording"),
        (CLEAN.replace("none", "Wave"), "line 3: the labels `wave` and `Wave` differ only in case"),
        (CLEAN.replace("start,end", "start_frame,end_frame"), "the column `start_frame` is unknown"),
        (CLEAN.replace("end", "stop"), "both `start` and `end`"),
        (CLEAN.replace("subject", "label"), "two columns are headed `label`"),
        (CLEAN.replace("recording", "file"), "no header such as `recording,subject,label,start,end`"),
    ];
    for (text, words) in cases {
        refused(read(text), words);
    }
    refused(read(&b"recording,label\na.csv,gr\xfc\xdfen\n"[..]), "save the file as CSV UTF-8");
}

#[test]
fn each_recording_is_loaded_once() {
    let folder = folder(format!("{CLEAN}./a.csv,ana,wave,,\n.\\b.csv,ana,wave,,\n"));
    let calls = AtomicUsize::new(0);
    let loaded = Dataset::open(folder.path()).unwrap().load(&ReadOptions::default(), |index, frames| {
        calls.fetch_add(1, Ordering::Relaxed);
        (index, frames.len())
    });
    assert_eq!((loaded.unwrap(), calls.into_inner()), (vec![(0, 2), (1, 2)], 2));
}

#[test]
fn loading_names_a_missing_recording_and_spans_in_milliseconds() {
    let load = |labels: &str| {
        let folder = folder(labels);
        Dataset::open(folder.path())?.load(&ReadOptions::default(), |_, _| ())
    };
    refused(load(&CLEAN.replace("b.csv", "c.csv")), "line 3: the recording");
    refused(load(&CLEAN.replace("0.25,0.5", "0,500")), "start_ms and end_ms");
    assert!(load(&CLEAN.replace("0.25,0.5", "100,101")).is_ok());
}

#[test]
fn a_data_set_is_told_from_a_recording() {
    let folder = folder(CLEAN);
    let found = ["", "labels.csv", "a.csv", "absent"].map(|name| Dataset::is_at(&folder.path().join(name)));
    assert_eq!(found, [true, true, false, false]);
    fs::rename(folder.path().join("labels.csv"), folder.path().join("Labels.CSV")).unwrap();
    assert_eq!(Dataset::open(folder.path()).unwrap().rows.len(), 3);
    refused(Dataset::open(tempfile::tempdir().unwrap().path()), "it has no labels.csv");
}

#[test]
fn new_rows_follow_the_users_file() {
    let old =
        "\u{feff}Takes\r\nLabel;Notes;Recording;Start;End;Subject\r\nwave;\"good; fast\";a.csv;0,5;1;ana";
    let new = format!("{old}\r\nstop;;c.jsonl;1,5;2,25;ben\r\n");
    for (old, new) in
        [(old.as_bytes().to_vec(), new.clone().into_bytes()), (utf16(&old[3..]), utf16(&new[3..]))]
    {
        let folder = folder(old);
        append_rows(folder.path(), &[take("stop")]).unwrap();
        assert_eq!(fs::read(folder.path().join("labels.csv")).unwrap(), new);
    }
}

#[test]
fn labels_stay_text_in_a_spreadsheet_and_read_back() {
    let labels = [
        "=HYPERLINK(\"x\",\"y\")",
        "+1",
        "-up",
        "@a",
        "'quoted",
        "007",
        "1/2",
        "3",
        "a, \"b\"\nc",
        "grüßen",
        "# 1",
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new");
    append_rows(&path, &labels.map(take)).unwrap();
    let read: Vec<_> = Dataset::open(&path).unwrap().rows.into_iter().map(|row| row.label.unwrap()).collect();
    assert_eq!(read, labels);
    for record in csv::Reader::from_path(path.join("labels.csv")).unwrap().records() {
        let label = &record.unwrap()[2];
        assert!(!label.starts_with(['=', '+', '-', '@', '0', '1']), "{label}");
    }
}

#[test]
fn rows_that_cannot_be_added_leave_the_file_alone() {
    for (old, words) in [
        ("recording,label\na.csv,wave\n", "`start` and `end`"),
        (CLEAN, "only in case"),
        ("notes\n", "no header"),
    ] {
        let folder = folder(old);
        refused(append_rows(folder.path(), &[take("stop"), take("Wave")]), words);
        assert_eq!(fs::read_to_string(folder.path().join("labels.csv")).unwrap(), old);
    }
}

#[test]
fn writers_at_once_lose_no_rows() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..3).for_each(|_| append_rows(folder.path(), &[take("wave")]).unwrap()));
        }
    });
    assert_eq!(Dataset::open(folder.path()).unwrap().rows.len(), 12);
}
