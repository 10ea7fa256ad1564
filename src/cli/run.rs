//! `gramline run`.

use std::path::{Path, PathBuf};

use super::camera::CameraFlags;
use super::options::OptionFlags;
use super::stop::Stop;
use super::usage;
use crate::daemon::{Config, Daemon, Error};
use crate::transport::Origin;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gramline run
      The built-in UAV signals, from tcp://127.0.0.1:5555 to tcp://127.0.0.1:5556
  gramline run --model gestures.model --input tcp://127.0.0.1:7000 --http 127.0.0.1:8080
      Your own gestures, with the live page
  gramline run --input walk.csv.gz --output -
      Label a recording, and print the events
  gramline run --config gramline.toml --strictness 1 --strictness land=2
      Settings from a file, with one of them overridden")]
pub struct Args {
    /// A TOML file of settings; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The model, taken up again whenever the file changes [default: the built-in UAV signals]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// An endpoint to connect to (@ in front to listen), @ws://HOST:PORT, a recording, or -; may be repeated
    /// [default: tcp://127.0.0.1:5555]
    #[arg(long, value_name = "SOURCE")]
    input: Vec<String>,
    /// An endpoint to publish on (tcp://, ipc://, ws://, osc://, mqtt://), a file to append to, or -; may be
    /// repeated [default: tcp://127.0.0.1:5556]
    #[arg(long, value_name = "SINK")]
    output: Vec<String>,
    /// A web site whose pages may use the WebSockets, such as `https://example.org`; may be repeated
    /// [default: only pages served from this machine]
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<Origin>,
    /// Take only messages on exactly this topic; may be repeated
    #[arg(long, value_name = "TOPIC")]
    topic: Vec<String>,
    /// Serve the live page, /metrics and /healthz here; recordings are then played at their own pace
    #[arg(long, value_name = "HOST:PORT")]
    http: Option<String>,
    /// A host name by which the page may be asked for, beside addresses and localhost; may be repeated
    #[arg(long, value_name = "NAME")]
    http_host: Vec<String>,
    /// Also publish every class's score at each decision
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    scores: Option<bool>,
    #[command(flatten)]
    strictness: super::strictness::StrictnessFlag,
    /// The confidence at which a label starts, in place of the model's; may be repeated
    #[arg(long, value_name = "LABEL=CONFIDENCE", value_parser = parse_threshold)]
    threshold: Vec<(String, f32)>,
    /// Recogniser threads [default: one a core, and at most 8 for live streams]
    #[arg(long, value_name = "COUNT")]
    threads: Option<usize>,
    #[command(flatten, next_help_heading = "Reading frames")]
    reading: OptionFlags,
    #[command(flatten)]
    camera: CameraFlags,
}

fn parse_threshold(text: &str) -> Result<(String, f32), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(label, value)| Some((label.into(), value.parse().ok()?)));
    parsed.ok_or("write it like land=0.95")
}

impl Args {
    fn config(self) -> anyhow::Result<Config> {
        let mut settings = super::settings_or_defaults(self.config.as_deref())?;
        settings.model = self.model.or(settings.model);
        // A configuration's page is for its own inputs. It must not slow down a run on files.
        let is_recording = |source: &String| Path::new(source).is_file() || Path::new(source).is_dir();
        let pageless = self.http.is_none() && !self.input.is_empty() && self.input.iter().all(is_recording);
        settings.http = self.http.or(settings.http);
        settings.http_hosts.extend(self.http_host);
        settings.scores = self.scores.unwrap_or(settings.scores);
        settings.threads = self.threads.or(settings.threads);
        settings.strictness = self.strictness.over(&settings.strictness);
        settings.thresholds.extend(self.threshold);
        settings.choose_inputs(self.input);
        settings.choose_outputs(self.output);
        settings.allow_origins(&self.allow_origin);
        settings.choose_topics(&self.topic);
        settings.choose_reading(&self.reading.options());
        for camera in settings.cameras() {
            *camera = self.camera.over(camera.clone())?;
        }
        let config = Config::try_from(settings).map_err(usage)?;
        Ok(if pageless { config.without_page() } else { config })
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let config = args.config()?;
    let stop = Stop::on_signal()?;
    let daemon = Daemon::start(config).map_err(|error| match error {
        Error::Level(_) => usage(error),
        _ => error.into(),
    })?;
    let status = daemon.status();
    for input in status.inputs.iter().filter(|input| input.socket.is_some()) {
        log::info!("taking frames from {}", input.source);
    }
    for output in &status.outputs {
        log::info!("publishing events on {}", output.endpoint);
        if output.endpoint.protocol().listens() && !output.endpoint.is_local() {
            log::warn!("whoever can reach {} can read the events", output.endpoint);
        }
    }
    if let Some(address) = daemon.http() {
        log::info!("the live page is at http://{address}/");
    }
    Ok(daemon.run(stop.channel())?)
}
