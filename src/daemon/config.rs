//! Settings that have been checked, and that fit each other.

use std::fmt::Display;
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::levels::Levels;
use super::{ConfigError, EventType, InputSettings, Limits, OutputSettings, Settings};
use crate::formats::{Decoder, FileKind, ReadOptions, WriteError, within};
use crate::skeleton::Camera;
use crate::transport::{Endpoint, Origin, is_wanted, without_passwords};

/// The most threads that live streams get unasked. Each wakes for every heartbeat, also when idle.
const LIVE_THREADS: usize = 8;

fn wrong(setting: impl Display, why: impl Display) -> ConfigError {
    ConfigError::Setting { setting: without_passwords(&setting.to_string()), why: why.to_string() }
}

/// A SOURCE or a SINK.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Place {
    Socket(Endpoint),
    /// A path, or `-`.
    File(PathBuf),
}

impl Place {
    fn new(typed: &str, folder: &Path, origins: &[Origin]) -> Result<Self, String> {
        match typed {
            "" => Err("it is empty".into()),
            "-" => Ok(Self::File(typed.into())),
            _ if Endpoint::is_endpoint(typed) => Ok(Self::Socket(
                typed.parse::<Endpoint>().map_err(|error| error.to_string())?.allowing(origins),
            )),
            _ => Ok(Self::File(folder.join(typed))),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Input {
    /// As typed.
    pub name: Arc<str>,
    pub place: Place,
    pub topics: Vec<String>,
    prefix: String,
    pub reading: ReadOptions,
    pub camera: Camera,
}

impl Input {
    fn new(typed: InputSettings, general: &Settings) -> Result<Self, ConfigError> {
        let wrong = |why: String| wrong(format_args!("input {:?}", typed.source), why);
        let place = Place::new(&typed.source, &typed.folder, &typed.origins).map_err(wrong)?;
        if let Place::Socket(endpoint) = &place {
            endpoint.check_source().map_err(|error| wrong(error.to_string()))?;
        }
        let (reading, camera) = general.reading(&typed);
        Decoder::new(&reading).map_err(|error| wrong(error.to_string()))?;
        camera.check().map_err(wrong)?;
        if typed.topics.iter().any(String::is_empty) {
            return Err(wrong("a topic is empty; name none to take all".into()));
        }
        Ok(Self {
            name: typed.source.into(),
            place,
            topics: typed.topics,
            prefix: typed.prefix,
            reading,
            camera,
        })
    }

    /// The name of the stream of a frame that says this of itself.
    pub(super) fn stream(&self, named: Option<Arc<str>>) -> Arc<str> {
        let name = named.unwrap_or_else(|| self.name.clone());
        if self.prefix.is_empty() { name } else { format!("{}{name}", self.prefix).into() }
    }

    /// Whether a message on this topic is wanted.
    pub(super) fn wants(&self, topic: Option<&[u8]>) -> bool {
        is_wanted(&self.topics, topic)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Output {
    /// As typed, without any password.
    pub name: String,
    pub place: Place,
    pub types: Option<Vec<EventType>>,
}

impl Output {
    fn new(typed: OutputSettings) -> Result<Self, ConfigError> {
        let wrong = |why: String| wrong(format_args!("output {:?}", typed.sink), why);
        let place = Place::new(&typed.sink, &typed.folder, &typed.origins).map_err(wrong)?;
        if let Ok(port) = typed.sink.trim().trim_start_matches('@').parse::<u16>() {
            return Err(wrong(format!("write tcp://127.0.0.1:{port} for a port, or ./{port} for a file")));
        }
        if typed.types.as_ref().is_some_and(Vec::is_empty) {
            return Err(wrong("types is empty; leave it out to send all".into()));
        }
        Ok(Self { name: without_passwords(&typed.sink), place, types: typed.types })
    }
}

/// Everything that a [`Daemon`](super::Daemon) needs to start, made from [`Settings`] by `try_from`.
#[derive(Clone, Debug)]
pub struct Config {
    pub(super) model: Option<PathBuf>,
    pub(super) http: Option<SocketAddr>,
    pub(super) http_hosts: Vec<String>,
    pub(super) scores: bool,
    /// For recordings.
    pub(super) threads: usize,
    pub(super) live_threads: usize,
    pub(super) inputs: Vec<Input>,
    pub(super) outputs: Vec<Output>,
    pub(super) levels: Levels,
    pub(super) limits: Limits,
}

impl TryFrom<Settings> for Config {
    type Error = ConfigError;

    fn try_from(mut typed: Settings) -> Result<Self, ConfigError> {
        typed.fill_in();
        let threads =
            typed.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get));
        check_ranges(&typed, threads).map_err(ConfigError::Range)?;
        let inputs = typed.inputs.iter().map(|input| Input::new(input.clone(), &typed)).try_collect()?;
        let host = typed.http.as_deref().and_then(|http| http.rsplit_once(':')).map(|(host, _)| host);
        typed.http_hosts.extend(host.filter(|host| !host.is_empty()).map(String::from));
        let config = Self {
            model: typed.model,
            http: typed.http.as_deref().map(address).transpose()?,
            http_hosts: typed.http_hosts,
            scores: typed.scores,
            threads,
            live_threads: typed.threads.unwrap_or(threads.min(LIVE_THREADS)),
            inputs,
            outputs: typed.outputs.into_iter().map(Output::new).try_collect()?,
            levels: Levels { strictness: typed.strictness, thresholds: typed.thresholds },
            limits: typed.limits,
        };
        config.check_clashes()?;
        Ok(config)
    }
}

fn check_ranges(Settings { limits, thresholds, .. }: &Settings, threads: usize) -> Result<(), String> {
    within("threads", threads, 1..=4096)?;
    within("limits.streams", limits.streams, 1..=1_000_000)?;
    within("limits.people", limits.people, 1..=1_000_000)?;
    within("limits.lost_after", limits.lost_after, 0.1..=3600.0)?;
    within("limits.burst", limits.burst, 0.0..=3600.0)?;
    within("limits.drift", limits.drift, 0.0..=1.0)?;
    let threshold = |(label, &value)| within(&format!("the threshold of {label:?}"), value, 0.01..=1.0);
    thresholds.iter().try_for_each(threshold)
}

impl Config {
    /// The same, but serving no page.
    #[must_use]
    pub fn without_page(self) -> Self {
        Self { http: None, ..self }
    }

    fn check_clashes(&self) -> Result<(), ConfigError> {
        if let Some(input) =
            self.inputs.iter().duplicates_by(|input| (&input.name, &input.topics, &input.prefix)).next()
        {
            return Err(wrong(format_args!("input {:?}", input.name), "it is given twice"));
        }
        if let Some(output) = self.outputs.iter().duplicates_by(|output| &output.name).next() {
            return Err(wrong(format_args!("output {:?}", output.name), "it is given twice"));
        }
        let file = |place: &Place| match place {
            Place::File(path) if path.is_file() => path.canonicalize().ok(),
            _ => None,
        };
        let model = self.model.clone().map(Place::File);
        for output in &self.outputs {
            let written = file(&output.place);
            let mut read = self.inputs.iter().map(|input| &input.place).chain(&model);
            let fed_back = |place: &Place| match (place, &output.place) {
                (Place::Socket(from), Place::Socket(to)) => !from.binds() && from.unbound() == to.unbound(),
                _ => written.is_some() && file(place) == written,
            };
            if read.any(fed_back) {
                return Err(wrong(
                    format_args!("output {:?}", output.name),
                    "it is also an input or the model",
                ));
            }
            if let Place::File(path) = &output.place
                && path != "-"
                && let Err(error @ WriteError::OtherKind { .. }) = FileKind::EventLog.check(path)
            {
                return Err(wrong(format_args!("output {:?}", output.name), error));
            }
        }
        Ok(())
    }
}

/// `HOST:PORT`, or a port on loopback.
fn address(typed: &str) -> Result<SocketAddr, ConfigError> {
    if let Ok(port) = typed.strip_prefix(':').unwrap_or(typed).parse::<u16>() {
        return Ok(([127, 0, 0, 1], port).into());
    }
    let found = typed.to_socket_addrs().ok().and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| wrong("http", format_args!("{typed:?} is no HOST:PORT, such as 127.0.0.1:8080")))
}
