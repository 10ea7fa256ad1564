//! Choosing joints, and cutting corpora and folds.

use std::path::Path;
use std::sync::Arc;

use gramline::formats::{Dataset, write_table};
use gramline::recognizer::Method;
use gramline::signaller::Stage;
use gramline::skeleton::{Dims, Layout};
use gramline::training::evaluation::{Folds, Protocol, Unit};
use gramline::training::{Collection, Reading};
use itertools::Itertools;

use super::edit_labels;
use crate::support::{SIGNALS, add_subject, easy_stage, perform, simulated_dataset};

fn load(folder: &Path, method: Method) -> Collection {
    Collection::load(&Dataset::open(folder).unwrap(), &Reading::default(), method, &()).unwrap()
}

fn kinect() -> Stage {
    Stage { layout: Layout::named("kinect-v2").unwrap(), dims: Dims::Three, ..easy_stage() }
}

#[test]
fn the_rig_has_a_pelvis_and_no_face_detail() {
    let rig = load(simulated_dataset(1).path(), Method::Auto).rig;
    assert_eq!((rig.joints.len(), rig.dims), (15, Dims::Two));
    assert!(rig.index("pelvis").is_some() && rig.index("nose").is_some() && rig.index("left_eye").is_none());
}

#[test]
fn the_rig_is_what_all_recordings_have() {
    let folder = tempfile::tempdir().unwrap();
    add_subject(folder.path(), 1, kinect());
    let alone = load(folder.path(), Method::Auto).rig;
    assert_eq!((alone.joints.len(), alone.dims), (25, Dims::Three));

    add_subject(folder.path(), 2, easy_stage());
    let mixed = load(folder.path(), Method::Auto);
    assert_eq!((mixed.rig.joints.len(), mixed.rig.dims), (15, Dims::Two));
    let poses = mixed.recordings.iter().flat_map(|footage| &footage.motion.poses);
    assert!(
        poses.into_iter().all(|pose| pose.len() == 15 && pose.iter().flatten().all(|joint| joint.z == 0.0))
    );
}

#[test]
fn a_joint_that_one_label_lacks_stays_only_for_auto() {
    let folder = simulated_dataset(1);
    let mut frames = perform(9, easy_stage(), &SIGNALS[..1]).frames;
    let ankle = frames[0].layout.index("left_ankle").unwrap();
    frames.iter_mut().flat_map(|frame| &mut frame.people).for_each(|body| body.joints[ankle] = None);
    write_table(&folder.path().join("lame.csv"), &frames).unwrap();

    edit_labels(folder.path(), |text| text + "lame.csv,9,limp,,\n");
    assert!(load(folder.path(), Method::Auto).rig.index("left_ankle").is_some());
    assert!(load(folder.path(), Method::Jbld).rig.index("left_ankle").is_none());

    edit_labels(folder.path(), |text| text + &"lame.csv,9,limp,,\n".repeat(9));
    assert!(load(folder.path(), Method::Auto).rig.index("left_ankle").is_none());
}

#[test]
fn every_frame_is_a_take_or_background_and_never_both() {
    let corpus = load(simulated_dataset(2).path(), Method::Auto).corpus().unwrap();
    let spans = corpus.takes.iter().map(|take| take.span).chain(corpus.unmarked.iter().copied());
    let frames =
        spans.flat_map(|span| corpus.clip(span).times.iter().map(move |t| (span.recording, t.to_bits())));
    let frames = frames.collect_vec();
    assert!(frames.iter().all_unique());
    assert_eq!(frames.len(), corpus.motions.iter().map(|motion| motion.times.len()).sum::<usize>());
    assert_eq!(corpus.unmarked.len(), 2 * 7);
}

#[test]
fn what_is_held_out_or_unlabelled_never_becomes_background() {
    let folder = simulated_dataset(1);
    edit_labels(folder.path(), |text| text.replacen("wave_off", "", 1));
    let collection = load(folder.path(), Method::Auto);
    let corpus = collection.corpus_of(|entry| collection.entries[entry].label() != Some(0)).unwrap();

    assert_eq!(corpus.labels, [Arc::from("move_to_left"), Arc::from("wave_off")]);
    assert_eq!(corpus.takes.iter().map(|take| take.label).collect_vec(), [0, 0, 1]);
    assert!(!corpus.unmarked.is_empty());
    for (span, entry) in corpus.unmarked.iter().cartesian_product(&collection.entries) {
        assert!(span.end < entry.span.start || entry.span.end < span.start, "{span:?} is in {}", entry.name);
    }
}

#[test]
fn a_subset_shares_its_motions_and_numbers_afresh() {
    let corpus = load(simulated_dataset(3).path(), Method::Auto).corpus().unwrap();
    let last = corpus.subset(|span| span.subject == 2);
    assert_eq!((last.motions.len(), last.takes.len(), last.unmarked.len()), (1, 6, 7));
    assert!(Arc::ptr_eq(&last.motions[0], &corpus.motions[2]));
    assert!(last.takes.iter().all(|take| (take.span.subject, take.span.recording) == (0, 0)));
}

/// The subjects that each fold tests, in a data set whose rows have these subjects.
fn tested(subjects: &[&str], protocol: &Protocol) -> Result<Vec<String>, String> {
    let folder = simulated_dataset(1);
    let rows = subjects.iter().map(|subject| format!("1.csv,{subject},wave,,\n")).join("");
    edit_labels(folder.path(), |_| format!("recording,subject,label,start,end\n{rows}"));
    let folds =
        Folds::new(&load(folder.path(), Method::Auto), protocol).map_err(|error| error.to_string())?;
    let of =
        |fold| (0..subjects.len()).filter(|&row| folds.tests(fold, row)).map(|row| subjects[row]).join(" ");
    Ok((0..folds.count()).map(of).collect())
}

#[test]
fn subjects_are_dealt_into_folds_in_numerical_order() {
    let protocol = Protocol::HoldOut { unit: Unit::Subject, folds: Some(2) };
    assert_eq!(tested(&["10", "2", "1", "9", "2"], &protocol).unwrap(), ["1 9", "10 2 2"]);
    assert!(tested(&["ana", "ana"], &protocol).unwrap_err().contains("by recording"));
}

#[test]
fn splits_name_who_trains() {
    let splits = |names: &[&str]| Protocol::Splits(vec![names.iter().map(|&name| name.into()).collect()]);
    assert_eq!(tested(&["a", "b", "c"], &splits(&["b"])).unwrap(), ["a c"]);
    assert!(tested(&["a", "b"], &splits(&["z"])).unwrap_err().contains("\"z\""));
    assert!(tested(&["a", "b"], &splits(&["a", "b"])).unwrap_err().contains("nobody"));
}

#[test]
fn halves_are_all_distinct_and_a_sample_repeats() {
    let subjects = ["a", "b", "c", "d", "e", "f"];
    let all = tested(&subjects, &Protocol::Halves { sample: None }).unwrap();
    assert_eq!(all.iter().unique().count(), 20);
    let sample = tested(&subjects, &Protocol::Halves { sample: Some(7) }).unwrap();
    assert_eq!(sample.iter().unique().filter(|half| all.contains(half)).count(), 7);
    assert_eq!(sample, tested(&subjects, &Protocol::Halves { sample: Some(7) }).unwrap());
}
