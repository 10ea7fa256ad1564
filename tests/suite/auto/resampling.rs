//! Poses at a steady rate.

use gramline::skeleton::{Motion, Pose, Resampler};
use proptest::prelude::*;

use super::*;
use crate::support::seeded;

/// Five joints that glide along x at one unit a second.
fn gliding(t: f64) -> Pose {
    (0..5).map(|joint| Some(Point::new(t as f32, joint as f32, 0.0))).collect()
}

fn resampled(times: Vec<f64>, spoil: impl Fn(f64, &mut Pose)) -> Vec<Motion> {
    let mut poses: Vec<Pose> = times.iter().map(|&t| gliding(t)).collect();
    times.iter().zip(&mut poses).for_each(|(&t, pose)| spoil(t, pose));
    Resampler::stretches(Motion { times, poses }.between(0.0, 1e9), 15.0)
}

fn thirtieths(count: u32) -> Vec<f64> {
    (0..count).map(|frame| f64::from(frame) / 30.0).collect()
}

fn is_true(t: f64, pose: &Pose) -> bool {
    pose.iter().zip(gliding(t)).all(|(own, real)| own.is_some_and(|own| (own - real.unwrap()).norm() < 0.02))
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_frame_times_give_even_ticks_on_the_true_path(steps in prop::collection::vec(0.002..0.45f64, 1..80)) {
        let times = steps.iter().scan(0.0, |t, step| { *t += step; Some(*t) }).collect();
        let [stretch] = &resampled(times, |_, _| {})[..] else { panic!("it broke") };
        prop_assert!(stretch.times.windows(2).all(|pair| (pair[1] - pair[0] - 1.0 / 15.0).abs() < 1e-9));
        prop_assert!(stretch.times.iter().zip(&stretch.poses).all(|(&t, pose)| is_true(t, pose)));
    }
}

#[test]
fn a_short_gap_in_a_joint_is_bridged_and_a_long_one_is_not() {
    let stretches =
        resampled(thirtieths(90), |t, pose| pose[2] = pose[2].filter(|_| !(1.0..2.0).contains(&t)));
    for (&t, pose) in stretches[0].times.iter().zip(&stretches[0].poses) {
        assert!(if (1.38..1.99).contains(&t) { pose[2].is_none() } else { is_true(t, pose) }, "{t}");
    }
}

#[test]
fn a_limb_that_jumps_for_one_frame_is_ignored() {
    let stretches = resampled(thirtieths(60), |t, pose| {
        pose[0] = if t == 1.0 { Some(Point::repeat(9.0)) } else { pose[0] }
    });
    assert!(stretches[0].times.iter().zip(&stretches[0].poses).all(|(&t, pose)| is_true(t, pose)));
}

#[test]
fn a_long_absence_breaks_the_motion_in_two() {
    let stretches = resampled(thirtieths(90), |t, pose| {
        pose.iter_mut().for_each(|joint| *joint = joint.filter(|_| !(1.0..2.0).contains(&t)))
    });
    assert_eq!(stretches.iter().map(|stretch| stretch.times[0]).collect::<Vec<_>>(), [0.0, 2.0]);
}
