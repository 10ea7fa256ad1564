//! The simulated people that the built-in models are learned from.

use std::sync::Arc;

use nalgebra::Rotation3;
use rayon::prelude::*;

use super::recipe::LEAD;
use crate::simulation::{self, Action, Rng, Signal, Signaller, Stage, everyday_script};
use crate::skeleton::{Camera, Dims, Layout, Motion, Point, Pose, Rig, bones, performer};
use crate::training::{Corpus, LINGER, Span, Take};

/// What one person does: actions, and the seconds that each lasts.
type Script = Vec<(Action, f64)>;

/// What comes near a signal, and how often it is done.
const NEAR_MISSES: [(Action, u32); 12] = [
    (Action::PickUp, 2),
    (Action::Drink, 1),
    (Action::RestHands, 9),
    (Action::HalfSignal, 4),
    (Action::Hold, 3),
    (Action::Wash, 3),
    (Action::Dress, 3),
    (Action::Fetch, 3),
    (Action::Greet, 1),
    (Action::Clap, 1),
    (Action::Punch, 1),
    (Action::Kick, 1),
];

/// What takes a body down the picture without a fall, and how often it is done.
const DESCENTS: [(Action, u32); 6] = [
    (Action::PickUp, 3),
    (Action::Crouch, 1),
    (Action::Jump, 1),
    (Action::Run, 1),
    (Action::SitDown, 1),
    (Action::LieDown, 3),
];

/// What a span of a performance teaches.
enum Meaning {
    Background,
    /// A label, between two times.
    Take(usize, f64, f64),
    /// Neither: it is cut out.
    Nothing,
}

/// People who each give a few signals among everything else that they do.
pub(super) fn signals() -> Corpus {
    let labels = Signal::ALL.map(Signal::label);
    film(
        1600,
        &["shoulder", "elbow", "wrist", "hip"],
        &labels,
        signal_target,
        |_, _, _| (),
        |person, rng| {
            let mut script = Script::new();
            for turn in 0..4 {
                let signal = Signal::ALL[(4 * person + turn) % Signal::ALL.len()];
                let seconds = if signal == Signal::HaveCommand { 9.0 } else { 6.5 };
                script.push((Action::Idle, rng.range(0.3, 2.0).into()));
                script.push((Action::Signal(signal), (seconds + rng.about(2.0)).into()));
                if rng.chance(0.7) {
                    script.push((Action::Idle, rng.range(0.8, 2.0).into()));
                }
                if rng.chance(0.3) {
                    script.push((Action::TurnAway, 1.2));
                }
                script.push((rng.weighted(&NEAR_MISSES), rng.range(2.5, 5.0).into()));
                script.extend(everyday_script(rng.range(-3.0, 22.0).into(), rng));
            }
            let drift = rng.range(-0.5, 0.5).max(0.0);
            (Stage { drift, ..stage(person, rng) }, script)
        },
    )
}

/// A signal counts from when it can be nothing else.
fn signal_target(span: &simulation::Span, _: &Motion) -> Meaning {
    let Some(signal) = span.action.signal() else { return Meaning::Background };
    let (onset, end) = span.core;
    let known = match (signal, span.repetitions) {
        (Signal::Land, _) => onset + 0.6,
        // These three share most of their swing, and differ at its top.
        (Signal::WaveOff, Some(beat)) => span.start + beat.first - 0.1,
        (Signal::MoveUpward | Signal::MoveDownward, Some(beat)) => {
            let top = span.start + beat.first;
            0.15 + if top - onset > 0.2 { top } else { top + beat.period }
        }
        // One lift of the arms is no signal yet.
        (
            Signal::HaveCommand | Signal::MoveAhead | Signal::SlowDown | Signal::LandingDirection,
            Some(beat),
        ) => onset + 0.45 * beat.period,
        _ => onset + 0.2,
    };
    let label = Signal::ALL.iter().position(|&other| other == signal).expect("it is among all signals");
    // These marks are exact, so the label need not linger after them.
    if known < end - LINGER { Meaning::Take(label, known - LEAD, end - LINGER) } else { Meaning::Nothing }
}

/// A fall counts from when the shoulders and the hips are further down in the picture than sitting or stooping takes them.
/// From some angles that never shows, and the fall teaches nothing.
fn fall_target(span: &simulation::Span, motion: &Motion) -> Meaning {
    if !span.action.is_fall() {
        return Meaning::Background;
    }
    let clip = motion.between(span.core.0, span.core.1);
    let trunk =
        |(&t, pose): (&f64, &Pose)| Some((t, (pose[0]? + pose[1]?) / 2.0, (pose[2]? + pose[3]?) / 2.0));
    let mut trunks = clip.times.iter().zip(clip.poses).filter_map(trunk);
    let down = trunks.next().and_then(|(_, top, bottom)| {
        // Stooping lowers the shoulders alone, so the hips count twice. A trunk that tips over adds a little.
        let depth = |shoulders: Point, hips: Point| {
            top.y - shoulders.y + 2.0 * (bottom.y - hips.y) + 0.2 * (shoulders.x - hips.x).abs()
        };
        trunks.find(|&(_, shoulders, hips)| depth(shoulders, hips) > 3.7 * (top - bottom).norm())
    });
    down.map_or(Meaning::Nothing, |(t, ..)| Meaning::Take(0, t - LEAD, t + 1.0))
}

