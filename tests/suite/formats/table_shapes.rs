//! Tables of other shapes than a row for each frame, with named joints.

use gramline::formats::{RawFormat, ReadOptions};
use gramline::skeleton::{Axes, Frame, Layout, PersonId, TimeUnit};
use itertools::Itertools;

use super::{at_fps, frames, in_layout, position, refused, times};

fn read(table: impl Into<Vec<u8>>) -> Vec<Frame> {
    frames(table, &at_fps(10.0)).unwrap()
}

/// One row, in which the joint at each place is at x = place + 1 and y = 50, under these headings.
fn one_row(places: std::ops::Range<usize>, headings: fn(usize) -> String) -> String {
    let row = places.clone().map(|place| format!("{},50,0.5", place + 1)).join(",");
    format!("{}\n{row}\n", places.map(headings).join(","))
}

/// Each frame's people: their ids, and the x of their first joints.
fn people(frames: &[Frame]) -> Vec<Vec<(Option<PersonId>, f32)>> {
    let of = |frame: &Frame| {
        frame.people.iter().map(|body| (body.id.clone(), body.joints[0].unwrap().position.x)).collect()
    };
    frames.iter().map(of).collect()
}

#[test]
fn numbered_columns_are_the_declared_layouts_joints() {
    let named = one_row(0..17, |place| {
        let joint = Layout::named("coco-17").unwrap().joints()[place].clone();
        format!("{joint}_x,{joint}_y,{joint}_confidence")
    });
    let spellings: [fn(usize) -> String; 9] = [
        |n| format!("landmark_{n}_x,landmark_{n}_y,landmark_{n}_visibility"),
        |n| format!("x{n},y{n},c{n}"),
        |n| format!("X_{0},Y_{0},V_{0}", n + 1),
        |n| format!("Joint{n}X,Joint{n}Y,Joint{n}Score"),
        |n| format!("{n}.x,{n}.y,{n}.prob"),
        |n| format!("kp_x{n:02},kp_y{n:02},kp_conf{n:02}"),
        |n| format!("{},{},{}", 3 * n, 3 * n + 1, 3 * n + 2),
        |_| "x,y,score".into(),
        |n| {
            ["x", "y", "score"]
                .map(|part| format!("{part}_{}", Layout::named("coco-17").unwrap().joints()[n]))
                .join(",")
        },
    ];
    let options = ReadOptions { raw: Some(RawFormat::Xyc), ..in_layout("coco-17") };
    let bare = named.split_once('\n').unwrap().1;
    let tables = spellings.map(|headings| one_row(0..17, headings));
    for table in tables.into_iter().chain([bare.into(), bare.replace(',', " ")]) {
        assert_eq!(frames(table.as_str(), &options), Ok(read(named.as_str())), "{table}");
    }
    refused(frames(bare, &at_fps(10.0)), "give `layout`");
    refused(frames(bare, &in_layout("coco-17")), "`raw` xyc or `raw` xyz");
    refused(frames(bare, &in_layout("coco-18")), "51 columns have no names");
}

#[test]
fn numbers_that_do_not_fit_the_layout_are_refused() {
    let numbered = |places| one_row(places, |n| format!("x{n},y{n},c{n}"));
    refused(frames(numbered(0..18), &in_layout("coco-17")), "numbered 0 to 17, but coco-17 has 17");
    refused(frames(numbered(0..18), &in_layout("body-25")), "numbered 0 to 17, but body-25 has 25");
    refused(frames(numbered(1..9), &in_layout("coco-17")), "it is unclear which they are");
    let arms = frames(numbered(11..17), &in_layout("mediapipe-pose")).unwrap().remove(0);
    assert_eq!((position(&arms, "left_shoulder"), position(&arms, "nose")), (Some([12.0, 50.0, 0.0]), None));
    assert!(read(numbered(0..17))[0].layout.name().contains("`layout`"));

    let holistic = one_row(0..54, |n| {
        let joint = if n < 21 { format!("left_hand_{n}") } else { format!("pose_{}", n - 21) };
        format!("{joint}_x,{joint}_y,{joint}_v")
    });
    let pose = frames(holistic.as_str(), &in_layout("mediapipe-pose")).unwrap().remove(0);
    assert_eq!(position(&pose, "nose"), Some([22.0, 50.0, 0.0]));
    refused(frames(holistic, &in_layout("coco-17")), "several series (`left_hand`, `pose`)");
}

