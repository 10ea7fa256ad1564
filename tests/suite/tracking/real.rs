//! Tracking on real recordings.

use std::path::PathBuf;

use gramline::builtin::builtin_model;
use gramline::formats::{Dataset, ReadOptions, load_model, read_frames};
use gramline::recognizer::Model;
use gramline::skeleton::{Rig, performer};
use itertools::Itertools;
use serde_json::Value;

use super::*;
use crate::support::{Run, gramline, shared_data};

fn read(path: PathBuf) -> Vec<Frame> {
    read_frames(&path, &ReadOptions { fps: Some(25.0), ..ReadOptions::default() }).unwrap()
}

/// Every `step`th recording of a data set, with its name.
fn recordings(set: &str, step: usize) -> impl Iterator<Item = (String, Vec<Frame>)> {
    let sources = Dataset::open(&shared_data(set)).unwrap().recordings;
    sources.into_iter().step_by(step).map(|source| (source.name, read(source.path)))
}

#[test]
#[ignore = "needs the real recordings"]
fn ids_stay_steady_through_three_people_from_openpose() {
    let frames = shuffled(read(shared_data("raw/openpose-1.3-body25-3people")));
    let watched = watch(&frames);
    let mut places = std::collections::BTreeMap::<_, Vec<f32>>::new();
    for (frame, ids) in frames.iter().zip(&watched.ids).skip(6) {
        for (body, id) in frame.people.iter().zip(ids) {
            let xs = || body.joints.iter().flatten().map(|joint| joint.position.x);
            let id = id.clone().expect("everyone has an id");
            places.entry(id).or_default().push(xs().sum::<f32>() / xs().count() as f32);
        }
    }
    assert_eq!(places.len(), 3);
    for xs in places.values() {
        assert_eq!(xs.len(), frames.len() - 6);
        assert!(xs.iter().all(|x| (x - xs[0]).abs() < 80.0), "{xs:?}");
    }
}

#[test]
#[ignore = "needs the real recordings"]
fn a_lone_performer_keeps_one_id_while_in_view() {
    for set in ["precog", "utkinect", "uav-gesture", "msrc12", "swipes", "msr-action3d"] {
        let mut changes = Vec::new();
        for (name, frames) in recordings(set, 1) {
            let watched = watch_with(recognizer(), &frames, Pace::Skip);
            let (mut current, mut seen) = (None, f64::NEG_INFINITY);
            for (frame, ids) in frames.iter().zip(&watched.ids).filter(|(_, ids)| !ids.is_empty()) {
                if frame.t - seen > 0.5 {
                    current = None;
                }
                seen = frame.t;
                if let Some(id) = &ids[0]
                    && current.replace(id).is_some_and(|before| before != id)
                {
                    changes.push(format!("{name} at {}", frame.t));
                }
            }
        }
        // In a few of MSR's clips of bending, the whole skeleton collapses for a second.
        changes.retain(|change| !change.starts_with("a13_"));
        assert_eq!(changes, [""; 0], "{set}");
    }
}

#[test]
#[ignore = "needs the real recordings"]
fn training_gets_every_frame_and_the_wrists_that_mediapipe_half_sees() {
    let rig = Rig { joints: ["left_wrist", "right_wrist", "neck"].map(String::from).into(), dims: Dims::Two };
    for (set, step) in [("swipes", 4), ("utkinect", 2), ("msr-action3d", 5)] {
        let (mut whole, mut total) = (0, 0);
        for (name, frames) in recordings(set, step) {
            let motion = performer(&frames, &rig, &Camera::default()).unwrap();
            assert_eq!(
                motion.times.len(),
                frames.iter().filter(|frame| !frame.people.is_empty()).count(),
                "{name}"
            );
            whole += motion.poses.iter().filter(|pose| pose.iter().all(Option::is_some)).count();
            total += motion.poses.len();
        }
        assert!(whole as f64 > 0.59 * total as f64, "{set}: {whole} of {total}");
    }
}

