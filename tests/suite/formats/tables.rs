//! Tables, as programs write them and as spreadsheets save them.

use gramline::formats::ReadOptions;
use gramline::skeleton::{Axes, Dims, Frame, Layout, LayoutSpec, TimeUnit};
use itertools::Itertools;

use super::{at_fps, frames, items, position, refused, times, utf16};

const CLEAN: &str = "t,neck_x,neck_y,left_wrist_x,left_wrist_y\n0.5,1048.25,2,-3.5,4\n0.75,5,6.5,,\n1,,,,\n";

fn read(bytes: impl Into<Vec<u8>>) -> Result<Vec<Frame>, String> {
    frames(bytes, &ReadOptions::default())
}

/// A table of one joint, with this heading over these times.
fn timed(heading: &str, times: impl IntoIterator<Item = f64>) -> String {
    format!("{heading},a_x,a_y\n{}", times.into_iter().map(|t| format!("{t},1,2\n")).join(""))
}

#[test]
fn empty_cells_are_missing_joints() {
    let frames = read(CLEAN).unwrap();
    assert_eq!(times(&frames), [0.5, 0.75, 1.0]);
    assert_eq!((frames[0].dims, frames[0].layout.axes()), (Dims::Two, Axes::YDown));
    assert_eq!(position(&frames[0], "left_wrist"), Some([-3.5, 4.0, 0.0]));
    assert_eq!(
        (position(&frames[1], "neck"), position(&frames[1], "left_wrist")),
        (Some([5.0, 6.5, 0.0]), None)
    );
    assert!(frames[2].people.is_empty());
}

#[test]
fn a_spreadsheets_file_gives_the_clean_files_frames() {
    let each_line = |change: fn(&str) -> String| CLEAN.lines().map(|line| change(line) + "\n").join("");
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(",,\n", "\n"),
        CLEAN.replace(",,\n", ",NaN,#N/A\n"),
        CLEAN.replace("1048.25", "\"1,048.25\""),
        CLEAN.replace(
            "t,neck_x,neck_y,left_wrist_x,left_wrist_y",
            "Time (s),Neck X [px],neck.y,LWristX,WristLeft_Y",
        ),
        CLEAN.replace('\n', "\n\n,,,,\n"),
        CLEAN.replace("\n1,", &format!("\n{}\n1,", CLEAN.lines().next().unwrap())),
        CLEAN.trim_end().to_owned(),
        CLEAN.to_uppercase(),
        CLEAN.replace("6.5", "６．５"),
        format!("```csv\n{CLEAN}Total,1053.25,8.5,-3.5,4\n```\n"),
        format!("\u{feff}{CLEAN}"),
        format!("[Session 3], \"left\" hand,,,\n\n{CLEAN}"),
        format!("sep=;\n{european}"),
        european.replace("1048", "1.048"),
        each_line(|line| format!("\"{}\"", line.replace(',', "\",\""))),
        each_line(|line| format!("\"a \"\"note\"\",\non two lines\",{line},,")).replacen("\n", " ", 1),
        each_line(|line| format!("5\" tall,{line}")),
    ];
    let clean = read(CLEAN).unwrap();
    for variant in variants {
        assert_eq!(read(variant.as_str()).as_ref(), Ok(&clean), "{variant:?}");
    }
    assert_eq!(read(utf16(&CLEAN.replace(',', "\t"))), Ok(clean));
}

#[test]
fn a_known_set_of_joints_has_its_layouts_order_and_axes() {
    let azure = Layout::named("azure-kinect").unwrap();
    let header = azure.joints().iter().rev().map(|joint| format!("{joint}_z,{joint}_x,{joint}_y")).join(",");
    let frame = read(format!("{header},t\n{},0\n", (1..=96).join(","))).unwrap().remove(0);
    assert_eq!((&frame.layout, position(&frame, "pelvis")), (&azure, Some([95.0, 96.0, 94.0])));
}

#[test]
fn a_layout_of_the_users_own_gives_its_spelling_and_axes() {
    let spec = LayoutSpec { joints: vec!["Tip".into(), "BaseLink".into()], axes: Axes::ZUp };
    let options = ReadOptions { layouts: [("arm".into(), spec)].into(), ..ReadOptions::default() };
    let frame = frames("t,BaseLink_x,BaseLink_y,tip_x,tip_y\n0,1,2,3,4\n", &options).unwrap().remove(0);
    assert_eq!((frame.layout.name(), position(&frame, "Tip")), ("arm", Some([3.0, 4.0, 0.0])));
}