#[test]
fn several_header_rows_and_rows_of_one_joint_give_the_plain_tables_frames() {
    let plain = read("frame,nose_x,nose_y,left_wrist_x,left_wrist_y\n3,1,2,3,4\n5,5,6,,\n");
    let rows = "3,1,2,3,4\n5,5,6,,\n";
    let tables = [
        format!("scorer,net,net,net,net\nbodyparts,nose,nose,left_wrist,left_wrist\ncoords,x,y,x,y\n{rows}"),
        format!("Session 3\nFrame,Nose,,Left wrist,\n,X,Y,X,Y\n,px,px,px,px\n{rows}"),
        format!(",nose,nose,left_wrist,left_wrist\n,x,y,x,y\nframe,,,,\n{rows}"),
        format!(
            "Frame No.,PoseLandmark.NOSE.x,PoseLandmark.NOSE.y,LWrist position X,LWrist position Y\n{rows}"
        ),
        ",x,x,y,y\njoint,nose,left_wrist,nose,left_wrist\nframe,,,,\n3,1,3,2,4\n5,5,,6,\n".into(),
        "frame,joint,x,y\n3,nose,1,2\n3,WristLeft,3,4\n5,nose,5,6\n".into(),
        "frame,joint_id,joint_name,x,y\n3,0,nose,1,2\n3,9,left_wrist,3,4\n5,0,nose,5,6\n".into(),
        "Landmark Name;Frame;pos_x;pos_y\nNOSE;5;5;6\nNOSE;3;1;2\nLEFT_WRIST;3;3;4\nLEFT_WRIST;5;;\n".into(),
        "frame,name,x,y,bbox_x,bbox_y\nf3.jpg,nose,1,2,7,7\nf3.jpg,left_wrist,3,4,7,7\nf5.jpg,nose,5,6,7,7\n"
            .into(),
    ];
    for table in tables {
        assert_eq!(frames(table.as_str(), &at_fps(10.0)).as_ref(), Ok(&plain), "{table}");
    }
    assert_eq!(
        times(&read("id,x,y\n0,1,2\n1,,\n0,1,2\n1,3,4\n")),
        [0.0, 0.1],
        "a joint that recurs begins a frame"
    );
    refused(frames("frame,x,y\n0,1,2\n", &at_fps(10.0)), "no column says which joint");
}

#[test]
fn people_may_have_rows_or_columns_of_their_own() {
    let id = |number| Some(PersonId::Number(number));
    let expected = [vec![(id(1), 10.0), (id(2), 20.0)], vec![(id(1), 11.0), (id(2), 21.0)]];
    let tables = [
        "t,person,nose_x,nose_y\n0,1,10,5\n0,2,20,5\n0.1,1,11,5\n0.1,2,21,5\n",
        "Track ID,frame,nose_x,nose_y\n1.0,0,10,5\n1.0,1,11,5\n2.0,0,20,5\n2.0,1,21,5\n",
        "t,id,nose_x,nose_y\n0,1,10,5\n0,2,20,5\n0.1,1,11,5\n0.1,2,21,5\n",
        "frame,t,body_id,nose_x,nose_y\n0,0,1,10,5\n0,0.001,2,20,5\n1,0.1,1,11,5\n1,0.101,2,21,5\n",
        "person_id,nose_x,nose_y\n1,10,5\n2,20,5\n1,11,5\n2,21,5\n",
        "t,id,joint,x,y\n0,1,nose,10,5\n0,2,nose,20,5\n0.1,1,nose,11,5\n0.1,2,nose,21,5\n",
        "p1_nose_x,p1_nose_y,p2_nose_x,p2_nose_y\n10,5,20,5\n11,5,21,5\n",
        "scorer,n,n,n,n\nindividuals,1,1,2,2\nbodyparts,nose,nose,nose,nose\ncoords,x,y,x,y\n0,10,5,20,5\n1,11,5,21,5\n",
    ];
    for table in tables {
        let frames = read(table);
        assert_eq!((people(&frames), times(&frames)), (expected.to_vec(), vec![0.0, 0.1]), "{table}");
    }
    assert_eq!(
        people(&read("t,person,a_x,a_y\n0,-1,10,5\n0,,20,5\n0.1,,,\n")),
        [vec![(None, 10.0), (None, 20.0)], vec![]]
    );
    assert_eq!(
        people(&read("t,person,a_x,a_y\n0,ana,10,5\n")),
        [[(Some(PersonId::Text("ana".into())), 10.0)]]
    );
    for numbered_rows in ["id,t,a_x,a_y\n1,0,10,5\n2,0.1,11,5\n", "id,a_x,a_y\n1,10,5\n2,11,5\n"] {
        assert_eq!(people(&read(numbered_rows)), [[(None, 10.0)], [(None, 11.0)]]);
    }
    let joined = "t,person,a_x,a_y\n0,1,10,5\n0.1,1,11,5\n0,1,12,5\n0.1,1,13,5\n";
    assert_eq!(times(&read(joined)), [0.0, 0.1, 0.0, 0.1], "two recordings are not shuffled together");
}

