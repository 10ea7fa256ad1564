//! Recall against false events, as the strictness moves.

use std::fmt::{self, Formatter};

use crate::training::evaluation::{Figure, StreamFigures};

const LEFT: f64 = 56.0;
const RIGHT: f64 = 780.0;
const TOP: f64 = 24.0;
const BOTTOM: f64 = 284.0;
/// Grid intervals along each axis.
const STEPS: u32 = 5;
/// The axis ends at so many false events a minute, or at twice the model's own if that is more.
const TOLERABLE: f64 = 1.0;

pub(super) fn draw(
    out: &mut Formatter<'_>,
    sweep: &[(f32, StreamFigures)],
    chosen: &StreamFigures,
) -> fmt::Result {
    let point =
        |figures: &StreamFigures| (figures.false_per_min.unwrap_or(0.0), figures.recall.unwrap_or(0.0));
    let most = sweep.iter().map(|(_, figures)| point(figures).0).fold(point(chosen).0, f64::max);
    let most = most.min(TOLERABLE.max(2.0 * point(chosen).0));
    let widest = round_up(most / f64::from(STEPS)) * f64::from(STEPS);
    let place = |(rate, recall): (f64, f64)| {
        (LEFT + (RIGHT - LEFT) * rate / widest, BOTTOM + (TOP - BOTTOM) * recall)
    };

    out.write_str(
        "<svg class=curve viewBox='-8 0 828 340' role=img aria-label='Recall against false events'>",
    )?;
    for share in (0..=STEPS).map(|step| f64::from(step) / f64::from(STEPS)) {
        let (x, y) = place((share * widest, share));
        write!(
            out,
            "<line x1='{x:.1}' x2='{x:.1}' y1='{TOP}' y2='{BOTTOM}'/>\
             <line x1='{LEFT}' x2='{RIGHT}' y1='{y:.1}' y2='{y:.1}'/>\
             <text x='{x:.1}' y='{BOTTOM}' dy='22' class=rate text-anchor=middle>{rate}</text>\
             <text x='{LEFT}' y='{y:.1}' dx='-12' dy='4' text-anchor=end>{share:.1}</text>",
            rate = (share * widest) as f32,
        )?;
    }
    out.write_str(
        "<text x=418 y=332 text-anchor=middle>false events a minute</text>\
         <text transform='translate(8 154) rotate(-90)' text-anchor=middle>recall</text>\
         <svg width=780 height=330><polyline points='",
    )?;
    for (x, y) in sweep.iter().map(|(_, figures)| place(point(figures))) {
        write!(out, "{x:.1},{y:.1} ")?;
    }
    out.write_str("'/></svg>")?;

    let mut named = (f64::INFINITY, f64::INFINITY);
    for (strictness, figures) in sweep {
        let (rate, recall) = point(figures);
        if rate > widest {
            continue;
        }
        let (x, y) = place((rate, recall));
        write!(
            out,
            "<circle cx='{x:.1}' cy='{y:.1}' r=4>\
             <title>strictness {strictness}: recall {recall:.3}, {rate:.2} false events a minute</title></circle>"
        )?;
        if (x - named.0).abs() > 32.0 || (y - named.1).abs() > 14.0 {
            write!(out, "<text x='{x:.1}' y='{y:.1}' dx='10' dy='-7'>{strictness}</text>")?;
            named = (x, y);
        }
    }
    let (x, y) = place(point(chosen));
    write!(out, "<circle class=chosen cx='{x:.1}' cy='{y:.1}' r='8'/></svg>")?;
    table(out, sweep)
}

/// Every point, those beyond the axis too.
fn table(out: &mut Formatter<'_>, sweep: &[(f32, StreamFigures)]) -> fmt::Result {
    out.write_str(
        "<table class='figures brief'><thead><tr><th>strictness<th>recall<th>false<th>false/min<tbody>",
    )?;
    for (strictness, StreamFigures { recall, false_events, false_per_min, .. }) in sweep {
        let (recall, rate) = (Figure(*recall), Figure(*false_per_min));
        write!(out, "<tr><td>{strictness}<td>{recall:.3}<td>{false_events}<td>{rate:.2}")?;
    }
    out.write_str("</table>")
}

/// The least of 0.01, 0.02, 0.05, 0.1 and so on that is no less than `step`.
fn round_up(step: f64) -> f64 {
    let decade = 10f64.powf(step.max(0.01).log10().floor());
    [1.0, 2.0, 5.0]
        .map(|digit| digit * decade)
        .into_iter()
        .find(|&round| round >= step)
        .unwrap_or(10.0 * decade)
}
