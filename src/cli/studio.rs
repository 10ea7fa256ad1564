//! `gramline studio`: teach, label and check a data set in the browser.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::advice::advise;
use super::method::MethodFlags;
use super::reading::ReadingFlags;
use super::stop::Stop;
use super::usage;
use crate::formats::load_model;
use crate::recognizer::Model;
use crate::studio::{Config, Studio, has_held};
use crate::teaching::{Setup, TeachError, check_camera, outgoing_model};

/// Where it listens unless told otherwise. If that is taken, any free port will do.
const PORT: u16 = 8090;

#[derive(clap::Args)]
#[command(after_help = "\
It prints an address to open in a browser. Every change is saved at once, and the model is retrained.

Examples:
  gramline studio gestures --input tcp://127.0.0.1:5555   teach gestures to a camera
  gramline studio my-recordings                           label and check what is in a folder
  gramline run --model gestures.model                     picks up each new model without a restart")]
pub struct Args {
    /// A folder of recordings and labels.csv, made if need be
    dataset: PathBuf,
    /// A ZeroMQ endpoint, a recording, or - [default: the first input of --config, or tcp://127.0.0.1:5555]
    #[arg(long, value_name = "SOURCE")]
    input: Option<String>,
    /// The stream to follow, if the source has several [default: the first heard]
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    /// A loopback address for the page [default: 127.0.0.1:8090, or a free port]
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_loopback)]
    http: Option<SocketAddr>,
    /// The model to keep up to date [default: that of --config, or DATASET.model]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    method: MethodFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

fn parse_loopback(text: &str) -> Result<SocketAddr, &'static str> {
    let address = match text.strip_prefix("localhost:") {
        Some(port) => port.parse().map(|port| (Ipv4Addr::LOCALHOST, port).into()).ok(),
        None => text.parse::<SocketAddr>().ok(),
    };
    address.filter(|address| address.ip().is_loopback()).ok_or(
        "the studio writes files, so it listens only on loopback, such as 127.0.0.1:8090; \
         reach it from elsewhere with `ssh -L 8090:127.0.0.1:8090`",
    )
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let dataset = args.dataset;
    if dataset.is_file() {
        return Err(usage(format!("{} is not a folder: name the one that holds it", dataset.display())));
    }
    let mut configuration = args.reading.format.configuration()?;
    configuration.choose_inputs(args.input.iter().cloned().collect());
    let input = configuration.inputs[0].clone();
    let live = args.reading.for_input(&configuration, &input)?;
    let listener = match args.http {
        Some(address) => TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?,
        None => TcpListener::bind((Ipv4Addr::LOCALHOST, PORT))
            .or_else(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))
            .context("cannot listen on loopback")?,
    };
    std::fs::create_dir_all(&dataset).with_context(|| format!("cannot make {}", dataset.display()))?;

    let model = match args.model.or(configuration.model.clone()) {
        Some(file) => file,
        None => beside(&dataset)?,
    };
    let earlier = match (old_model(&model, &dataset)?, Setup::remembered(&dataset)?) {
        // Opening a data set retrains its model, which must not lose the flags that `train` was given.
        (Some(old), None) => {
            Setup { camera: old.camera().cloned().unwrap_or_default(), training: old.settings().clone() }
        }
        (old, _) => Setup::inherited(&dataset, old.as_ref())?,
    };
    let live = args.reading.remembering(live, &earlier.camera)?;
    let setup = Setup { camera: live.camera, training: args.method.over(&earlier.training) };
    check_camera(&dataset, &setup.camera).map_err(advise)?;
    let mut options = args.reading.for_recordings()?.options;
    // With an input, the unit is the publisher's. Takes are saved in seconds.
    options.time_unit.take_if(|_| args.input.is_some());

    log::info!("the data set is {}, and its model {}", dataset.display(), model.display());
    let config = Config {
        dataset,
        model,
        setup,
        options,
        input,
        input_options: live.options,
        stream: args.stream,
        opens_live: args.input.is_some(),
    };
    let stop = Stop::on_signal()?.channel().clone();
    let studio = Studio::start(config, &stop).map_err(advise)?;
    writeln!(io::stdout(), "http://{}/", listener.local_addr()?)?;
    Ok(studio.serve(listener, stop)?)
}

/// `gestures.model` for the folder `gestures`.
fn beside(dataset: &Path) -> anyhow::Result<PathBuf> {
    let folder = match dataset.file_name() {
        Some(name) => dataset.with_file_name(name),
        None => dataset.canonicalize()?,
    };
    Ok(folder.with_added_extension("model"))
}

/// The model that will be replaced, unless it is another data set's.
fn old_model(file: &Path, dataset: &Path) -> anyhow::Result<Option<Model>> {
    match outgoing_model(file, dataset) {
        // The studio was stopped between dropping a label's last take and retraining.
        Err(TeachError::WouldForget { labels, .. }) if has_held(dataset, &labels) => {
            Ok(Some(load_model(file)?))
        }
        Err(error @ TeachError::WouldForget { .. }) => {
            bail!("{error}: name another --model, or delete that one")
        }
        other => other.map_err(advise),
    }
}
