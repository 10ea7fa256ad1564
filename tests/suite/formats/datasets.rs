//! `labels.csv`: reading it, loading its recordings, and adding to it.

use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use gramline::formats::{BACKGROUND, Dataset, NewRow, ReadError, ReadOptions, append_rows, read_splits};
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
        format!("Recordings\n{CLEAN}Total,,,1.25,0.5\n"),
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
        (CLEAN.replace("0.25", "soon"), "line 2: `soon` is not a number"),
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

#[test]
fn spans_may_be_clock_times_or_dates() {
    let cases = [
        ("1:02.5", 62.5),
        ("75:00", 4500.0),
        ("\"01:00:02,25\"", 3602.25),
        ("00:00:02:250", 2.25),
        ("12:00:01 AM", 1.0),
        ("1:00:01 pm", 46_801.0),
        ("1 days 00:00:01.5", 86_401.5),
        ("01/03/2026 00:01:01", 61.0),
        ("1970-01-02 00:00:01.5", 86_401.5),
        ("1970/01/02 00:01", 86_460.0),
        ("1970-01-02T00:00:01Z", 86_401.0),
        ("1970-01-02T01:30:01+01:30", 86_401.0),
        ("1970-01-01 19:00:01 -0500", 86_401.0),
    ];
    let start =
        |cell| read(format!("recording,label,start,end\na.csv,wave,{cell},\n")).map(|set| set.rows[0].start);
    for (cell, seconds) in cases {
        assert_eq!(start(cell), Ok(Some(seconds)), "{cell}");
    }
    for cell in ["1:75", "00:00:01:12", "-0:01", "at 1:00", "1:00 sharp"] {
        refused(start(cell), "is not a number");
    }
}

#[test]
fn an_accented_name_has_one_spelling_and_finds_its_file() {
    let folder =
        folder("recording,subject,label\nA.CSV,Zo\u{eb},caf\u{e9}\n\u{e9}.csv,ZOE\u{308},cafe\u{301}\n");
    fs::rename(folder.path().join("b.csv"), folder.path().join("e\u{301}.csv")).unwrap();
    let dataset = Dataset::open(folder.path()).unwrap();
    assert!(dataset.recordings.iter().all(|source| source.path.exists()));
    for row in dataset.rows {
        assert_eq!((row.subject.as_deref(), row.label.as_deref()), (Some("Zo\u{eb}"), Some("caf\u{e9}")));
    }
}

#[test]
fn two_labels_on_one_span_are_named() {
    let check = |rows: &str| read(format!("recording,label,start,end\n{rows}")).unwrap().check_labels();
    let words = "line 4: the same span of `a` has two labels, `stop` here and `wave` on line 2";
    refused(check("a,wave,1,3\na,wave,5,6\na,stop,1.05,3\n"), words);
    refused(check("a,wave,,\nb,wave,,\na,stop,,\n"), words);
    assert_eq!(check("a,none,,\na,wave,1,3\na,wave,1,3\na,,1,3\na,stop,2.5,4\nb,stop,1,3\n"), Ok(()));
}

#[test]
fn a_subfolder_for_each_label_is_a_data_set() {
    let folder = tempfile::tempdir().unwrap();
    let touch = |name: &str| {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), "").unwrap();
    };
    touch("wave/1.MP4");
    refused(Dataset::open(folder.path()), "it holds videos, such as `1.MP4`");
    let expected = [
        ("None/idle.jsonl.gz", None, BACKGROUND),
        ("wave/2.csv", None, "wave"),
        ("wave/10.npy", None, "wave"),
        ("wave/ana/1.CSV", Some("ana"), "wave"),
        ("wave/clip", None, "wave"),
    ];
    expected[..4].iter().for_each(|(name, ..)| touch(name));
    ["wave/clip/v_000000000000_keypoints.json", "wave/._2.csv", "wave/notes.md", ".git/a.json"]
        .into_iter()
        .for_each(touch);
    let expected = expected
        .map(|(name, subject, label)| (name.into(), subject.map(Into::into), Some(label.into()), None, None));
    assert!(Dataset::is_at(folder.path()) && !Dataset::is_at(&folder.path().join("wave/clip")));
    assert_eq!(cells(Dataset::open(folder.path()).unwrap()), expected);

    append_rows(folder.path(), &[take("stop")]).unwrap();
    assert_eq!(
        cells(Dataset::open(folder.path()).unwrap())[..5],
        expected,
        "a first labels.csv hides nothing"
    );
}

#[test]
fn splits_name_subjects_in_any_case_and_dialect() {
    let dataset = read("recording,subject\na,Ana Li\nb,07\nc,zo\u{eb}\n").unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let splits = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        read_splits(file.path(), &dataset).unwrap()
    };
    for text in [
        "Ana Li,07\nzo\u{eb}\n",
        "Splits;\r\n;\r\n\"ANA LI\";7\r\n# last\r\nZOE\u{308};\r\n",
        "ana li | 7E+00\rzo\u{eb}",
    ] {
        assert_eq!(splits(text.as_bytes()), [vec!["Ana Li", "07"], vec!["zo\u{eb}"]], "{text:?}");
    }
    assert_eq!(splits(&utf16("7 zo\u{eb}\n7, ben\n")), [["07", "zo\u{eb}"], ["07", "ben"]]);
}
