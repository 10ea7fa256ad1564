//! The UAV-Gesture recordings of Perera, Law and Chahl, joined by simulated rests.

use std::f32::consts::{FRAC_PI_2, PI, TAU};
use std::ops::Range;

use gramline::formats::{ReadOptions, read_frames};
use gramline::skeleton::{Frame, Point};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::shared_data;

/// The seconds from one frame to the next.
const PERIOD: f64 = 0.04;
/// The frames in which the arms rise or drop, and in which they hang between two signals.
const SWING: u16 = 10;
const REST: u16 = 50;
/// In COCO-18: the neck, the right hip, and each arm from its shoulder.
const NECK: usize = 1;
const HIP: usize = 8;
const ARMS: [[usize; 3]; 2] = [[2, 3, 4], [5, 6, 7]];

/// The subject, label and file of each clip.
pub fn clips() -> Vec<[String; 3]> {
    let mut table = csv::Reader::from_path(shared_data("uav-gesture/labels.csv")).unwrap();
    table.records().map(Result::unwrap).map(|row| [1, 2, 0].map(|column| row[column].to_owned())).collect()
}

pub fn joint(frame: &Frame, index: usize) -> Option<Point> {
    Some(frame.people.first()?.joints[index]?.position)
}

fn map_joints(frame: &Frame, mut place: impl FnMut(usize, Point) -> Point) -> Frame {
    let mut frame = frame.clone();
    for (index, joint) in frame.people.iter_mut().flat_map(|body| body.joints.iter_mut().enumerate()) {
        joint.iter_mut().for_each(|joint| joint.position = place(index, joint.position));
    }
    frame
}

/// Between the two nearest values.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let (sorted, place) =
        (values.iter().sorted_by(|a, b| a.total_cmp(b)).collect_vec(), share * (values.len() - 1) as f64);
    let (low, high) = (*sorted[place as usize], *sorted[place.ceil() as usize]);
    if low == high { low } else { low + (high - low) * place.fract() }
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    quantile(&values.collect_vec(), 0.5)
}

/// A clip from its first to its last frame with both arms. The clips were filmed apart, so the neck is put
/// in one place and the trunk given one length.
fn load(file: &str) -> Vec<Frame> {
    let frames = read_frames(&shared_data("uav-gesture").join(file), &ReadOptions::default()).unwrap();
    let trunks = frames.iter().filter_map(|frame| joint(frame, NECK).zip(joint(frame, HIP))).collect_vec();
    let typical =
        |of: &dyn Fn(&(Point, Point)) -> f32| median(trunks.iter().map(|trunk| of(trunk).into())) as f32;
    let neck = Point::new(typical(&|trunk| trunk.0.x), typical(&|trunk| trunk.0.y), 0.0);
    let scale = 150.0 / typical(&|trunk| (trunk.0 - trunk.1).norm());
    let has_arms = |frame: &Frame| ARMS.as_flattened().iter().all(|&index| joint(frame, index).is_some());
    let whole = frames.iter().position(has_arms).unwrap()..=frames.iter().rposition(has_arms).unwrap();
    frames[whole]
        .iter()
        .map(|frame| map_joints(frame, |_, at| (at - neck) * scale + Point::new(600.0, 300.0, 0.0)))
        .collect()
}

/// The frame with each bone of the arms turned by a share of the way to hanging.
fn lowered(frame: &Frame, share: f32) -> Frame {
    let at = |index| joint(frame, index).unwrap();
    map_joints(frame, |index, position| {
        let Some(side) = ARMS.iter().position(|arm| arm.contains(&index)) else { return position };
        let (arm, other) = (ARMS[side], ARMS[1 - side]);
        // The picture's second axis points down, and an arm hangs a little outwards.
        let hanging = FRAC_PI_2 - 0.14 * (at(arm[0]).x - at(other[0]).x).signum();
        arm.windows(2).take_while(|bone| bone[0] != index).fold(at(arm[0]), |end, bone| {
            let bone = at(bone[1]) - at(bone[0]);
            let raised = (bone.y.atan2(bone.x) - hanging + PI).rem_euclid(TAU) - PI;
            let angle = hanging + raised * (1.0 - share);
            end + Point::new(angle.cos(), angle.sin(), 0.0) * bone.norm()
        })
    })
}

/// One recording of these clips between rests, and when the arms have reached and when they leave each.
pub fn join(files: &[&str]) -> (Vec<Frame>, Vec<Range<f64>>) {
    let (mut frames, mut spans) = (Vec::<Frame>::new(), Vec::new());
    for clip in files.iter().map(|file| load(file)) {
        let (first, last) = (&clip[0], &clip[clip.len() - 1]);
        let rest = lowered(first, 1.0);
        let before = frames.last().unwrap_or(&rest).clone();
        frames.extend((0..REST).map(|n| {
            map_joints(&rest, |index, to| {
                joint(&before, index).unwrap_or(to).lerp(&to, f32::from(n) / f32::from(REST))
            })
        }));
        frames.extend((1..=SWING).rev().map(|n| lowered(first, f32::from(n) / f32::from(SWING))));
        spans.push(frames.len() as f64 * PERIOD..(frames.len() + clip.len() - 1) as f64 * PERIOD);
        frames.extend(clip.iter().cloned());
        frames.extend((1..=SWING).map(|n| lowered(last, f32::from(n) / f32::from(SWING))));
    }
    frames.extend(vec![frames[frames.len() - 1].clone(); REST.into()]);
    // Half a pixel of jitter, or the rests would be a frozen camera.
    let mut rng = Pcg64::seed_from_u64(1);
    let mut jitter = || rng.random_range(-0.5..0.5);
    let timed = frames.iter().enumerate().map(|(n, frame)| Frame {
        t: n as f64 * PERIOD,
        ..map_joints(frame, |_, at| at + Point::new(jitter(), jitter(), 0.0))
    });
    (timed.collect(), spans)
}
