//! Each recording's spans, with the events beneath them.

use std::cmp::Reverse;
use std::fmt::{self, Formatter};

use itertools::Itertools;

use super::escaped;
use crate::training::Collection;
use crate::training::evaluation::{Playback, StreamResults};

/// The lanes shown before the rest is folded away.
const SHOWN: usize = 15;

pub(super) const KEY: &str = "Most errors first; point at a mark to read it. \
    <span class='key truth right'>recognised</span> <span class='key truth missed'>missed</span> \
    <span class=key><span class='mark right'>▲</span> hit</span>\
    <span class=key><span class='mark wrong'>✖</span> false event</span>";

pub(super) fn draw(out: &mut Formatter<'_>, collection: &Collection, results: &StreamResults) -> fmt::Result {
    // Overlapping splits play a recording many times, of which the first is drawn.
    let what_was_tested =
        |played: &&Playback| (played.recording, played.truths.first().map(|truth| truth.start.to_bits()));
    let lanes = results.playbacks.iter().unique_by(what_was_tested);
    let lanes = lanes.sorted_by_key(|played| (Reverse(played.errors()), played.recording)).collect_vec();

    let (shown, folded) = lanes.split_at(SHOWN.min(lanes.len()));
    shown.iter().try_for_each(|playback| lane(out, collection, playback))?;
    if !folded.is_empty() {
        write!(out, "<details><summary>{} more</summary>", folded.len())?;
        folded.iter().try_for_each(|playback| lane(out, collection, playback))?;
        out.write_str("</details>")?;
    }
    Ok(())
}

fn lane(out: &mut Formatter<'_>, collection: &Collection, playback: &Playback) -> fmt::Result {
    let footage = &collection.recordings[playback.recording];
    let length = footage.last - footage.first;
    let percent = |t: f64| (100.0 * (t - footage.first) / length.max(1e-9)).clamp(0.0, 100.0);

    write!(out, "\n<div class=take><span title=\"{0}\">{0}</span><div class=lane>", escaped(&footage.name))?;
    for truth in &playback.truths {
        write!(
            out,
            "<div class='truth {tint}' style='left:{left:.2}%;width:{width:.2}%' \
             title=\"{label}, {start:.2} to {end:.2} s\">{label}</div>",
            tint = if truth.delay.is_some() { "right" } else { "missed" },
            left = percent(truth.start),
            width = percent(truth.end) - percent(truth.start),
            label = escaped(&collection.labels[truth.label]),
            start = truth.start,
            end = truth.end,
        )?;
    }
    for start in &playback.starts {
        let (tint, mark) = if start.hit { ("right", '▲') } else { ("wrong", '✖') };
        write!(
            out,
            "<div class='start {tint}' style='left:{left:.2}%' \
             title=\"{label} at {t:.2} s, confidence {confidence:.2}\">{mark}</div>",
            left = percent(start.t),
            label = escaped(&collection.labels[start.label]),
            t = start.t,
            confidence = start.confidence,
        )?;
    }
    write!(out, "</div><span>{length:.0} s</span></div>")
}