#[test]
fn confidences_are_kept_and_other_columns_ignored() {
    let frame = read("t,a_x,a_y,a_confidence,label,label_score\n0,1,2,0.25,idle,high\n").unwrap().remove(0);
    assert_eq!(frame.layout.joints(), ["a"]);
    assert_eq!(frame.people[0].joints[0].unwrap().confidence, Some(0.25));
}

#[test]
fn a_cell_may_hold_a_whole_joint() {
    let table = "HipCenter; Spine; ShoulderCenter; Head; HandLeft\n1 2 3;4 5 6;7 8 9;;0.5 1.5 2.5;0\n";
    let frame = frames(table, &at_fps(30.0)).unwrap().remove(0);
    assert_eq!(frame.layout.joints(), ["pelvis", "spine", "neck", "head", "left_hand"]);
    assert_eq!((position(&frame, "head"), position(&frame, "left_hand")), (None, Some([0.5, 1.5, 2.5])));
}

#[test]
fn milliseconds_are_never_taken_for_seconds() {
    let millis = || (0..6).map(|index| f64::from(index) * 250.0);
    let seconds = [0.0, 0.25, 0.5, 0.75, 1.0, 1.25];
    let options = ReadOptions { time_unit: Some(TimeUnit::Milliseconds), ..ReadOptions::default() };
    refused(read(timed("timestamp", millis())), "`time_unit` ms");
    refused(read(timed("t", millis().map(|t| t * 1e6))), "`time_unit` ns");
    assert_eq!(times(&frames(timed("timestamp", millis()), &options).unwrap()), seconds);
    assert_eq!(times(&read(timed("Time (ms)", millis())).unwrap()), seconds);
    let with_units = timed("t", millis()).replacen('\n', "\n[ms],px,px\n", 1);
    assert_eq!(times(&read(with_units).unwrap()), seconds);
    refused(frames(timed("t", seconds), &options), "is `time_unit` right");
    assert_eq!(times(&frames(timed("t_s", seconds), &options).unwrap()), seconds);
    assert!(read(timed("t", [0.0, 30.0, 30.1, 40.0, 50.0, 60.0, 70.0])).is_ok(), "pauses are no unit");
}

#[test]
fn without_times_the_rate_must_be_given() {
    refused(read(timed("t", [0.0, 1.0, 2.0, 3.0, 4.0])), "frame numbers");
    refused(read(timed("frame", [2.0, 5.0])), "`fps`");
    assert_eq!(times(&frames(timed("frame", [2.0, 5.0]), &at_fps(10.0)).unwrap()), [0.2, 0.5]);
    assert_eq!(times(&frames(timed("note", [2.0, 5.0]), &at_fps(10.0)).unwrap()), [0.0, 0.1]);
}

#[test]
fn a_fault_names_its_line_and_cause() {
    let cases = [
        (
            "t,a_x,a_y\r\n\r\n0,1,2\r\n0.1,one,2\r\n",
            "take, line 4: in the column `a_x`, `one` is not a number",
        ),
        ("t,a_x,a_y\n0,1,5,2,5\n", "line 2: the row has 5 cells, and the header 3"),
        ("t,a_x,a_y\n0,1\n", "line 2: the row has 2 cells"),
        ("t,a_x,a_y\n,1,2\n", "line 2: the row has no time"),
        ("t;a_x;a_y\n0,5;1.048;2\n", "`1.048` is ambiguous"),
        ("t,a_x,a_y\n0.5,\"1,048\",2\n", "`1,048` is ambiguous"),
        ("t,a_x,a_y\n0,\"1,2\n0.1,1,2\n", "line 2: a quote is never closed"),
        ("frame,joint,x\n", "the column `y` is missing"),
        ("t,a_x,a_y,b_x\n", "line 1: the column `b_y` is missing"),
        ("t,a_x,a_y,a_z,b_x,b_y\n", "the column `b_z` is missing"),
        ("t,a_x,a_y,A X\n", "two columns give `a_x`"),
        ("1,2,3\n4,5,6\n", "a header such as"),
        ("PK\x03\x04", "save it as CSV"),
    ];
    for (table, words) in cases {
        refused(read(table), words);
    }
}

#[test]
fn a_bad_row_and_a_cut_off_one_lose_only_themselves() {
    let items = items("t,a_x,a_y\n0,1,2\n0.1,?,2\n0.2,1,2\n0.3,1", &ReadOptions::default());
    let outline: Vec<_> = items
        .iter()
        .map(|item| item.as_ref().map(|message| message.frame.t).map_err(|error| error.is_fatal()))
        .collect();
    assert_eq!(outline, [Ok(0.0), Err(false), Ok(0.2)]);
}