#[test]
fn confidence_has_many_names() {
    let cases = [
        ("a_likelihood", "0.25", 0.25),
        ("A Probability", "25%", 0.25),
        ("a_presence,a_visibility", "1,0.25", 0.25),
        ("a_TrackingState", "NotTracked", 0.0),
        ("a_confidence_level", "2", 2.0),
    ];
    for (headings, cells, confidence) in cases {
        let frame = read(format!("a_x,a_y,{headings}\n1,2,{cells}\n")).remove(0);
        assert_eq!(frame.people[0].joints[0].unwrap().confidence, Some(confidence), "{headings}");
    }
}

#[test]
fn dates_and_clock_times_are_seconds_whatever_the_unit() {
    let table = |cells: &[&str]| {
        format!("Timestamp,a_x,a_y\n{}", cells.iter().map(|cell| format!("{cell},1,2\n")).join(""))
    };
    let options = ReadOptions { time_unit: Some(TimeUnit::Milliseconds), ..ReadOptions::default() };
    let read = |cells: &[&str]| times(&frames(table(cells), &options).unwrap());
    assert_eq!(read(&["59:59.5", "00:00.0", "00:00.5"]), [3599.5, 3600.0, 3600.5]);
    assert_eq!(read(&["2026-03-01 23:59:59.5", "2026-03-02 00:00:00"]), [1_772_409_599.5, 1_772_409_600.0]);
    assert_eq!(read(&["01.03.2026 23:59:59.5", "02.03.2026 00:00:00"]), [86_399.5, 86_400.0]);

    let rounded = table(&[["0:01:00"; 5], ["0:01:01"; 5]].concat());
    refused(
        frames(rounded.as_str(), &ReadOptions::default()),
        "rounded to seconds: give their rate with `fps`",
    );
    assert_eq!(times(&frames(rounded, &at_fps(4.0)).unwrap())[..3], [60.0, 60.25, 60.5]);
}

#[test]
fn the_bodies_show_which_way_is_up() {
    // Someone who faces the camera, as right, up and towards it.
    let body = [
        ("left_shoulder", [2.0, 9.0, 1.0]),
        ("right_shoulder", [-2.0, 9.0, 1.0]),
        ("pelvis", [0.0, 4.0, 0.0]),
    ];
    let table = |axes: &[&str], place: fn([f32; 3]) -> [f32; 3]| {
        let headings =
            body.iter().cartesian_product(axes).map(|((joint, _), axis)| format!("{joint}_{axis}"));
        let cells = body.iter().flat_map(|&(_, at)| place(at).into_iter().take(axes.len()));
        format!("{}\n{}NaN\n{}\n", headings.format(","), ",".repeat(3 * axes.len() - 1), cells.format(","))
    };
    let found = |axes: &[&str], place| read(table(axes, place)).remove(1);
    for axes in [&["x", "y"][..], &["x", "y", "z"]] {
        assert_eq!(found(axes, |[x, y, z]| [x, 20.0 - y, -z]).layout.axes(), Axes::YDown);
        assert_eq!(found(axes, |[x, y, z]| [-x, y, -z]).layout.axes(), Axes::YUp);
        assert_eq!(found(axes, |at| at).layout.axes(), Axes::YUpXRight);
    }
    let (ros, blender) =
        (found(&["x", "y", "z"], |[x, y, z]| [-z, -x, y]), found(&["x", "y", "z"], |[x, y, z]| [x, -z, y]));
    assert_eq!((ros.layout.axes(), position(&ros, "left_shoulder")), (Axes::ZUp, Some([-1.0, -2.0, 9.0])));
    assert_eq!(blender, ros);

    let declared =
        frames(table(&["x", "y", "z"], |at| at), &in_layout("mediapipe-pose")).unwrap().remove(1).layout;
    assert_eq!((declared.axes(), declared.guesses_depth()), (Axes::YDown, true));
}

#[test]
fn without_a_trunk_a_picture_has_y_down_and_a_space_y_up() {
    let axes = |row: &str| read(format!("a_x,a_y,a_z,b_x,b_y,b_z\n{row}\n"))[0].layout.axes();
    assert_eq!(axes("600,200,0.1,640,300,-0.2"), Axes::YDown);
    assert_eq!(axes("0.5,0.6,0,0.55,0.4,-0.1"), Axes::YDown);
    assert_eq!(axes("-20,180,40,10,190,-30"), Axes::YUp);
}
