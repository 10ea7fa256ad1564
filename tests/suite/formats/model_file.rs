//! A model reads back exactly, or is refused by name.

use std::fs;
use std::sync::LazyLock;

use gramline::formats::{
    MODEL_VERSION, ModelFault, NewRow, append_rows, load_model, model_from_bytes, model_to_bytes, save_model,
    write_table,
};
use gramline::signaller::{Action, Signal, Signaller, Stage};

use super::refused;
use crate::support::{Run, gramline};

const HEADER_BYTES: usize = 24;

/// The files that `train` writes for three takes each of two signals, one for each kind of classifier.
static FILES: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    for (seed, signal) in (0..6).zip(Signal::ALL[..2].iter().cycle()) {
        let take = Signaller::new(seed, Stage::default()).perform(&[(Action::Signal(*signal), 2.0)]);
        let row =
            NewRow { recording: format!("{seed}.csv"), label: signal.label().into(), ..NewRow::default() };
        write_table(&folder.path().join(&row.recording), &take.frames).unwrap();
        append_rows(folder.path(), &[row]).unwrap();
    }
    [&["jbld", "--rows", "2"][..], &["gak"], &["auto"]].map(|method| {
        gramline(["train", ".", "-o", "model", "--method"]).args(method).current_dir(&folder).succeeds();
        fs::read(folder.path().join("model")).unwrap()
    })
});

/// A file with this body, and the length and checksum that go with it.
fn sealed(body: &[u8]) -> Vec<u8> {
    let (length, checksum) = (body.len() as u64, crc32fast::hash(body));
    [&b"GRAMLINE\x02\0\0\0"[..], &length.to_le_bytes(), &checksum.to_le_bytes(), body].concat()
}

#[test]
fn a_model_reads_back_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.model");
    for file in &*FILES {
        assert!(sealed(&file[HEADER_BYTES..]) == *file);
        save_model(&model_from_bytes(file).unwrap(), &path).unwrap();
        assert!(model_to_bytes(&load_model(&path).unwrap()) == *file);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn any_changed_or_missing_byte_is_noticed() {
    let file = &FILES[0];
    for at in (0..64).chain((64..file.len()).step_by(file.len() / 50)) {
        let mut changed = file.clone();
        changed[at] ^= 1;
        assert!(model_from_bytes(&changed).is_err(), "{at}");
        assert!(matches!(model_from_bytes(&file[..at]), Err(ModelFault::Damaged(_))), "{at}");
    }
}

#[test]
fn a_refusal_names_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.model");
    refused(load_model(&path).map(drop), "my.model: it cannot be read");

    let mut newer = FILES[0].clone();
    newer[8..12].copy_from_slice(&(MODEL_VERSION + 1).to_le_bytes());
    let mut changed = FILES[0].clone();
    *changed.last_mut().unwrap() ^= 0x80;
    let mut inconsistent = serde_json::to_value(model_from_bytes(&FILES[2]).unwrap()).unwrap();
    inconsistent["learned"]["labels"].as_array_mut().unwrap().pop();
    let cases = [
        (b"recording,label\n".to_vec(), "my.model: it is not a gramline model"),
        (newer, "from a newer gramline"),
        (changed, "damaged: its checksum does not match"),
        (sealed(&rmp_serde::to_vec_named(&inconsistent).unwrap()), "its list of classes is unsound"),
        (sealed(b"\x81\xa6labels\xdd\xff\xff\xff\xff"), "damaged"),
        (sealed(&[&b"\x81\xa1x"[..], &[0x91; 100_000]].concat()), "damaged"),
    ];
    for (bytes, words) in cases {
        fs::write(&path, bytes).unwrap();
        refused(load_model(&path).map(drop), words);
    }
}
