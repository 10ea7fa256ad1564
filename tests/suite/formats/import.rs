//! `gramline import`, on small files in the published forms and on the real downloads.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use flate2::write::ZlibEncoder;
use gramline::formats::{Dataset, ReadOptions};
use gramline::skeleton::Frame;
use itertools::Itertools;
use tempfile::TempDir;

use super::{position, times};
use crate::support::{Run, gramline, shared_data};

fn download(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join("in").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

fn import(kind: &str, folder: &TempDir) -> Command {
    let mut command = gramline(["import", kind, "in", "-o", "out"]);
    command.current_dir(folder);
    command
}

fn load(folder: &Path) -> (Dataset, Vec<Vec<Frame>>) {
    let dataset = Dataset::open(folder).unwrap();
    let recordings = dataset.load(&ReadOptions::default(), |_, frames| frames).unwrap();
    (dataset, recordings)
}

/// A MAT-file with one deflated array of doubles.
fn mat_file(name: &str, size: &[u32], values: &[f64]) -> Vec<u8> {
    let element = |kind: u32, data: &[u8]| {
        let padding = if kind == 15 { 0 } else { data.len().next_multiple_of(8) - data.len() };
        [&kind.to_le_bytes(), &(data.len() as u32).to_le_bytes(), data, &vec![0; padding]].concat()
    };
    let parts = [
        element(6, &[6, 0, 0, 0, 0, 0, 0, 0]),
        element(5, &size.iter().flat_map(|length| length.to_le_bytes()).collect_vec()),
        element(1, name.as_bytes()),
        element(9, &values.iter().flat_map(|value| value.to_le_bytes()).collect_vec()),
    ];
    let mut deflated = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    deflated.write_all(&element(14, &parts.concat())).unwrap();
    [&[b' '; 124][..], b"\0\x01IM", &element(15, &deflated.finish().unwrap())].concat()
}

#[test]
fn utkinect_drops_repeated_frames_and_mends_its_spans() {
    let line = |number: u32, x: u32| format!("{number}  {} \r\n", (x..x + 60).join("  "));
    let joints = line(30, 1) + &line(30, 100) + &line(36, 2);
    let spans = b"s03_e01\r\nsitDown: 30 36 \r\ncarry:  NaN NaN\r\npush: 2556 3622\r\n\r\n";
    let folder = download(&[("joints/joints_s03_e01.txt", joints.as_bytes())]);
    import("utkinect", &folder).fails(1, "actionLabel.txt");
    fs::write(folder.path().join("in/actionLabel.txt"), spans).unwrap();
    let log = import("utkinect", &folder).succeeds().stderr;
    assert!(log.contains("left out carry") && log.contains("corrected push"), "{log}");

    let (dataset, recordings) = load(&folder.path().join("out"));
    let rows = dataset
        .rows
        .iter()
        .map(|row| (row.subject.as_deref(), row.label.as_deref(), row.start))
        .collect_vec();
    assert_eq!(
        rows,
        [(Some("3"), Some("sit_down"), Some(0.5)), (Some("3"), Some("push"), Some(3556.0 / 60.0))]
    );
    assert_eq!(
        (times(&recordings[0]), position(&recordings[0][0], "spine")),
        (vec![0.5, 0.6], Some([4.0, 5.0, 6.0]))
    );
    import("utkinect", &folder).fails(1, "new or empty folder");
}

#[test]
fn msr_action3d_names_its_joints_and_writes_its_protocols() {
    let clip = (1..=20).map(|line| format!("{line} 0.5 2 0\n")).join("") + &"0 0 0 0\n".repeat(20);
    let folder =
        download(&[("a03_s10_e01_skeleton3D.txt", clip.as_bytes()), ("a13_s09_e01_skeleton3D.txt", b"")]);
    import("utkinect", &folder).fails(1, "joints_s01_e01.txt");
    import("msr-action3d", &folder).succeeds();

    let (dataset, recordings) = load(&folder.path().join("out"));
    let row = dataset.rows.into_iter().exactly_one().unwrap();
    assert_eq!((row.subject.as_deref(), row.label.as_deref()), (Some("10"), Some("hammer")));
    let [first, second] = &recordings[0][..] else { panic!("two frames") };
    assert_eq!(
        (position(first, "pelvis"), position(first, "head")),
        (Some([7.0, 0.5, 2.0]), Some([20.0, 0.5, 2.0]))
    );
    assert_eq!((second.t, second.people.len()), (1.0 / 15.0, 0));
    let text = |name: &str| fs::read_to_string(folder.path().join("out").join(name)).unwrap();
    assert_eq!(text("splits-odd.txt"), "1,3,5,7,9\n");
    assert_eq!(
        ["action-sets.txt", "splits-235.txt", "splits-all.txt"].map(|name| text(name).lines().count()),
        [3, 21, 252]
    );
}

#[test]
fn uav_gesture_is_read_from_matlab_files() {
    let mut values = (1..=72).map(f64::from).collect_vec();
    values[2..4].fill(0.0);
    let file = mat_file("pos_img", &[2, 18, 2], &values);
    let name = "joint_positions/move_to_left/S11_moveToLeft_HD/S11_moveToLeft_HD.mat";
    import("uav-gesture", &download(&[(name, &file[..file.len() - 9])])).fails(1, "cut short");
    import("uav-gesture", &download(&[(name, &mat_file("pos_img", &[2, 36], &values))])).fails(1, "[2, 36]");

    let folder = download(&[(name, &file)]);
    import("uav-gesture", &folder).succeeds();
    let (dataset, recordings) = load(&folder.path().join("out"));
    assert_eq!(
        (dataset.rows[0].subject.as_deref(), dataset.rows[0].label.as_deref()),
        (Some("11"), Some("move_to_left"))
    );
    assert_eq!(times(&recordings[0]), [0.0, 0.04]);
    assert_eq!(
        (position(&recordings[0][0], "neck"), position(&recordings[0][1], "nose")),
        (None, Some([37.0, 38.0, 0.0]))
    );
}

/// Imports a real download, and compares it with an independent conversion that has rounded numbers.
fn agrees_with_the_converted_set(kind: &str, rounding: f32) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("in")).unwrap();
    let archive = shared_data(&format!("originals/{kind}.tar.xz"));
    Command::new("tar").arg("xf").arg(archive).current_dir(folder.path().join("in")).succeeds();
    import(kind, &folder).succeeds();

    let ((ours, our_frames), (theirs, their_frames)) =
        (load(&folder.path().join("out")), load(&shared_data(kind)));
    let takes = |dataset: &Dataset| {
        let tick = |t: Option<f64>| t.map(|t| (t * 60.0).round() as i64);
        let name = |index: usize| dataset.recordings[index].name.clone();
        let rows = dataset.rows.iter().cloned();
        rows.map(|row| (name(row.recording), tick(row.start), tick(row.end), row.subject, row.label))
            .sorted()
            .collect_vec()
    };
    takes(&ours).into_iter().zip_eq(takes(&theirs)).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    for (source, frames) in ours.recordings.iter().zip(&our_frames) {
        let index = theirs.recordings.iter().position(|other| other.name == source.name).unwrap();
        for (a, b) in frames.iter().zip_eq(&their_frames[index]) {
            assert!((a.t - b.t).abs() < 1e-4 && a.layout == b.layout, "{} at {}", source.name, a.t);
            let joints =
                |frame: &Frame| frame.people.iter().flat_map(|body| body.joints.clone()).collect_vec();
            for (p, q) in joints(a).into_iter().zip_eq(joints(b)) {
                let close = p.zip(q).map_or(p == q, |(p, q)| (p.position - q.position).amax() <= rounding);
                assert!(close, "{} at {}: {p:?}, {q:?}", source.name, a.t);
            }
        }
    }
    folder
}

#[test]
#[ignore = "needs the real recordings"]
fn the_real_utkinect_agrees_with_the_converted_set() {
    agrees_with_the_converted_set("utkinect", 1e-6);
}

#[test]
#[ignore = "needs the real recordings"]
fn the_real_uav_gesture_agrees_with_the_converted_set() {
    agrees_with_the_converted_set("uav-gesture", 0.006);
}

#[test]
#[ignore = "needs the real recordings"]
fn the_real_msr_action3d_agrees_with_the_converted_set() {
    let folder = agrees_with_the_converted_set("msr-action3d", 1e-6);
    let ours = |name: &str| fs::read_to_string(folder.path().join("out").join(name)).unwrap();
    let theirs = |name: &str| fs::read_to_string(shared_data("msr-action3d").join(name)).unwrap();
    assert_eq!(
        ours("action-sets.txt").lines().collect_vec(),
        theirs("action-sets.txt").lines().collect_vec()
    );
    assert!(theirs("splits.txt").lines().all(|split| ours("splits-235.txt").lines().contains(&split)));
}
