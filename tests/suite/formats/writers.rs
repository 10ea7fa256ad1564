//! What is written reads back, and nothing is overwritten unasked.

use std::fs;
use std::path::Path;
use std::process::Command;

use gramline::formats::{ReadOptions, RecordingWriter, WriteError, read_frames, write_table};
use gramline::skeleton::{Dims, Frame};

use super::{frame, refused};
use crate::support::Run;

fn take(count: u32) -> Vec<Frame> {
    (0..count).map(|index| frame(f64::from(index) / 30.0, "kinect-v1", Dims::Three)).collect()
}

fn read(path: &Path) -> Vec<Frame> {
    read_frames(path, &ReadOptions::default()).unwrap()
}

#[test]
fn a_recording_is_whole_after_every_frame() {
    let (folder, frames) = (tempfile::tempdir().unwrap(), take(4));
    for name in ["take.jsonl", "take.jsonl.gz"] {
        let path = folder.path().join(name);
        let mut writer = RecordingWriter::create(&path, false).unwrap();
        for (index, frame) in frames.iter().enumerate() {
            writer.write(frame, Some("cam")).unwrap();
            assert_eq!(read(&path), frames[..=index]);
        }
        writer.finish().unwrap();
        assert!(matches!(RecordingWriter::create(&path, false), Err(WriteError::Exists(_))));
        assert_eq!(read(&path), frames);
        RecordingWriter::create(&path, true).unwrap().finish().unwrap();
        assert_eq!(read(&path), []);
    }
}

/// Runs itself again under a limit on the size of files, which fails a write part-way as a full disk does.
#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn a_full_disk_keeps_the_complete_frames() {
    const PATH: &str = "GRAMLINE_TEST_LIMITED_FILE";
    let frames = take(200);
    if let Some(path) = std::env::var_os(PATH) {
        let mut writer = RecordingWriter::create(path.as_ref(), false).unwrap();
        return refused(frames.iter().try_for_each(|frame| writer.write(frame, None)), "cannot write");
    }
    let folder = tempfile::tempdir().unwrap();
    for name in ["take.jsonl", "take.jsonl.gz"] {
        let path = folder.path().join(name);
        let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" formats::writers::a_full_disk";
        Command::new("sh")
            .args(["-c", script])
            .arg(std::env::current_exe().unwrap())
            .env(PATH, &path)
            .succeeds();
        let kept = read(&path);
        assert!((3..200).contains(&kept.len()) && frames.starts_with(&kept), "{}", kept.len());
        assert!(name.ends_with("gz") || fs::read(&path).unwrap().ends_with(b"}\n"));
    }
}

#[test]
fn a_table_reads_back_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let mut frames = take(5);
    frames.iter_mut().for_each(|frame| frame.people[0].id = None);
    frames[3].people.clear();
    for name in ["take.csv", "take.csv.gz"] {
        let path = folder.path().join(name);
        write_table(&path, &frames).unwrap();
        assert!(matches!(write_table(&path, &frames[..1]), Err(WriteError::Exists(_))));
        assert_eq!(read(&path), frames);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    frames.push(frame(1.0, "coco-18", Dims::Two));
    refused(write_table(&folder.path().join("mixed.csv"), &frames), "one layout");
}

#[test]
#[cfg(unix)]
fn replacing_a_file_keeps_its_permissions_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use gramline::formats::write_atomically;

    let folder = tempfile::tempdir().unwrap();
    let [file, link, plain] = ["file", "link", "plain"].map(|name| folder.path().join(name));
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    write_atomically(&file, b"old").unwrap();
    fs::write(&plain, "").unwrap();
    assert_eq!(mode(&file), mode(&plain));

    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    write_atomically(&link, b"new").unwrap();
    assert_eq!((fs::read(&file).unwrap(), mode(&file), link.is_symlink()), (b"new".to_vec(), 0o640, true));
    refused(write_atomically(&folder.path().join("absent/file"), b""), "absent/file");
}
