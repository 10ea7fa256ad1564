//! What a program that embeds gramline calls, with the built-in model.

use std::hint::black_box;

use criterion::Criterion;
use gramline::formats::{Decoder, Encoding, ReadOptions, encode_frame, model_from_bytes, model_to_bytes};
use gramline::recognizer::{Pace, Recognizer};
use gramline::signaller::{Signaller, builtin_model, demo};
use gramline::skeleton::{Camera, Dims, Frame, Joint, performer};
use itertools::Itertools;

use crate::footage;

const DIMS: [(&str, Dims); 2] = [("2d", Dims::Two), ("3d", Dims::Three)];

/// A minute of signals.
fn show(dims: Dims) -> Vec<Frame> {
    demo(1, footage::stage(dims)).map(|(frame, _)| frame).take(1800).collect()
}

fn openpose(frame: &Frame) -> Vec<u8> {
    let triple = |joint: &Option<Joint>| {
        joint.map_or([0.0; 3], |joint| [joint.position.x, joint.position.y, joint.confidence.unwrap_or(1.0)])
    };
    let numbers = frame.people[0].joints.iter().flat_map(triple).join(",");
    format!(r#"{{"version":1.3,"people":[{{"person_id":[-1],"pose_keypoints_2d":[{numbers}]}}]}}"#).into()
}

/// One message with one person.
pub fn decoding(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("decode");
    let mut bench = |name: String, messages: Vec<Vec<u8>>| {
        let mut decoder = Decoder::new(&ReadOptions::default()).expect("the defaults are sound");
        let mut messages = messages.chunks(1).cycle();
        let mut decode = || decoder.decode(messages.next().expect("it cycles"), 0.0).expect("it is a frame");
        group.bench_function(name, |bencher| bencher.iter(&mut decode));
    };
    for (name, dims) in DIMS {
        for (syntax, encoding) in [("json", Encoding::Json), ("msgpack", Encoding::MessagePack)] {
            let encode = |frame: &Frame| {
                let mut message = Vec::new();
                encode_frame(frame, None, encoding, &mut message);
                message
            };
            bench(format!("{syntax}-{name}"), show(dims).iter().map(encode).collect());
        }
    }
    bench("openpose-2d".into(), show(Dims::Two).iter().map(openpose).collect());
    group.finish();
}

pub fn recognition(criterion: &mut Criterion) {
    let (model, camera) = (builtin_model(), Camera::default);
    let mut group = criterion.benchmark_group("builtin");
    for (name, dims) in DIMS {
        let (mut frames, rate) = (show(dims), footage::stage(dims).rate);
        let (mut recognizer, mut events, mut pushed) = (Recognizer::new(model.clone(), camera()), vec![], 0);
        // The model's rate is below the camera's, so a decision takes several frames.
        let mut decide = || {
            events.clear();
            for _ in 0..(rate / model.rate()).round() as usize {
                let place = pushed % frames.len();
                frames[place].t = pushed as f64 / rate;
                recognizer.push(&frames[place], Pace::Decide, &mut events).expect("the frame is taken");
                pushed += 1;
            }
        };
        group.bench_function(format!("decision-{name}"), |bencher| bencher.iter(&mut decide));
    }
    let take = footage::take(&mut Signaller::new(1, footage::stage(Dims::Two)), 0, 3.0);
    let motion = performer(&take, model.rig(), &camera()).expect("the signaller has a body");
    let clip = gramline::skeleton::Clip { times: &motion.times, poses: &motion.poses };
    group.bench_function("classify", |bencher| bencher.iter(|| model.classify(black_box(clip))));
    let bytes = model_to_bytes(&model);
    group.bench_function("load", |bencher| bencher.iter(|| model_from_bytes(black_box(&bytes))));
    group.finish();
}
