//! What the user typed, in a TOML file and as flags. Nothing here is checked beyond its spelling.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::ConfigError;
use crate::formats::{RawFormat, ReadOptions, Spelling};
use crate::skeleton::{Camera, LayoutSpec, TimeUnit};
use crate::transport::{Origin, without_passwords};

/// The program's errors name an option as its flag.
pub(crate) const FLAGS: Spelling = Spelling(|field| format!("--{}", field.replace('_', "-")));

/// The keys of a configuration file. `config/gramline.toml` explains each.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The model file. Without one, the built-in UAV signals.
    pub model: Option<PathBuf>,
    /// Where to serve the live page and the metrics, as `HOST:PORT`.
    pub http: Option<String>,
    /// Host names by which the page may be asked for, beside addresses, `localhost` and the host in `http`.
    pub http_hosts: Vec<String>,
    /// Whether every decision's scores are published.
    pub scores: bool,
    /// The number of recogniser threads.
    pub threads: Option<usize>,
    /// The layout of frames that name none.
    pub layout: Option<String>,
    /// The frame rate of recordings that have no times.
    pub fps: Option<f64>,
    /// The numbers of each joint, in messages of raw floats.
    pub raw: Option<RawFormat>,
    /// The unit of the frames' times.
    pub time_unit: Option<TimeUnit>,
    /// The camera of inputs that describe none.
    pub camera: Camera,
    /// Where frames come from.
    #[serde(rename = "input")]
    pub inputs: Vec<InputSettings>,
    /// Where events go.
    #[serde(rename = "output")]
    pub outputs: Vec<OutputSettings>,
    /// How readily labels start, in place of the model's own strictness.
    pub strictness: crate::recognizer::Strictness,
    /// Thresholds by label, in place of the model's.
    pub thresholds: BTreeMap<String, f32>,
    /// The user's own layouts.
    pub layouts: BTreeMap<String, LayoutSpec>,
    /// How much is taken on, and for how long it is waited for.
    pub limits: Limits,
}

/// One `[[input]]`. What it leaves out is taken from [`Settings`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputSettings {
    /// An endpoint, a recording, or `-`.
    pub source: String,
    /// The only topics to take.
    #[serde(default)]
    pub topics: Vec<String>,
    /// Put before the name of each of its streams.
    #[serde(default)]
    pub prefix: String,
    /// The web sites whose pages may send frames to a WebSocket, beside those of this machine.
    #[serde(default)]
    pub origins: Vec<Origin>,
    /// The layout of frames that name none.
    pub layout: Option<String>,
    /// The frame rate, if it is a recording that has no times.
    pub fps: Option<f64>,
    /// The numbers of each joint, in messages of raw floats.
    pub raw: Option<RawFormat>,
    /// The unit of the frames' times.
    pub time_unit: Option<TimeUnit>,
    /// Its camera.
    pub camera: Option<Camera>,
    /// What a relative path starts from.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// One `[[output]]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutputSettings {
    /// An endpoint, a file, or `-`.
    pub sink: String,
    /// The only types of event to send.
    pub types: Option<Vec<EventType>>,
    /// The web sites whose pages may read from a WebSocket, beside those of this machine.
    #[serde(default)]
    pub origins: Vec<Origin>,
    /// What a relative path starts from.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// The `type` of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventType {
    /// A performance has begun.
    Start,
    /// A performance is over.
    End,
    /// A person or a stream is gone.
    Lost,
    /// The pipeline is alive.
    Heartbeat,
    /// The scores of one decision.
    Scores,
    /// There is some sign of a label.
    Suspected,
}

/// The `[limits]` table.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The streams followed at once.
    pub streams: usize,
    /// The people followed at once, in all live streams together.
    pub people: usize,
    /// The seconds without a usable frame after which a live stream is lost.
    pub lost_after: f64,
    /// The seconds for which a stream may be behind before anything is shed.
    pub burst: f64,
    /// The share by which a publisher's clock may run slow before its frames count as late.
    pub drift: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { streams: 2048, people: 8192, lost_after: 1.5, burst: 0.7, drift: 0.02 }
    }
}

