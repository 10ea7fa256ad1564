//! The built-in models on real recordings. With `--nocapture` these print the figures of docs/recogniser.md.

use gramline::builtin::Builtin;
use gramline::formats::{BACKGROUND, Dataset, ReadOptions};
use gramline::training::evaluation::{Playback, StreamFigures, Truth};
use itertools::Itertools;

use super::*;
use crate::support::shared_data;
use crate::uav::{clips, join, quantile};

/// Each recording of a set whose rows are all background, or else each of the others, as a model plays it.
fn play(builtin: Builtin, set: &str, background: bool) -> Vec<Playback> {
    let (dataset, model) = (Dataset::open(&shared_data(set)).unwrap(), builtin.model());
    let class = |label: &str| model.labels().iter().position(|own| **own == *label);
    let play = |recording: usize, frames: Vec<Frame>| {
        let rows = dataset.rows.iter().filter(|row| row.recording == recording).collect_vec();
        if rows.iter().all(|row| row.label.as_deref() == Some(BACKGROUND)) != background {
            return None;
        }
        let (first, last) = (frames.first()?.t, frames.last()?.t);
        let truths = rows.iter().filter_map(|row| {
            Some(Truth::new(class(row.label.as_ref()?)?, row.start.unwrap_or(first), row.end.unwrap_or(last)))
        });
        let mut playback =
            Playback { recording, seconds: last - first, truths: truths.collect(), starts: Vec::new() };
        for (label, t, _) in episodes(&model, frames) {
            playback.hear(class(&label)?, t, 1.0);
        }
        Some(playback)
    };
    dataset.load(&ReadOptions::default(), play).unwrap().into_iter().flatten().collect()
}

/// Prints the figures of some playbacks, and gives them.
fn report(title: &str, playbacks: &[Playback]) -> StreamFigures {
    let figures = StreamFigures::of(playbacks, None);
    let hours = playbacks.iter().map(|playback| playback.seconds).sum::<f64>() / 3600.0;
    let StreamFigures { hits, spans, false_events, delay_s, .. } = figures;
    let delay = delay_s.map_or(String::new(), |delay| format!(", after a median of {delay:.2} s"));
    println!("{title}: {hits} of {spans} found{delay}; {false_events} false events in {hours:.2} hours");
    figures
}

#[test]
#[ignore = "needs the real recordings"]
fn the_signals_are_silent_in_everyday_life() {
    let idle =
        ["everyday", "falls"].map(|set| play(Builtin::Uav, set, true)).into_iter().flatten().collect_vec();
    assert!(report("builtin:uav, everyday life", &idle).false_per_min.unwrap() * 60.0 <= 2.0);
}

#[test]
#[ignore = "needs the real recordings"]
fn falls_are_found_and_little_else() {
    let all = [false, true].map(|background| play(Builtin::Falls, "falls", background));
    let falls = report("builtin:falls, SmartFallMM", &all.into_iter().flatten().collect_vec());
    assert!(falls.recall.unwrap() >= 0.93 && falls.false_per_min.unwrap() * 60.0 <= 3.0);
    assert_eq!(
        report("builtin:falls, other everyday life", &play(Builtin::Falls, "everyday", true)).false_events,
        0
    );
}

#[test]
#[ignore = "needs the real recordings"]
fn a_signal_starts_soon_lasts_and_ends_soon() {
    let model = Builtin::Uav.model();
    let known = clips().into_iter().filter(|[_, label, _]| model.labels().iter().any(|own| **own == **label));
    let filmed = known.map(|[_, label, file]| (label, join(&[&file]))).collect_vec();
    for every in [1, 5] {
        let (mut starts, mut ends, mut wrong, mut shares) = (Vec::new(), Vec::new(), 0, Vec::new());
        for (label, (frames, spans)) in &filmed {
            let (span, found) = (&spans[0], episodes(&model, frames.iter().step_by(every).cloned()));
            let own = found.iter().filter(|episode| episode.0 == *label);
            let own = own.map(|&(_, start, end)| start..end.unwrap_or(f64::INFINITY)).collect_vec();
            wrong += found.len() - own.len();
            starts.push(own.first().map_or(f64::INFINITY, |first| first.start - span.start));
            ends.extend(own.iter().map(|active| active.end - span.end).filter(|&seconds| seconds > 0.0));
            let settled = (span.start + 2.0).min(span.end);
            let active =
                own.iter().map(|active| (active.end.min(span.end) - active.start.max(settled)).max(0.0));
            shares.push((label, (active.sum::<f64>(), span.end - settled)));
        }
        let by_label = shares.into_iter().into_grouping_map().reduce(|a, _, b| (a.0 + b.0, a.1 + b.1));
        let least = by_label.values().map(|(active, all)| active / all).fold(1.0, f64::min);
        let (start, late, end) = (quantile(&starts, 0.5), quantile(&starts, 0.95), quantile(&ends, 0.95));
        println!(
            "{} clips at {} Hz: start {start:.2} s, 95% {late:.2} s; end 95% {end:.2} s; least active {least:.2}; {wrong} wrong",
            filmed.len(),
            25 / every
        );
        assert!(start < 1.2 && least >= 0.75 && end < 1.4);
    }
}