#[test]
#[ignore = "needs the real recordings"]
fn swapped_sides_and_changing_ids_cost_the_built_in_model_little() {
    let model = builtin_model();
    let set = Dataset::open(&shared_data("uav-gesture")).unwrap();
    let clips = set.rows.iter().filter_map(|row| {
        let label =
            row.label.as_deref().filter(|label| model.labels().iter().any(|known| **known == **label))?;
        Some((label, read(set.recordings[row.recording].path.clone())))
    });
    let clips = clips.collect_vec();
    let f1 = |damage: &dyn Fn(Vec<Frame>) -> Vec<Frame>| {
        let (mut hits, mut starts) = (0, 0);
        for (truth, frames) in &clips {
            let recognizer = Recognizer::new(model.clone(), Camera::default());
            let story = watch_with(recognizer, &damage(frames.clone()), Pace::Decide).story();
            hits += usize::from(story.iter().any(|line| line.ends_with(&format!(" start {truth}"))));
            starts += story.iter().filter(|line| line.contains(" start ")).count();
        }
        2.0 * hits as f64 / (starts + clips.len()) as f64
    };
    let clean = f1(&|frames| frames);
    let check = |name: &str, damaged: f64| {
        println!("{name}: F1 {damaged:.3}, from {clean:.3}");
        assert!(clean > 0.9 && damaged >= clean - 0.03, "{name}");
    };
    for parts in [&[""][..], &["shoulder", "elbow", "wrist"]] {
        for phase in [0, 3, 11] {
            let damage = |frames| swapped(frames, parts, |count| (count + phase) % 12 < 3);
            check(&format!("{parts:?} swapped, phase {phase}"), f1(&damage));
        }
    }
    check("a new id every 2 s", f1(&|frames| named(frames, |t, _| (t / 2.0) as u64)));
}

#[test]
#[ignore = "needs the real recordings"]
fn sound_recordings_are_hardly_ever_repaired() {
    let sets = ["uav-gesture", "precog", "utkinect", "msr-action3d", "msrc12", "swipes", "everyday", "hands"];
    let mut worst = 0.0_f64;
    for (set, thinning) in sets.into_iter().cartesian_product([1, 3]) {
        let (mut changed, mut total) = (Vec::new(), 0);
        for (name, frames) in recordings(set, if set == "msrc12" { 6 } else { 1 }) {
            let frames = frames.into_iter().step_by(thinning).collect_vec();
            total += frames.len();
            changed.extend(repairs::altered(&frames).into_iter().map(|t| format!("{name} at {t:.2}")));
        }
        println!(
            "{set}, every {thinning}: {} of {total}: {:?}",
            changed.len(),
            &changed[..changed.len().min(4)]
        );
        worst = worst.max(changed.len() as f64 / total as f64);
    }
    // Most are of people who turn their back on a Kinect v1, which then does swap their sides.
    assert!(worst < 0.015);
}

/// The `start` and `end` events that the binary gives each person, without the ids.
fn labels_by_person(frames: &[Frame], model: &Model) -> Vec<Vec<String>> {
    let outcome = super::troubles::run(model, frames, &[]);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    let events = outcome.json_lines().into_iter().filter(|event| event["type"] != "lost");
    let tell = |event: Value| {
        (event["person"].to_string(), format!("{} {} {}", event["t"], event["type"], event["label"]))
    };
    events.map(tell).into_group_map().into_values().sorted().collect()
}

/// Puts pairs of recordings in one stream, `apart` from each other, and gives the number of events compared.
fn side_by_side(recordings: impl Iterator<Item = (String, Vec<Frame>)>, apart: f32, model: &Model) -> usize {
    let mut compared = 0;
    for ((first_name, mut first), (second_name, mut second)) in recordings.tuples() {
        let length = first.len().min(second.len());
        first.truncate(length);
        second.truncate(length);
        second.iter_mut().zip(&first).for_each(|(frame, other)| frame.t = other.t);
        let middle = |frames: &[Frame]| {
            let xs = || {
                frames.iter().flat_map(|frame| frame.people.first()?.joints[1]).map(|joint| joint.position.x)
            };
            xs().sum::<f32>() / xs().count() as f32
        };
        let shift = middle(&first) - middle(&second) + apart;
        let second = shifted(second, shift);

        let alone = [&first, &second].into_iter().flat_map(|frames| labels_by_person(frames, model));
        let alone: Vec<_> = alone.sorted().collect();
        let both = labels_by_person(&shuffled(together(first, second)), model);
        assert_eq!(both, alone, "{first_name} beside {second_name}");
        compared += both.concat().len();
    }
    compared
}

#[test]
#[ignore = "needs the real recordings"]
fn two_signallers_side_by_side_get_the_labels_that_they_get_alone() {
    // About two trunk lengths apart, so that their arms overlap.
    assert!(side_by_side(recordings("uav-gesture", 5), 220.0, &trained_on("uav-gesture")) >= 20);
}

#[test]
#[ignore = "needs the real recordings"]
fn two_fighters_side_by_side_get_the_labels_that_they_get_alone() {
    assert!(side_by_side(recordings("precog", 5), 1.5, &trained_on("precog")) >= 20);
}

fn trained_on(set: &str) -> Model {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("real.model");
    gramline(["train", "--method", "lerm", "-o"]).arg(&path).arg(shared_data(set)).succeeds();
    load_model(&path).unwrap()
}