/// Swings each bone of the limbs about in the picture, slowly and at random. Trackers make a poor job of a
/// falling body's limbs, so a fall is to be known by its trunk. The limbs still show the body's size.
/// Some people's arms or legs are hidden, so that the model does not ask for them.
fn scramble_limbs(motion: &mut Motion, rig: &Rig, rng: &mut Rng) {
    let most = 1.5 * rng.range(0.0, 1.0);
    let limbs = bones(&rig.joints).into_iter().filter(|&(_, child)| child >= 4);
    let swings: Vec<_> = limbs.map(|bone| (bone, rng.range(0.5, 4.0), rng.range(0.0, 6.3))).collect();
    let hidden: &[&str] = rng.weighted(&[(&[][..], 5), (&["knee", "ankle"], 1), (&["elbow", "wrist"], 1)]);
    let shown: Vec<bool> =
        rig.joints.iter().map(|joint| !hidden.iter().any(|part| joint.ends_with(part))).collect();
    for (&t, pose) in motion.times.iter().zip(&mut motion.poses) {
        let before = pose.clone();
        for &((parent, child), pace, phase) in &swings {
            let turn = Rotation3::new(Point::z() * most * (pace * t as f32 + phase).sin());
            let bone = before[child].zip(before[parent]).map(|(to, from)| turn * (to - from));
            pose[child] = pose[parent].zip(bone).map(|(from, bone)| from + bone).filter(|_| shown[child]);
        }
    }
}

/// People who fall, among all else that takes a body downwards.
pub(super) fn falls() -> Corpus {
    let parts = ["shoulder", "hip", "elbow", "knee", "wrist", "ankle"];
    film(1200, &parts, &["fall"], fall_target, scramble_limbs, |person, rng| {
        let mut script = Script::new();
        for _ in 0..2 {
            script.push((Action::TurnAway, 1.2));
            match rng.pick(&[0, 1, 1, 1, 1, 2]) {
                0 => script.extend([(Action::SitDown, 2.0), (Action::Idle, 1.5), (Action::Fall, 2.5)]),
                1 => script.extend([(Action::Idle, rng.range(0.0, 1.5).into()), (Action::Fall, 2.5)]),
                _ => script.push((Action::Trip, 5.5)),
            }
            script.extend([(Action::Idle, rng.range(1.0, 4.0).into()), (Action::StandUp, 4.5)]);
            for _ in 0..3 {
                match rng.weighted(&DESCENTS) {
                    Action::SitDown => {
                        script.extend([(Action::SitDown, 2.0), (Action::Fetch, 3.0), (Action::StandUp, 2.0)])
                    }
                    Action::LieDown => {
                        script.extend([(Action::LieDown, 7.0), (Action::Idle, 1.0), (Action::StandUp, 4.5)])
                    }
                    action => script.push((action, 4.5)),
                }
            }
            script.extend(everyday_script(8.0, rng));
        }
        (Stage { elevation: rng.range(-10.0, 30.0).max(-5.0), ..stage(person, rng) }, script)
    })
}

/// Every third person is seen by a depth sensor, and as many by a slow camera.
fn stage(person: usize, rng: &mut Rng) -> Stage {
    let (layout, dims) =
        if person.is_multiple_of(3) { ("kinect-v1", Dims::Three) } else { ("coco-18", Dims::Two) };
    let rate = if rng.chance(0.33) { rng.pick(&[3.0, 4.0, 5.0, 5.0, 6.0, 8.0, 12.0]) } else { 15.0 };
    Stage {
        layout: Layout::named(layout).expect("it is built in"),
        dims,
        rate,
        noise: rng.range(0.5, 1.5),
        ..Stage::default()
    }
}

/// Films so many people in 2D, each on their own stage. `spoil` may change what was seen.
fn film(
    people: usize,
    parts: &[&str],
    labels: &[&str],
    target: impl Fn(&simulation::Span, &Motion) -> Meaning,
    spoil: impl Fn(&mut Motion, &Rig, &mut Rng) + Sync,
    direct: impl Fn(usize, &mut Rng) -> (Stage, Script) + Sync,
) -> Corpus {
    let joints = parts.iter().flat_map(|part| ["left", "right"].map(|side| format!("{side}_{part}")));
    let rig = Rig { joints: joints.collect(), dims: Dims::Two };
    let film_one = |person: usize| {
        let rng = &mut Rng::new(!(person as u64) << 8, 1.0);
        let (stage, script) = direct(person, rng);
        let performance = Signaller::new(person as u64, stage).perform(&script);
        let mut motion =
            performer(&performance.frames, &rig, &Camera::default()).expect("the signaller has a body");
        spoil(&mut motion, &rig, rng);
        (Arc::new(motion), performance.spans)
    };
    let (motions, spans): (Vec<_>, Vec<_>) = (0..people).into_par_iter().map(film_one).unzip();

    let labels = labels.iter().map(|&label| label.into()).collect();
    let mut corpus = Corpus { motions, ..Corpus::new(rig, labels) };
    for (person, spans) in spans.into_iter().enumerate() {
        let between = |start, end| Span { recording: person, subject: person, start, end };
        let mut idle_since = 0.0;
        for span in &spans {
            let (start, end) = match target(span, &corpus.motions[person]) {
                Meaning::Background => continue,
                Meaning::Nothing => {
                    let motion = Arc::make_mut(&mut corpus.motions[person]);
                    let [from, to] =
                        [span.core.0, span.end].map(|t| motion.times.partition_point(|&other| other < t));
                    motion.times.drain(from..to);
                    motion.poses.drain(from..to);
                    continue;
                }
                Meaning::Take(label, start, end) => {
                    corpus.takes.push(Take {
                        span: between(start, end),
                        label,
                        name: format!("signaller {person}"),
                    });
                    (start, end)
                }
            };
            corpus.background.push(between(idle_since, start));
            idle_since = end;
        }
        corpus.background.extend(spans.last().map(|last| between(idle_since, last.end)));
    }
    corpus
}
