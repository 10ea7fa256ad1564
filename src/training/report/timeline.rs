//! Each recording's spans, with the events beneath them.

use std::cmp::Reverse;
use std::fmt::{self, Formatter};

use itertools::Itertools;

use super::escaped;
use crate::training::Collection;
use crate::training::evaluation::{Playback, Start, StreamResults, Truth};

pub(super) const KEY: &str = "Most errors first. \
    <span class='key truth right'>recognised</span> <span class='key truth missed'>missed</span> \
    <span class=key><span class='mark right'>▲</span> hit</span>\
    <span class=key><span class='mark wrong'>✖</span> false event</span>";

/// One recording, with all that any fold gave on it.
struct Lane<'a> {
    recording: usize,
    /// Each performance, as each fold that tested it scored it.
    performances: Vec<Vec<&'a Truth>>,
    starts: Vec<&'a Start>,
    errors: usize,
}

fn lanes(results: &StreamResults) -> impl Iterator<Item = Lane<'_>> {
    let lane = |(recording, playbacks): (usize, Vec<_>)| {
        let playbacks = playbacks.into_iter();
        let truths = playbacks.clone().flat_map(|played: &Playback| &played.truths);
        let spans =
            truths.into_group_map_by(|truth| (truth.label, truth.start.to_bits(), truth.end.to_bits()));
        let in_time = |a: &Vec<&Truth>, b: &Vec<&Truth>| {
            a[0].start.total_cmp(&b[0].start).then(a[0].label.cmp(&b[0].label))
        };
        Lane {
            recording,
            performances: spans.into_values().sorted_by(in_time).collect(),
            starts: playbacks
                .clone()
                .flat_map(|played| &played.starts)
                .sorted_by(|a, b| a.t.total_cmp(&b.t))
                .collect(),
            errors: playbacks.map(Playback::errors).sum(),
        }
    };
    let lanes = results.playbacks.iter().into_group_map_by(|played| played.recording).into_iter().map(lane);
    lanes.sorted_by_key(|lane| (Reverse(lane.errors), lane.recording))
}

/// How many different performances were tested. Overlapping splits test each several times.
pub(super) fn performances(results: &StreamResults) -> usize {
    lanes(results).map(|lane| lane.performances.len()).sum()
}

pub(super) fn draw(out: &mut Formatter<'_>, collection: &Collection, results: &StreamResults) -> fmt::Result {
    lanes(results).try_for_each(|lane| lane.draw(out, collection))
}

impl Lane<'_> {
    fn draw(&self, out: &mut Formatter<'_>, collection: &Collection) -> fmt::Result {
        let footage = &collection.recordings[self.recording];
        let length = footage.last - footage.first;
        let percent = |t: f64| (100.0 * (t - footage.first) / length.max(1e-9)).clamp(0.0, 100.0);
        let name = |label: usize| escaped(&collection.labels[label]);

        let heading = escaped(&footage.name);
        write!(out, "\n<div class=take><bdi>{heading}</bdi><span>{length:.0} s</span><div class=lane>")?;
        let mut missed = Vec::new();
        for tests in &self.performances {
            let (Truth { label, start, end, .. }, times) = (*tests[0], tests.len());
            let misses = tests.iter().filter(|truth| truth.delay.is_none()).count();
            write!(
                out,
                "<div class='truth {tint}' style='left:{left:.2}%;width:{width:.2}%' \
                 title=\"{label}, {start:.2} to {end:.2} s\">{label}</div>",
                tint = if misses == 0 { "right" } else { "missed" },
                left = percent(start),
                width = percent(end) - percent(start),
                label = name(label),
            )?;
            let share = if times > 1 { format!(" ({misses} of {times} times)") } else { String::new() };
            missed.extend((misses > 0).then(|| format!("<bdi>{}</bdi> at {start:.1} s{share}", name(label))));
        }
        for &&Start { label, t, confidence, hit, .. } in &self.starts {
            let (tint, mark) = if hit { ("right", '▲') } else { ("wrong", '✖') };
            write!(
                out,
                "<div class='start {tint}' style='left:{left:.2}%' \
                 title=\"{label} at {t:.2} s, confidence {confidence:.2}\">{mark}</div>",
                left = percent(t),
                label = name(label),
            )?;
        }
        out.write_str("</div>")?;

        // In words too, since neither paper nor a finger can point at a mark.
        let wrong = self.starts.iter().filter(|start| !start.hit);
        let wrong =
            wrong.map(|start| format!("<bdi>{}</bdi> at {:.1} s", name(start.label), start.t)).collect();
        for (tint, word, errors) in [("missed", "Missed", missed), ("wrong", "False", wrong)] {
            if !errors.is_empty() {
                write!(out, "<p><b class='mark {tint}'>{word}:</b> {}</p>", errors.join(", "))?;
            }
        }
        out.write_str("</div>")
    }
}
