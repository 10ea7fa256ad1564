//! The rule by which `start` events are scored against labelled spans.

use serde::Serialize;

use super::quantile::quantile;

/// Seconds after a span's end in which a `start` still hits it.
pub const GRACE: f64 = 0.5;

/// A labelled performance in a recording.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Truth {
    /// An index into the collection's labels.
    pub label: usize,
    /// Seconds on the recording's clock.
    pub start: f64,
    /// Seconds on the recording's clock.
    pub end: f64,
    /// Seconds from its start to the event that hit it, if one did.
    pub delay: Option<f64>,
    /// Seconds from its end to that event's `end`, which are negative if that came first.
    pub end_delay: Option<f64>,
}

impl Truth {
    /// One that no event has hit yet.
    pub fn new(label: usize, start: f64, end: f64) -> Self {
        Self { label, start, end, delay: None, end_delay: None }
    }

    /// Whether an event at `t` is in time for it.
    pub fn covers(&self, t: f64) -> bool {
        self.start <= t && t <= self.end + GRACE
    }
}

/// A `start` event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Start {
    /// An index into the collection's labels.
    pub label: usize,
    /// The time of the frame that decided it.
    pub t: f64,
    /// From 0 to 1.
    pub confidence: f32,
    /// Whether it claimed a span. If not, it is false.
    pub hit: bool,
}

/// One recording's spans, and the events that a model gave on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Playback {
    /// An index into the collection's recordings.
    pub recording: usize,
    /// How long was scored.
    pub seconds: f64,
    /// What was performed.
    pub truths: Vec<Truth>,
    /// What was reported, in order.
    pub starts: Vec<Start>,
}

impl Playback {
    /// Scores the next event. It hits the first unclaimed span of its label that covers it, and gives that; a repeat is false.
    pub fn hear(&mut self, label: usize, t: f64, confidence: f32) -> Option<&mut Truth> {
        let open = |truth: &&mut Truth| truth.label == label && truth.delay.is_none() && truth.covers(t);
        let claimed = self.truths.iter_mut().find(open);
        self.starts.push(Start { label, t, confidence, hit: claimed.is_some() });
        let truth = claimed?;
        truth.delay = Some(t - truth.start);
        Some(truth)
    }

    /// Missed spans and false events together.
    pub fn errors(&self) -> usize {
        let missed = self.truths.iter().filter(|truth| truth.delay.is_none()).count();
        missed + self.starts.iter().filter(|start| !start.hit).count()
    }
}

/// How well streams are labelled. A figure that would be nothing out of nothing is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StreamFigures {
    /// The performances.
    pub spans: usize,
    /// The events that claimed one.
    pub hits: usize,
    /// All other events.
    pub false_events: usize,
    /// The time played.
    pub minutes: f64,
    /// The share of events that are hits.
    pub precision: Option<f64>,
    /// The share of spans that were hit.
    pub recall: Option<f64>,
    /// The harmonic mean of precision and recall.
    pub f1: Option<f64>,
    /// False events for each minute played.
    pub false_per_min: Option<f64>,
    /// False events for each hour played.
    pub false_per_hour: Option<f64>,
    /// The median time from a span's start to its hit.
    pub delay_s: Option<f64>,
    /// The 95th percentile of that time.
    pub delay_p95_s: Option<f64>,
    /// The median time from a span's end to the `end` of its hit.
    pub end_s: Option<f64>,
    /// The 95th percentile of that time.
    pub end_p95_s: Option<f64>,
}

impl StreamFigures {
    /// The names of the [`cells`](Self::cells).
    pub(crate) const HEADINGS: [&str; 11] = [
        "spans",
        "hits",
        "false",
        "precision",
        "recall",
        "F1",
        "false/hour",
        "delay (s)",
        "delay p95",
        "end (s)",
        "end p95",
    ];

    /// The figures as a row of a table.
    pub(crate) fn cells(&self) -> [String; 11] {
        [
            self.spans.to_string(),
            self.hits.to_string(),
            self.false_events.to_string(),
            format!("{:.3}", Figure(self.precision)),
            format!("{:.3}", Figure(self.recall)),
            format!("{:.3}", Figure(self.f1)),
            format!("{:.1}", Figure(self.false_per_hour)),
            format!("{:.2}", Figure(self.delay_s)),
            format!("{:.2}", Figure(self.delay_p95_s)),
            format!("{:.2}", Figure(self.end_s)),
            format!("{:.2}", Figure(self.end_p95_s)),
        ]
    }

    /// Sums up the spans and events of one label, or of all.
    pub fn of(playbacks: &[Playback], label: Option<usize>) -> Self {
        let counted = |other: usize| label.is_none_or(|label| label == other);
        let truths = playbacks.iter().flat_map(|played| &played.truths).filter(|truth| counted(truth.label));
        let starts = playbacks.iter().flat_map(|played| &played.starts).filter(|start| counted(start.label));
        let mut delays: Vec<f64> = truths.clone().filter_map(|truth| truth.delay).collect();
        delays.sort_by(f64::total_cmp);

        let ends: Vec<f64> = truths.clone().filter_map(|truth| truth.end_delay).collect();
        let at = |times: &[f64], share| quantile(times.iter().map(|&time| time as f32), share).map(f64::from);

        let (spans, hits) = (truths.count(), delays.len());
        let false_events = starts.filter(|start| !start.hit).count();
        let minutes = playbacks.iter().map(|played| played.seconds).sum::<f64>() / 60.0;
        Self {
            spans,
            hits,
            false_events,
            minutes,
            precision: share(hits, hits + false_events),
            recall: share(hits, spans),
            f1: share(2 * hits, hits + false_events + spans),
            false_per_min: (minutes > 0.0).then(|| false_events as f64 / minutes),
            false_per_hour: (minutes > 0.0).then(|| 60.0 * false_events as f64 / minutes),
            delay_s: (hits > 0).then(|| delays[(hits - 1) / 2].midpoint(delays[hits / 2])),
            delay_p95_s: at(&delays, 0.95),
            end_s: at(&ends, 0.5),
            end_p95_s: at(&ends, 0.95),
        }
    }
}

/// `part / whole`, or `None` for nothing out of nothing.
pub(super) fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Shows a figure, or a dash where there is none.
pub(crate) struct Figure(pub Option<f64>);

impl std::fmt::Display for Figure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            Some(value) => value.fmt(out),
            None => out.write_str("-"),
        }
    }
}
