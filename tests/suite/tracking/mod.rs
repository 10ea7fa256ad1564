//! Layouts, people and time.

mod diagnosis;
mod layouts;
mod model;
mod people;
mod performer;
mod real;
mod repairs;
mod time;
mod troubles;

use gramline::recognizer::{EndReason, Event, EventKind, Pace, Recognizer, Refusal};
use gramline::signaller::{Action, Signal, Signaller, Stage};
use gramline::skeleton::{Camera, Dims, Frame, Layout, PersonId, Point, mirror_partners};
use model::model;
use rand::SeedableRng;
use rand::seq::SliceRandom;

const HOVER: Action = Action::Signal(Signal::Hover);
const MOVE_TO_LEFT: Action = Action::Signal(Signal::MoveToLeft);
/// Pixels to a metre on [`stage`].
const METRE: f32 = 300.0;

/// A typical person before a good sensor.
fn stage_for(layout: &str, dims: Dims) -> Stage {
    Stage {
        layout: Layout::named(layout).unwrap(),
        dims,
        rate: 30.0,
        variety: 0.0,
        noise: 0.3,
        ..Stage::default()
    }
}

fn stage() -> Stage {
    stage_for("coco-18", Dims::Two)
}

fn film(script: &[(Action, f64)]) -> Vec<Frame> {
    Signaller::new(1, stage()).perform(script).frames
}

/// One action for six seconds, between rests.
fn once(action: Action, stage: Stage) -> Vec<Frame> {
    Signaller::new(1, stage).perform(&[(Action::Idle, 1.0), (action, 6.0), (Action::Idle, 2.0)]).frames
}

/// The frames with every joint moved by a function of the time and its position.
fn moved(mut frames: Vec<Frame>, to: impl Fn(f64, Point) -> Point) -> Vec<Frame> {
    for frame in &mut frames {
        for joint in frame.people.iter_mut().flat_map(|body| &mut body.joints).flatten() {
            joint.position = to(frame.t, joint.position);
        }
    }
    frames
}

fn shifted(frames: Vec<Frame>, x: f32) -> Vec<Frame> {
    moved(frames, |_, point| point + Point::x() * x)
}

/// The people of two films in one, on the first one's clock.
fn together(mut first: Vec<Frame>, second: Vec<Frame>) -> Vec<Frame> {
    for (frame, other) in first.iter_mut().zip(second) {
        frame.people.extend(other.people);
    }
    first
}

/// The frames with each body's id a function of the time and its place.
fn named(mut frames: Vec<Frame>, id: impl Fn(f64, usize) -> u64) -> Vec<Frame> {
    for frame in &mut frames {
        for (place, body) in frame.people.iter_mut().enumerate() {
            body.id = Some(PersonId::Number(id(frame.t, place)));
        }
    }
    frames
}

/// The frames with left and right exchanged in those whose number is `chosen`, for joints whose name has one of `parts`.
fn swapped(mut frames: Vec<Frame>, parts: &[&str], chosen: impl Fn(usize) -> bool) -> Vec<Frame> {
    let layout = frames.iter().find(|frame| !frame.people.is_empty()).unwrap().layout.clone();
    let pairs = mirror_partners(layout.joints()).into_iter().enumerate().filter(|(own, other)| own < other);
    for (own, other) in pairs.filter(|&(own, _)| parts.iter().any(|part| layout.joints()[own].contains(part)))
    {
        let frames = frames.iter_mut().enumerate().filter(|(count, _)| chosen(*count));
        frames.flat_map(|(_, frame)| &mut frame.people).for_each(|body| body.joints.swap(own, other));
    }
    frames
}

fn shuffled(mut frames: Vec<Frame>) -> Vec<Frame> {
    let mut rng = rand_pcg::Pcg32::seed_from_u64(5);
    frames.iter_mut().for_each(|frame| frame.people.shuffle(&mut rng));
    frames
}

/// The frames with nobody in them from `start` until `end`.
fn hidden(mut frames: Vec<Frame>, start: f64, end: f64) -> Vec<Frame> {
    frames.iter_mut().filter(|frame| (start..end).contains(&frame.t)).for_each(|frame| frame.people.clear());
    frames
}

fn recognizer() -> Recognizer {
    Recognizer::new(model(), Camera::default())
}

/// What the model makes of a stream.
#[derive(Default)]
struct Watched {
    events: Vec<Event>,
    refusals: Vec<Refusal>,
    /// For each frame, the id of each body.
    ids: Vec<Vec<Option<PersonId>>>,
}

fn watch(frames: &[Frame]) -> Watched {
    watch_with(recognizer(), frames, Pace::Decide)
}

fn watch_with(mut recognizer: Recognizer, frames: &[Frame], pace: Pace) -> Watched {
    let mut watched = Watched::default();
    for frame in frames {
        let mut ids = vec![None; frame.people.len()];
        match recognizer.push(frame, pace, &mut watched.events) {
            Ok(()) => recognizer.people().iter().for_each(|person| {
                person.body.into_iter().for_each(|body| ids[body] = Some(person.id.clone()));
            }),
            Err(refusal) => watched.refusals.push(refusal),
        }
        watched.ids.push(ids);
    }
    recognizer.close(EndReason::Stopped, &mut watched.events);
    watched
}

impl Watched {
    /// Each event in a few words, such as `1 start hover`.
    fn story(&self) -> Vec<String> {
        let tell = |event: &Event| {
            let who = serde_json::to_string(&event.person).unwrap();
            match &event.kind {
                EventKind::Start { label, .. } => format!("{who} start {label}"),
                EventKind::End { label, reason, .. } => format!("{who} end {label} {reason:?}"),
                EventKind::Lost { .. } => format!("{who} lost"),
                EventKind::Scores { .. } => format!("{who} scores"),
            }
        };
        self.events.iter().map(tell).collect()
    }

    /// The ids that the body at this place in the frames has had.
    fn ids_of(&self, body: usize) -> Vec<PersonId> {
        let mut ids: Vec<_> = self.ids.iter().filter_map(|ids| ids.get(body)?.clone()).collect();
        ids.dedup();
        ids
    }
}
