//! The daemon's counters for Prometheus, read when they are asked for.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeLabelSet, EncodeMetric, text};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::daemon::diagnosis::inputs::{of_daemon, of_input};
use crate::daemon::status::{InputStatus, OutputStatus, Status, StreamView};
use crate::daemon::trouble::Trouble;

pub(super) const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Publishers choose the streams' names, so only this many get series of their own.
const NAMED_STREAMS: usize = 1024;

/// Every metric, in the OpenMetrics text format.
pub(super) fn text(status: Arc<Status>) -> String {
    let mut registry = Registry::with_prefix("gramline");
    registry.register_collector(Box::new(Metrics(status)));
    let mut page = String::new();
    text::encode(&mut page, &registry).expect("a String takes any text");
    page
}

struct Metrics(Arc<Status>);

impl fmt::Debug for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Metrics")
    }
}

impl Collector for Metrics {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let (status, mut out) = (&*self.0, Writer(encoder));
        let streams = status.streams();
        out.totals(status)?;
        out.labels(status, &streams)?;
        out.inputs(&status.inputs)?;
        out.outputs(&status.outputs)?;
        out.streams(&streams)
    }
}

/// The series of one trouble, of the thing that has these labels.
fn row<const N: usize>(
    whose: [(&'static str, String); N],
    Trouble { cause, .. }: &Trouble,
) -> (Vec<(&'static str, String)>, ConstGauge<i64>) {
    let kind = [("cause", cause.key().into()), ("severity", cause.severity().key().into())];
    (whose.into_iter().chain(kind).collect(), ConstGauge::new(1))
}

struct Writer<'a>(DescriptorEncoder<'a>);

impl Writer<'_> {
    fn totals(&mut self, status: &Status) -> fmt::Result {
        let all = &status.counters;
        let troubles = of_daemon(status);
        let healthy = u64::from(!troubles.iter().any(Trouble::is_fault));
        self.family(
            "trouble",
            "1 for each trouble of the daemon or its model.",
            troubles.iter().map(|it| row([], it)),
        )?;
        let version = [([("version", env!("CARGO_PKG_VERSION"))], ConstGauge::new(1))];
        self.family("build_info", "Always 1.", version)?;
        self.one(
            "healthy",
            "1 unless heartbeats have stopped, or there is no model.",
            ConstGauge::new(healthy),
        )?;
        let uptime = status.started.elapsed().as_secs_f64();
        self.one("uptime_seconds", "Time since the start.", ConstGauge::new(uptime))?;
        self.one("frames", "Frames that the recogniser took.", ConstCounter::new(all.frames.get()))?;
        let delay = ConstCounter::new(all.delay_micros.get() as f64 / 1e6);
        self.one("delay_seconds", "Time from arrival to decision, summed over frames.", delay)?;

        let refused =
            [("time", &all.refused_time), ("layout", &all.refused_layout), ("stream", &all.refused_stream)];
        let shed = [("decision", &all.shed_decisions), ("frame", &all.shed_frames)];
        let events = [("start", &all.starts), ("end", &all.ends), ("lost", &all.losses)];
        let reloads = [("loaded", &all.models_loaded), ("refused", &all.models_refused)];
        let families: [(_, _, _, &[_]); 4] = [
            ("frames_refused", "Frames that could not be used.", "reason", &refused),
            ("shed", "Work left undone under overload.", "what", &shed),
            ("events", "Events published.", "type", &events),
            ("model_reloads", "Changes of the model file.", "result", &reloads),
        ];
        families.into_iter().try_for_each(|(name, help, key, counters)| {
            let rows =
                counters.iter().map(|&(value, count)| ([(key, value)], ConstCounter::new(count.get())));
            self.family(name, help, rows)
        })
    }

    /// Each label has its series from the start, so that its first event shows as an increase.
    fn labels(&mut self, status: &Status, streams: &[StreamView]) -> fmt::Result {
        let zeros: BTreeMap<_, u64> =
            status.model_status().labels().iter().map(|label| (label.clone(), 0)).collect();
        let (mut starts, mut active, mut hidden) = (zeros.clone(), zeros.clone(), zeros);
        starts.extend(status.starts_by_label());
        for label in
            streams.iter().flat_map(|stream| &stream.people).filter_map(|person| person.active.clone())
        {
            *active.entry(label).or_default() += 1;
        }
        for (stream, model) in streams.iter().filter_map(|stream| Some((stream, stream.model.as_ref()?))) {
            for &label in stream.people.iter().flat_map(|person| &person.hidden) {
                *hidden.entry(model.labels()[label].clone()).or_default() += 1;
            }
        }
        let hidden = hidden.iter().map(|(label, &count)| ([("label", &**label)], ConstGauge::new(count)));
        self.family("hidden", "People who lack joints that it needs.", hidden)?;
        let starts = starts.iter().map(|(label, &count)| ([("label", &**label)], ConstCounter::new(count)));
        self.family("starts", "Performances begun.", starts)?;
        let active = active.iter().map(|(label, &count)| ([("label", &**label)], ConstGauge::new(count)));
        self.family("active", "People performing it now.", active)
    }

    /// A source may be listed twice, so its place in the list is a label too.
    fn inputs(&mut self, inputs: &[Arc<InputStatus>]) -> fmt::Result {
        let named = |(place, input): (usize, &Arc<InputStatus>)| {
            ([("input", place.to_string()), ("source", input.source.to_string())], input.clone())
        };
        let inputs = inputs.iter().enumerate().map(named).collect_vec();
        let counts = |read: fn(&InputStatus) -> u64| {
            inputs.iter().map(move |(name, input)| (name.clone(), ConstCounter::new(read(input))))
        };
        self.family("input_messages", "Messages or rows received.", counts(|input| input.messages.get()))?;
        self.family("input_ignored", "Messages not meant for us.", counts(|input| input.ignored.get()))?;
        self.family("input_bad", "Messages that could not be decoded.", counts(|input| input.bad.get()))?;
        let troubles = inputs.iter().filter_map(|(name, input)| Some(row(name.clone(), &of_input(input)?)));
        self.family("input_trouble", "1 for the trouble that an input has.", troubles)?;
        let sockets =
            || inputs.iter().filter_map(|(name, input)| Some((name.clone(), input.socket.as_ref()?)));
        let oversized = sockets().map(|(name, socket)| (name, ConstCounter::new(socket.oversized())));
        self.family("input_oversized", "Messages skipped for their size.", oversized)?;
        let faults = sockets().map(|(name, socket)| (name, ConstCounter::new(socket.faults())));
        self.family("input_faults", "Publishers hung up on.", faults)?;
        let peers = sockets().map(|(name, socket)| (name, ConstGauge::new(socket.peers())));
        self.family("input_publishers", "Publishers connected.", peers)
    }

    fn outputs(&mut self, outputs: &[OutputStatus]) -> fmt::Result {
        let sockets =
            || outputs.iter().map(|output| ([("sink", output.endpoint.to_string())], &output.socket));
        let peers = sockets().map(|(name, socket)| (name, ConstGauge::new(socket.peers())));
        self.family("output_subscribers", "Subscribers connected.", peers)?;
        let faults = sockets().map(|(name, socket)| (name, ConstCounter::new(socket.faults())));
        self.family("output_faults", "Subscribers hung up on.", faults)?;
        let dropped = sockets().map(|(name, socket)| (name, ConstCounter::new(socket.dropped())));
        self.family("output_dropped", "Messages that found the socket's queue full.", dropped)
    }

    fn streams(&mut self, streams: &[StreamView]) -> fmt::Result {
        self.one(
            "streams",
            "Streams being heard.",
            ConstGauge::new(streams.iter().filter(|it| it.awake).count()),
        )?;
        let people: usize = streams.iter().map(|stream| stream.people.len()).sum();
        self.one("people", "People being followed.", ConstGauge::new(people))?;
        let settled = streams.iter().filter(|stream| stream.established);
        let named = settled.dedup_by(|a, b| a.name == b.name).take(NAMED_STREAMS).collect_vec();
        let each = |read: fn(&StreamView) -> f64| {
            named.iter().map(move |stream| ([("stream", &*stream.name)], ConstGauge::new(read(stream))))
        };
        let troubles = named.iter().flat_map(|stream| {
            stream.troubles.iter().map(|trouble| row([("stream", stream.name.to_string())], trouble))
        });
        self.family("stream_trouble", "1 for each trouble that a stream has.", troubles)?;
        let healthy = each(|stream| f64::from(!stream.troubles.iter().any(Trouble::is_fault)));
        self.family("stream_healthy", "1 unless a stream has a fault.", healthy)?;
        self.family("stream_age_seconds", "Time since fresh data.", each(|stream| stream.age))?;
        self.family("stream_frame_rate", "Frames arriving a second.", each(|stream| stream.rate))?;
        self.family("stream_delay_seconds", "Time from arrival to decision.", each(|stream| stream.delay))?;
        self.family("stream_people", "People being followed.", each(|stream| stream.people.len() as f64))
    }

    fn one(&mut self, name: &str, help: &str, metric: impl EncodeMetric) -> fmt::Result {
        metric.encode(self.0.encode_descriptor(name, help, None, metric.metric_type())?)
    }

    fn family(
        &mut self,
        name: &str,
        help: &str,
        rows: impl IntoIterator<Item = (impl EncodeLabelSet, impl EncodeMetric)>,
    ) -> fmt::Result {
        let mut rows = rows.into_iter().peekable();
        let Some((_, first)) = rows.peek() else { return Ok(()) };
        let mut family = self.0.encode_descriptor(name, help, None, first.metric_type())?;
        rows.try_for_each(|(labels, metric)| metric.encode(family.encode_family(&labels)?))
    }
}
