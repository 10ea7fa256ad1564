//! Layouts, anatomy, and carrying joints from one layout to another.

use std::collections::BTreeMap;

use gramline::signaller::{Action, Signaller, Stage};
use gramline::skeleton::*;

use super::{MOVE_TO_LEFT, stage_for};

fn names(list: &str) -> Vec<String> {
    list.split(' ').map(str::to_owned).collect()
}

fn layout(name: &str) -> Layout {
    (*Layout::named(name).unwrap()).clone()
}

/// The same instant of the same person, free of noise.
fn frame(layout: &str, dims: Dims) -> Frame {
    let stage = Stage { noise: 0.0, ..stage_for(layout, dims) };
    Signaller::new(1, stage).perform(&[(MOVE_TO_LEFT, 2.0), (Action::Idle, 0.1)]).frames.swap_remove(40)
}

fn pose(frame: &Frame, camera: &Camera, rig: &Rig) -> Pose {
    let mut pose = Pose::new();
    Mapping::new(&frame.layout, frame.dims, camera, rig).unwrap().apply(&frame.people[0], &mut pose);
    pose
}

/// The joints about the left shoulder, in shoulder widths.
fn shape(frame: &Frame, rig: &Rig) -> Vec<Point> {
    let pose: Vec<_> = pose(frame, &Camera::default(), rig).into_iter().map(Option::unwrap).collect();
    let [left, right] = ["left_shoulder", "right_shoulder"].map(|name| pose[rig.index(name).unwrap()]);
    pose.iter().map(|joint| (joint - left) / (left - right).norm()).collect()
}

#[test]
fn the_named_layouts_have_their_makers_order() {
    let expected = [
        ("kinect-v1", 20, [(3, "head"), (7, "left_hand"), (16, "right_hip")]),
        ("kinect-v2", 25, [(20, "spine_shoulder"), (21, "left_hand_tip"), (24, "right_thumb")]),
        ("azure-kinect", 32, [(11, "right_clavicle"), (26, "head"), (29, "left_ear")]),
        ("coco-17", 17, [(2, "right_eye"), (9, "left_wrist"), (16, "right_ankle")]),
        ("coco-18", 18, [(4, "right_wrist"), (11, "left_hip"), (14, "right_eye")]),
        ("body-25", 25, [(8, "pelvis"), (19, "left_big_toe"), (24, "right_heel")]),
        ("halpe-26", 26, [(17, "head"), (21, "right_big_toe"), (24, "left_heel")]),
        ("mediapipe-pose", 33, [(9, "mouth_left"), (16, "right_wrist"), (31, "left_foot_index")]),
        ("mediapipe-hand", 21, [(4, "thumb_tip"), (9, "middle_mcp"), (20, "pinky_tip")]),
    ];
    assert_eq!(Layouts::default().iter().count(), expected.len());
    for (name, count, landmarks) in expected {
        let layout = layout(name);
        assert_eq!(layout.joints().len(), count, "{name}");
        assert!(Layout::new("copy", layout.joints().to_vec(), layout.axes()).is_ok(), "{name}");
        for (place, joint) in landmarks {
            assert_eq!(layout.index(joint), Some(place), "{name} {joint}");
        }
    }
}

#[test]
fn the_users_layouts_are_checked() {
    let with = |text: &str| Layouts::with(&toml::from_str::<BTreeMap<String, LayoutSpec>>(text).unwrap());
    let layouts = with("glove = { joints = ['wrist', 'tip'], axes = 'z-up' }").unwrap();
    assert_eq!(layouts.require("glove").unwrap().joints(), names("wrist tip"));
    assert!(layouts.require("gloves").unwrap_err().to_string().contains("mediapipe-hand, glove"));

    let error = |text: &str| with(text).unwrap_err().to_string();
    assert!(error("coco-18 = { joints = ['a'], axes = 'y-up' }").contains("built in"));
    assert!(error("a = { joints = ['b', 'b'], axes = 'y-up' }").contains("\"b\" twice"));
    assert!(error("a = { joints = [], axes = 'y-up' }").contains("0 joints"));
    let many = (0..=MAX_JOINTS).map(|joint| joint.to_string()).collect();
    assert!(matches!(Layout::new("a", many, Axes::YUp), Err(LayoutError::Count { .. })));
}

#[test]
fn every_layout_is_one_tree_with_parents_first() {
    for layout in Layouts::default().iter() {
        let bones = bones(layout.joints());
        assert_eq!(bones.len(), layout.joints().len() - 1, "{}", layout.name());
        let mut reached = vec![bones[0].0];
        for (parent, child) in bones {
            assert!(reached.contains(&parent) && !reached.contains(&child), "{}", layout.name());
            reached.push(child);
        }
    }
}

#[test]
fn a_joint_hangs_from_its_nearest_ancestor() {
    let joints = names("left_wrist neck left_shoulder left_ear right_hip wand");
    assert_eq!(parents(&joints), [Some(2), None, Some(1), Some(1), Some(1), None]);
    assert_eq!(mirror_partners(&names("mouth_left neck mouth_right left_hip")), [2, 1, 0, 3]);
    assert!(is_face_detail("left_eye_inner") && !is_face_detail("nose"));
}

