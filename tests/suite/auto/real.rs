//! The default recogniser on real recordings.

use gramline::formats::{Dataset, read_frames};
use gramline::recognizer::Method;
use gramline::training::evaluation::{Playback, StreamFigures, Truth};
use gramline::training::{Collection, Reading, Settings, train};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::*;
use crate::support::shared_data;

fn collection(name: &str) -> Collection {
    Collection::load(&Dataset::open(&shared_data(name)).unwrap(), &Reading::default(), Method::Auto, &())
        .unwrap()
}

fn frames(collection: &Collection, recording: usize) -> Vec<Frame> {
    read_frames(&collection.recordings[recording].path, &Default::default()).unwrap()
}

type Damage = fn(Vec<Frame>, &mut Pcg64Mcg) -> Vec<Frame>;

#[test]
#[ignore = "needs the real recordings"]
fn a_worse_camera_costs_little_and_confidence_is_calibrated() {
    let damages: [(&str, Damage); 4] = [
        ("as recorded", |frames, _| frames),
        ("half the frame rate", |frames, _| frames.into_iter().step_by(2).collect()),
        ("a tenth of the frames lost", |frames, rng| {
            frames.into_iter().filter(|_| rng.random_bool(0.9)).collect()
        }),
        ("one joint in twenty missing", |mut frames, rng| {
            let joints =
                frames.iter_mut().flat_map(|frame| &mut frame.people).flat_map(|body| &mut body.joints);
            joints.filter(|_| rng.random_bool(0.05)).for_each(|joint| *joint = None);
            frames
        }),
    ];
    let (precog, mut rng) = (collection("precog"), Pcg64Mcg::seed_from_u64(1));
    let mut playbacks = damages.map(|_| Vec::new());
    for fold in 0..3 {
        let held_out = |entry: usize| precog.entries[entry].span.subject % 3 == fold;
        let corpus = precog.corpus_of(|entry| !held_out(entry)).unwrap();
        let model = Arc::new(train(&corpus, &Settings::default(), &()).unwrap().model);
        for (recording, footage) in
            precog.recordings.iter().enumerate().filter(|(_, footage)| held_out(footage.entries[0]))
        {
            let entries = footage.entries.iter().map(|&entry| &precog.entries[entry]);
            let truths: Vec<_> = entries
                .map(|entry| Truth::new(entry.label().unwrap(), entry.span.start, entry.span.end))
                .collect();
            for ((_, damage), playbacks) in damages.iter().zip(&mut playbacks) {
                let mut playback =
                    Playback { recording, seconds: 0.0, truths: truths.clone(), starts: Vec::new() };
                let (mut recognizer, mut events) =
                    (Recognizer::new(model.clone(), Camera::default()), Vec::new());
                for frame in damage(frames(&precog, recording), &mut rng) {
                    recognizer.push(&frame, Pace::Decide, &mut events).unwrap();
                }
                for event in events {
                    if let EventKind::Start { label, confidence, .. } = event.kind {
                        playback.hear(precog.labels.binary_search(&label).unwrap(), event.t, confidence);
                    }
                }
                playbacks.push(playback);
            }
        }
    }
    let clean = StreamFigures::of(&playbacks[0], None);
    for ((name, _), playbacks) in damages.iter().zip(&playbacks) {
        let f1 = StreamFigures::of(playbacks, None).f1.unwrap();
        println!("{name}: F1 {f1:.3}");
        assert!(f1 >= clean.f1.unwrap() - 0.03, "{name}");
    }
    let confidences =
        playbacks[0].iter().flat_map(|playback| &playback.starts).map(|start| f64::from(start.confidence));
    let (claimed, right) =
        (confidences.sum::<f64>() / (clean.hits + clean.false_events) as f64, clean.precision.unwrap());
    println!("mean confidence {claimed:.3}, precision {right:.3}");
    assert!((claimed - right).abs() < 0.06);
}

#[test]
#[ignore = "needs the real recordings"]
fn the_built_in_model_rarely_fires_on_people_who_do_other_things() {
    for (name, most_a_minute) in [("precog", 0.2), ("utkinect", 0.45)] {
        let set = collection(name);
        let (mut fired, mut minutes) = (Vec::new(), 0.0);
        for (recording, footage) in set.recordings.iter().enumerate() {
            let entries = footage.entries.iter().map(|&entry| &set.entries[entry]);
            let waves: Vec<_> =
                entries.filter(|entry| &*set.labels[entry.label().unwrap()] == "wave_hands").collect();
            let waving =
                |t: f64| waves.iter().any(|wave| (wave.span.start..=wave.span.end + 0.5).contains(&t));
            let frames = frames(&set, recording);
            minutes += (frames[frames.len() - 1].t - frames[0].t) / 60.0;
            fired.extend(
                episodes(&gramline::signaller::builtin_model(), frames)
                    .into_iter()
                    .filter(|episode| !waving(episode.1)),
            );
        }
        println!("{name}: {:.2} a minute: {fired:?}", fired.len() as f64 / minutes);
        assert!(fired.len() as f64 <= most_a_minute * minutes);
    }
}
