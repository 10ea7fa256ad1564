//! The default recogniser and the built-in model, on simulated people unless a test says otherwise.

mod builtin;
mod builtin_real;
mod detector;
mod learning;
mod marks;
mod real;
mod resampling;
mod stored;

use std::sync::Arc;

use gramline::recognizer::{EventKind, Model, Pace, Recognizer, Refusal};
use gramline::signaller::{Action, Signal, Signaller, Stage};
use gramline::skeleton::{Camera, Dims, Frame, Layout, Point};

/// A label, when it started, and when it ended if it did.
type Episode = (String, f64, Option<f64>);

fn episodes(model: &Arc<Model>, frames: impl IntoIterator<Item = Frame>) -> Vec<Episode> {
    let (mut recognizer, mut events) = (Recognizer::new(model.clone(), Camera::default()), Vec::new());
    for frame in frames {
        // The first frame after a long gap in a real recording is doubted.
        assert!(matches!(recognizer.push(&frame, Pace::Decide, &mut events), Ok(()) | Err(Refusal::Time(_))));
    }
    let mut episodes: Vec<Episode> = Vec::new();
    for event in events {
        match event.kind {
            EventKind::Start { label, since, .. } => {
                assert!((0.0..=event.t).contains(&since), "{since} is no onset for {}", event.t);
                episodes.push((label.to_string(), event.t, None));
            }
            EventKind::End { .. } => episodes.last_mut().unwrap().2 = Some(event.t),
            _ => {}
        }
    }
    episodes
}

fn labels(model: &Arc<Model>, frames: impl IntoIterator<Item = Frame>) -> Vec<String> {
    episodes(model, frames).into_iter().map(|episode| episode.0).collect()
}

fn stage(layout: &str, dims: Dims) -> Stage {
    Stage { layout: Layout::named(layout).unwrap(), dims, variety: 0.4, noise: 0.5, ..Stage::default() }
}

/// One action, with a rest before and after.
fn once(seed: u64, stage: Stage, action: Action, seconds: f64) -> Vec<Frame> {
    Signaller::new(seed, stage).perform(&[(Action::Idle, 2.0), (action, seconds), (Action::Idle, 2.5)]).frames
}

fn moved(mut frame: Frame, mut place: impl FnMut(Point) -> Point) -> Frame {
    let joints = frame.people.iter_mut().flat_map(|body| &mut body.joints).flatten();
    joints.for_each(|joint| joint.position = place(joint.position));
    frame
}