#[test]
fn every_axes_gives_the_same_pose() {
    // One to the camera's right, two up, three towards the camera.
    let points = [
        (Axes::YDown, [1.0, -2.0, -3.0]),
        (Axes::YUp, [-1.0, 2.0, -3.0]),
        (Axes::YUpXRight, [1.0, 2.0, 3.0]),
        (Axes::ZUp, [-3.0, -1.0, 2.0]),
    ];
    for (axes, point) in points {
        let layout = Layout::new("dot", names("dot"), axes).unwrap();
        let body = Body { id: None, joints: vec![Some(Joint { position: point.into(), confidence: None })] };
        let rig = layout.rig(Dims::Three);
        let frame = Frame { t: 0.0, layout: layout.into(), dims: Dims::Three, people: vec![body] };
        assert_eq!(pose(&frame, &Camera::default(), &rig), [Some(Point::new(1.0, 2.0, 3.0))]);
    }
}

#[test]
fn a_rig_carries_to_the_other_layouts_of_its_kind() {
    let pictures = ["coco-17", "coco-18", "body-25", "halpe-26", "mediapipe-pose"];
    let kinects = ["kinect-v1", "kinect-v2", "azure-kinect"];
    let cases = [
        (&pictures[..2], &pictures[..], Dims::Two, 0.01),
        (&pictures[2..3], &pictures[2..], Dims::Two, 0.01),
        (&kinects[..], &kinects[..], Dims::Three, 0.45),
    ];
    for (trained, run, dims, tolerance) in cases {
        for (trained, run) in itertools::iproduct!(trained, run) {
            let rig = layout(trained).rig(dims);
            let (own, carried) = (shape(&frame(trained, dims), &rig), shape(&frame(run, dims), &rig));
            for (name, own, carried) in itertools::izip!(&rig.joints, own, carried) {
                assert!((own - carried).norm() < tolerance, "{trained} on {run}: {name} {own} {carried}");
            }
        }
    }
}

#[test]
fn the_neck_of_kinect_v1_is_the_spine_shoulder_of_v2() {
    let (frame, rig) = (frame("kinect-v2", Dims::Three), layout("kinect-v1").rig(Dims::Three));
    let own = pose(&frame, &Camera::default(), &frame.layout.rig(Dims::Three));
    let carried = pose(&frame, &Camera::default(), &rig);
    assert_eq!(carried[rig.index("neck").unwrap()], own[frame.layout.index("spine_shoulder").unwrap()]);
}

#[test]
fn a_2d_rig_sees_3d_frames_from_the_camera() {
    let rig = layout("coco-18").rig(Dims::Two);
    let picture = shape(&frame("coco-18", Dims::Two), &rig);
    for name in ["kinect-v1", "azure-kinect", "mediapipe-pose"] {
        for (flat, seen) in picture.iter().zip(shape(&frame(name, Dims::Three), &rig)) {
            assert!(seen.z == 0.0 && (flat - seen).norm() < 0.3, "{name}: {flat} {seen}");
        }
    }
}

#[test]
fn what_is_missing_is_named() {
    let error = |rig: Rig, given: &str, dims| {
        Mapping::new(&layout(given), dims, &Camera::default(), &rig).unwrap_err().to_string()
    };
    let toes = error(layout("body-25").rig(Dims::Two), "coco-18", Dims::Two);
    assert!(toes.contains("coco-18 lacks: left_big_toe, left_small_toe, left_heel,"), "{toes}");
    assert!(error(layout("coco-18").rig(Dims::Three), "coco-18", Dims::Two).contains("needs 3D"));
}

#[test]
fn doubtful_and_absurd_joints_are_missing_with_those_derived_from_them() {
    let rig = Rig { joints: names("left_wrist right_wrist neck left_ankle nose"), dims: Dims::Two };
    let mut frame = frame("mediapipe-pose", Dims::Three);
    for (place, confidence) in [(15, 0.3), (11, 0.1), (27, 0.06)] {
        frame.people[0].joints[place].as_mut().unwrap().confidence = Some(confidence);
    }
    frame.people[0].joints[0].as_mut().unwrap().position.x = 3e38;
    let present = |camera| pose(&frame, &camera, &rig).iter().map(Option::is_some).collect::<Vec<_>>();
    assert_eq!(present(Camera::default()), [true, true, false, false, false]);
    assert_eq!(
        present(Camera { min_confidence: Some(0.0), ..Camera::default() }),
        [true, true, true, true, false]
    );
}

#[test]
fn camera_settings_undo_a_squeezed_turned_mirrored_picture() {
    let upright = frame("mediapipe-pose", Dims::Three);
    let rig = layout("coco-18").rig(Dims::Three);
    let mut odd = upright.clone();
    for (joint, partner) in mirror_partners(upright.layout.joints()).into_iter().enumerate() {
        let point = upright.people[0].joints[partner].unwrap().position;
        // Mirrored, then turned a quarter anticlockwise (y is down), in a picture twice as wide as high.
        let position = Point::new(point.y / 2.0, point.x, point.z / 2.0);
        odd.people[0].joints[joint] = Some(Joint { position, confidence: None });
    }
    let camera = Camera { mirror: true, rotate: 90.0, aspect: Some(2.0), ..Camera::default() };
    for (seen, truth) in pose(&odd, &camera, &rig).into_iter().zip(pose(&upright, &Camera::default(), &rig)) {
        assert!((seen.unwrap() - truth.unwrap()).norm() < 1e-5, "{seen:?} {truth:?}");
    }
    assert!(camera.check().is_ok());
    assert!(Camera { aspect: Some(f32::NAN), ..camera }.check().unwrap_err().contains("aspect"));
}