impl Settings {
    /// Reads a configuration file. Relative paths in it start from its folder.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let unreadable = |why: String| ConfigError::File { path: path.into(), why: without_passwords(&why) };
        let text = std::fs::read_to_string(path).map_err(|error| unreadable(error.to_string()))?;
        let mut settings: Self =
            toml::from_str(&text).map_err(|error| unreadable(error.to_string().trim_end().into()))?;
        let folder = path.parent().unwrap_or(path);
        settings.model = settings
            .model
            .map(|model| if crate::builtin::is_builtin(&model) { model } else { folder.join(model) });
        settings.inputs.iter_mut().for_each(|input| input.folder = folder.into());
        settings.outputs.iter_mut().for_each(|output| output.folder = folder.into());
        Ok(settings)
    }

    /// How to read an input, and its camera. The default input has the general settings.
    pub fn reading(&self, input: &InputSettings) -> (ReadOptions, Camera) {
        let options = ReadOptions {
            layout: input.layout.as_ref().or(self.layout.as_ref()).cloned(),
            fps: input.fps.or(self.fps),
            raw: input.raw.or(self.raw),
            time_unit: input.time_unit.or(self.time_unit),
            layouts: self.layouts.clone(),
            spelling: FLAGS,
        };
        (options, input.camera.as_ref().unwrap_or(&self.camera).clone())
    }

    /// Replaces the inputs, unless `sources` is empty. A source that was configured keeps its settings.
    pub fn choose_inputs(&mut self, sources: Vec<String>) {
        let chosen = |source| match self.inputs.iter().find(|input| input.source == source) {
            Some(input) => InputSettings { folder: PathBuf::new(), ..input.clone() },
            None => InputSettings { source, ..InputSettings::default() },
        };
        if !sources.is_empty() {
            self.inputs = sources.into_iter().map(chosen).collect();
        }
    }

    /// Replaces the outputs, unless `sinks` is empty.
    pub fn choose_outputs(&mut self, sinks: Vec<String>) {
        if !sinks.is_empty() {
            self.outputs =
                sinks.into_iter().map(|sink| OutputSettings { sink, ..OutputSettings::default() }).collect();
        }
    }

    /// Makes every input take only these topics, unless there are none.
    pub fn choose_topics(&mut self, topics: &[String]) {
        if !topics.is_empty() {
            self.fill_in();
            self.inputs.iter_mut().for_each(|input| input.topics = topics.into());
        }
    }

    /// Opens every WebSocket to the pages of these web sites too.
    pub fn allow_origins(&mut self, origins: &[Origin]) {
        let inputs = self.inputs.iter_mut().map(|input| &mut input.origins);
        let lists = inputs.chain(self.outputs.iter_mut().map(|output| &mut output.origins));
        lists.for_each(|list| list.extend_from_slice(origins));
    }

    /// Gives every input the options that `flags` sets.
    pub fn choose_reading(&mut self, flags: &ReadOptions) {
        self.fill_in();
        for input in &mut self.inputs {
            input.layout = flags.layout.clone().or(input.layout.take());
            input.fps = flags.fps.or(input.fps);
            input.raw = flags.raw.or(input.raw);
            input.time_unit = flags.time_unit.or(input.time_unit);
        }
    }

    /// Every camera that is described, for flags to change.
    pub fn cameras(&mut self) -> impl Iterator<Item = &mut Camera> {
        self.inputs.iter_mut().filter_map(|input| input.camera.as_mut()).chain([&mut self.camera])
    }

    /// Supplies the default input and output where there is none.
    pub(super) fn fill_in(&mut self) {
        if self.inputs.is_empty() {
            self.choose_inputs(vec!["tcp://127.0.0.1:5555".into()]);
        }
        if self.outputs.is_empty() {
            self.choose_outputs(vec!["tcp://127.0.0.1:5556".into()]);
        }
    }
}
