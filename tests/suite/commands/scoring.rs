//! The arithmetic of evaluation.

use gramline::training::evaluation::{ClipResults, Guess, Playback, StreamFigures, Truth};
use proptest::prelude::*;

fn heard(truths: &[(usize, f64, f64)], events: &[(usize, f64)]) -> Playback {
    let truths = truths.iter().map(|&(label, start, end)| Truth::new(label, start, end)).collect();
    let mut playback = Playback { recording: 0, seconds: 120.0, truths, starts: Vec::new() };
    for &(label, t) in events {
        playback.hear(label, t, 1.0);
    }
    playback
}

#[test]
fn early_late_wrong_and_repeated_events_are_false() {
    let truths = [(0, 10.0, 12.0), (1, 20.0, 22.0), (0, 30.0, 32.0)];
    let playback = heard(&truths, &[(0, 9.9), (0, 10.5), (0, 11.0), (0, 21.0), (1, 22.5), (0, 32.6)]);
    let hits: Vec<bool> = playback.starts.iter().map(|start| start.hit).collect();
    assert_eq!(hits, [false, true, false, false, true, false]);

    let playbacks = [playback];
    let all = StreamFigures::of(&playbacks, None);
    assert_eq!((all.precision, all.recall, all.f1), (Some(2.0 / 6.0), Some(2.0 / 3.0), Some(4.0 / 9.0)));
    assert_eq!((all.false_per_min, all.delay_s), (Some(2.0), Some(1.5)));
    let second = StreamFigures::of(&playbacks, Some(1));
    assert_eq!((second.f1, second.false_per_min, second.delay_s), (Some(1.0), Some(0.0), Some(2.5)));
}

#[test]
fn silence_has_no_precision_or_delay() {
    let figures = StreamFigures::of(&[heard(&[(0, 1.0, 2.0)], &[])], None);
    assert_eq!((figures.precision, figures.recall, figures.delay_s), (None, Some(0.0), None));
}

#[test]
fn folds_are_pooled_and_overlapping_splits_averaged() {
    let guess = |label| Guess { entry: 0, truth: 0, label };
    let folds = vec![vec![guess(Some(0))], vec![guess(Some(0)), guess(Some(1)), guess(Some(1)), guess(None)]];
    let mut results = ClipResults { labels: vec!["a".into(), "b".into()], folds, overlap: false };
    assert_eq!(results.figures().accuracy, 0.4);
    assert_eq!(results.figures().labels["a"].taken_for["b"], 2);

    results.overlap = true;
    assert_eq!(results.figures().accuracy, 0.625);
    assert!((results.figures().deviation.unwrap() - 0.75 / 2f64.sqrt()).abs() < 1e-12);
}

proptest! {
    #![proptest_config(crate::support::seeded(256))]

    #[test]
    fn every_event_is_counted_once_and_every_span_hit_at_most_once(
        spans in prop::collection::vec((0..3usize, 0.0..20.0, 0.0..4.0), 0..8),
        events in prop::collection::vec((0..3usize, 0.0..25.0), 0..20),
    ) {
        let truths: Vec<_> = spans.iter().map(|&(label, start, length)| (label, start, start + length)).collect();
        let playbacks = [heard(&truths, &events)];
        let all = StreamFigures::of(&playbacks, None);
        prop_assert_eq!(all.hits + all.false_events, events.len());
        prop_assert!(all.hits <= truths.len());
        prop_assert_eq!(all.hits, (0..3).map(|label| StreamFigures::of(&playbacks, Some(label)).hits).sum::<usize>());
    }
}
