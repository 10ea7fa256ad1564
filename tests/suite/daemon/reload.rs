//! A model file that changes under a running daemon.

use gramline::daemon::{Daemon, Settings};
use gramline::formats::{model_to_bytes, save_model};
use gramline::recognizer::Model;
use gramline::signaller::{Signal, builtin_model};
use tempfile::TempDir;

use super::rig::{PATIENT, Watched, interrupted, labels, performing, publish};
use crate::support::{edited, eventually};

/// The built-in model, with one label renamed.
fn renamed(old: &str, new: &str) -> Model {
    let place = builtin_model().labels().iter().position(|label| **label == *old).unwrap();
    edited(&builtin_model(), |learned| learned["labels"][place] = new.into())
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn a_changed_model_is_taken_up_and_a_bad_one_is_not() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("signals.model");
    save_model(&builtin_model(), &path).unwrap();
    let flags = ["--model", path.to_str().unwrap(), "--threshold", "land=0.9"];
    let (mut daemon, camera) = Watched::live(PATIENT, &flags);
    let (frames, _) = interrupted(Signal::Hover);
    publish(&camera, "a", &frames);
    daemon.reached("a", frames.last());

    let good = model_to_bytes(&renamed("hover", "hold"));
    std::fs::write(&path, &good[..good.len() / 2]).unwrap();
    daemon.logs("keeping the old model");
    save_model(&renamed("land", "touch_down"), &path).unwrap();
    daemon.logs(r#"keeping the old model: a threshold is set for "land""#);
    publish(&camera, "b", &frames);
    daemon.reached("b", frames.last());
    assert!(daemon.seen.iter().all(|event| event["type"] != "end"));

    std::fs::write(&path, good).unwrap();
    for _ in ["a", "b"] {
        let end = daemon.next("end");
        assert_eq!((&end["reason"], &end["t"]), (&"model".into(), &frames.last().unwrap().t.into()));
    }
    let more = performing(&[Signal::Hover, Signal::Hover]).split_off(7 * 30);
    publish(&camera, "a", &more);
    daemon.reached("a", more.last());
    assert_eq!(labels(&daemon.stop()), ["hover", "hover", "hold"]);
}

#[test]
fn configured_thresholds_outlast_a_reload() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("signals.model");
    save_model(&builtin_model(), &path).unwrap();
    let mut settings = Settings { model: Some(path.clone()), ..Settings::default() };
    settings.thresholds.insert("land".into(), 0.125);
    settings.choose_inputs(vec!["@tcp://127.0.0.1:0".into()]);
    settings.choose_outputs(vec!["tcp://127.0.0.1:0".into()]);
    let daemon = Daemon::start(settings.try_into().unwrap()).unwrap();

    save_model(&renamed("hover", "hold"), &path).unwrap();
    let status = daemon.status();
    eventually("it is taken up", || (status.counters.models_loaded.get() == 1).then_some(()));
    let model = status.model();
    assert!(model.labels().contains(&"hold".into()));
    let threshold = model.thresholds()[model.labels().iter().position(|label| &**label == "land").unwrap()];
    assert!((threshold - 0.125).abs() < 1e-5, "{threshold}");
}
