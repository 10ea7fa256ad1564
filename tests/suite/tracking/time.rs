//! Which times are believed.

use gramline::skeleton::TimeUnit;

use super::*;

const UNDISTURBED: [&str; 2] = ["1 start hover", "1 end hover Finished"];

fn retimed(time: impl Fn(usize, f64) -> f64) -> Watched {
    let mut frames = once(HOVER, stage());
    frames.iter_mut().enumerate().for_each(|(count, frame)| frame.t = time(count, frame.t));
    watch(&frames)
}

#[test]
fn one_bad_time_costs_one_frame() {
    for bad in [0.0, 149.0 / 30.0, 4.9, 5.4, 600.0, 1.8e9, -1e300, f64::NAN, f64::INFINITY] {
        let watched = retimed(|count, t| if count == 150 { bad } else { t });
        assert_eq!(watched.story(), UNDISTURBED, "{bad}");
        assert!(matches!(watched.refusals[..], [Refusal::Time(_)]), "{bad}: {:?}", watched.refusals);
    }
}

#[test]
fn a_bad_first_time_does_not_wedge_the_stream() {
    for bad in [-500.0, 1.8e9] {
        let watched = retimed(|count, t| if count == 0 { bad } else { t });
        assert_eq!(watched.story(), UNDISTURBED);
        assert!(watched.refusals.len() <= 2);
    }
}

#[test]
fn frames_sent_twice_or_swapped_are_dropped() {
    let frames = once(HOVER, stage());
    let twice = watch(&frames.iter().flat_map(|frame| [frame.clone(), frame.clone()]).collect::<Vec<_>>());
    assert_eq!((twice.events, twice.refusals.len()), (watch(&frames).events, frames.len()));
    assert_eq!(retimed(|count, _| (count ^ 1) as f64 / 30.0).story(), UNDISTURBED);
}

#[test]
fn a_clock_that_jumps_either_way_starts_over() {
    for jump in [-4.0, -1000.0, 1000.0] {
        let mut frames = film(&[(HOVER, 9.0), (Action::Idle, 2.0)]);
        frames[120..].iter_mut().for_each(|frame| frame.t += jump);
        let watched = watch(&frames);
        let story = ["1 start hover", "1 end hover Lost", "1 lost", "2 start hover", "2 end hover Finished"];
        assert_eq!(watched.story(), story, "{jump}");
        assert_eq!(watched.events[1].t, frames[119].t);
        assert!(watched.refusals.len() <= 2);
    }
}

#[test]
fn unix_time_is_a_clock_like_any_other() {
    assert_eq!(retimed(|_, t| 1.8e9 + t).story(), UNDISTURBED);
}

#[test]
fn other_units_are_refused_by_name() {
    use TimeUnit::{Microseconds, Milliseconds, Nanoseconds, Seconds};
    for (start, scale, read_as, unit) in [
        (0.0, 1e3, Seconds, Milliseconds),
        (1.8e12, 1e3, Seconds, Milliseconds),
        (0.0, 1e6, Seconds, Microseconds),
        (5e13, 1e9, Seconds, Nanoseconds),
        (0.0, 1e6, Milliseconds, Microseconds),
        (0.0, 1.0, Milliseconds, Seconds),
        (0.0, 1e3, Nanoseconds, Milliseconds),
    ] {
        let watched = retimed(|_, t| read_as.seconds(start + t * scale));
        assert_eq!(watched.events, []);
        assert!(watched.refusals.len() >= watched.ids.len() - 10);
        for refusal in &watched.refusals[1..] {
            assert!(
                matches!(refusal, Refusal::Time(it) if it.likely_unit(read_as) == Some(unit)),
                "{refusal}"
            );
        }
    }
}

#[test]
fn frame_numbers_are_not_taken_for_seconds() {
    let watched = retimed(|count, _| count as f64);
    assert!(watched.refusals.last().unwrap().to_string().contains("frame number"));
}

#[test]
fn a_publisher_that_idles_between_visitors_is_not_refused() {
    let mut frames = once(HOVER, stage());
    let empty = |count: i32| Frame { t: 5.0 * f64::from(count), people: Vec::new(), ..frames[0].clone() };
    let waiting: Vec<_> = (-6..0).map(empty).collect();
    frames.splice(..0, waiting);
    let watched = watch(&frames);
    assert_eq!(watched.story(), UNDISTURBED);
    assert!(watched.refusals.len() <= 2, "{:?}", watched.refusals);
}
