//! An evaluation as one page, which needs no script, font or other file.

mod confusion;
mod curve;
pub(super) mod mistakes;
mod timeline;

use std::fmt::{self, Display, Formatter};

use html_escape::encode_quoted_attribute as escaped;

use super::Collection;
use super::evaluation::{ClipResults, Figure, StreamFigures, StreamResults};

/// The page. Its [`Display`] form is HTML.
pub struct Report<'a> {
    /// The data set's name.
    pub title: &'a str,
    /// The method and protocol, in words.
    pub conditions: &'a str,
    /// The data that was played.
    pub collection: &'a Collection,
    /// What it gave as streams.
    pub streams: &'a StreamResults,
    /// What it gave as clips, if that was run.
    pub clips: Option<&'a ClipResults>,
}

impl Report<'_> {
    /// The strictnesses at which [`streams`](super::evaluation::streams) should play, to draw the curve.
    pub const STRICTNESSES: [f32; 7] = [-2.0, -1.0, 0.0, 0.5, 1.0, 2.0, 3.0];

    fn tiles(&self, out: &mut Formatter<'_>, total: &StreamFigures) -> fmt::Result {
        let accuracy = self.clips.map(|clips| (Some(clips.figures().accuracy), "accuracy on clips", 3));
        let of_streams = [
            (total.f1, "F1 on streams", 3),
            (total.precision, "precision", 3),
            (total.recall, "recall", 3),
            (total.false_per_min, "false a minute", 2),
            (total.delay_s, "median delay (s)", 2),
        ];
        out.write_str("<div class=tiles>")?;
        for (value, name, digits) in accuracy.into_iter().chain(of_streams) {
            write!(out, "<div class=tile><b>{:.digits$}</b>{name}</div>", Figure(value))?;
        }
        out.write_str("</div>")
    }

    fn labels(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("<table class=figures><thead><tr><th>label")?;
        StreamFigures::HEADINGS.iter().try_for_each(|heading| write!(out, "<th>{heading}"))?;
        out.write_str("<tbody>")?;
        for (label, figures) in self.streams.by_label() {
            write!(out, "<tr><td>{}", escaped(&label))?;
            figures.cells().iter().try_for_each(|cell| write!(out, "<td>{cell}"))?;
        }
        out.write_str("</table>")
    }
}

impl Display for Report<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let total = self.streams.figures();
        let tested = match timeline::performances(self.streams) {
            all if all == total.spans => format!("{all} performances"),
            distinct => format!("{distinct} performances, tested {} times", total.spans),
        };
        write!(
            out,
            "<!doctype html><html lang=en><meta charset=utf-8>\
             <meta name=viewport content='width=device-width, initial-scale=1'>\
             <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\
             <title>{title}: gramline evaluation</title><style>{style}</style>\
             <h1>{title}</h1><p>{conditions}; {tested} in {minutes:.1} minutes</p>",
            title = escaped(self.title),
            style = include_str!("style.css"),
            conditions = escaped(self.conditions),
            minutes = total.minutes,
        )?;
        self.tiles(out, &total)?;

        let rule = "An event is a hit if it names a performance that no other has claimed, \
                    by half a second after its end. Every other event is false.";
        section(out, "Labels", rule, |out| self.labels(out))?;
        let curve = "Each dot sets every label's strictness to one value. The ring is the strictness that was asked for.";
        section(out, "Recall against false events", curve, |out| {
            curve::draw(out, &self.streams.sweep, &total)
        })?;
        let events = "Rows are what was performed, and columns the events that it gave.";
        section(out, "Confusion on streams", events, |out| confusion::of_streams(self.streams).fmt(out))?;
        if let Some(clips) = self.clips {
            let answers = "Rows are the clips' labels, and columns the answers.";
            section(out, "Confusion on clips", answers, |out| confusion::of_clips(clips).fmt(out))?;
        }
        section(out, "Truth against events", timeline::KEY, |out| {
            timeline::draw(out, self.collection, self.streams)
        })?;
        writeln!(out, "</html>")
    }
}

fn section(
    out: &mut Formatter<'_>,
    heading: &str,
    note: &str,
    body: impl FnOnce(&mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    write!(out, "\n<section><h2>{heading}</h2><p>{note}</p>")?;
    body(out)?;
    out.write_str("</section>")
}
