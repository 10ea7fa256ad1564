//! `gramline pilot`.

pub(super) mod page;
mod rehearse;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::stop::Stop;
use super::usage;
use crate::pilot::{Config, Drone, DroneAddress, Facing, Monitor, Printer, Settings, fly, resolve};
use crate::transport::Endpoint;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gramline pilot --stream cam0 --faces operator --http 127.0.0.1:8081
      A dry run: print what would be sent, and show a simulated drone on a page
  gramline pilot --recording flight.jsonl --faces operator
      Print the orders that a recording would give
  gramline pilot --config pilot.toml --drone udpin:127.0.0.1:14540
      Steer ArduPilot in GUIDED mode, or PX4 in OFFBOARD

Signal have_command and then hover to take control, move_downward and then land to land, and wave_off
to stop and give control up. The pilot never arms, takes off or selects a mode to steer in. It is tested
against mocks, and has not flown a real drone.")]
pub struct Args {
    /// A TOML file of settings and of each label's command; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where the daemon publishes its events [default: tcp://127.0.0.1:5556]
    #[arg(long, value_name = "ENDPOINT")]
    input: Option<Endpoint>,
    /// The one stream to obey
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    /// Where the drone's nose points, which fixes left and right
    #[arg(long, value_name = "WHERE")]
    faces: Option<Facing>,
    /// udpin:HOST:PORT or udpout:HOST:PORT for MAVLink, or tello:HOST:PORT; without it, commands are printed
    #[arg(long, value_name = "ADDRESS")]
    drone: Option<DroneAddress>,
    /// Serve a page that shows the drone, who has control and why it is not moving
    #[arg(long, value_name = "HOST:PORT")]
    http: Option<String>,
    /// A host name by which the page may be asked for, beside addresses and localhost; may be repeated
    #[arg(long, value_name = "NAME", requires = "http")]
    http_host: Vec<String>,
    /// The daemon's --http, from which the page gets the skeletons
    #[arg(long, value_name = "HOST:PORT", requires = "http", value_parser = resolve)]
    daemon_page: Option<SocketAddr>,
    #[command(flatten)]
    rehearsal: rehearse::RehearsalFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let file = args.config.as_deref().map(load).transpose()?.unwrap_or_default();
    let settings = Settings {
        input: args.input.unwrap_or(file.input),
        stream: args.stream.or(file.stream),
        faces: args.faces.or(file.faces),
        drone: args.drone.or(file.drone),
        ..file
    };
    if let Some(recording) = &args.rehearsal.recording {
        return args.rehearsal.rehearse(recording, settings);
    }
    args.rehearsal.refuse_in_flight()?;
    let config = check(settings)?;
    let stop = Stop::on_signal()?;
    let monitor = Arc::new(Monitor::new(config.clone()));
    if let Some(address) = &args.http {
        let address =
            page::serve(&monitor, address, args.http_host, args.daemon_page, stop.channel().clone())?;
        log::info!("the pilot's page is at http://{address}/");
    }
    let Settings { drone, system, local_port, .. } = config.settings();
    let drone: Box<dyn Drone> = match drone {
        Some(address) => address.open(*system, *local_port).context("cannot open the link to the drone")?,
        None => {
            log::info!("no drone is named, so commands are only printed");
            Box::new(Printer::new(std::io::stdout()))
        }
    };
    Ok(fly(config, drone, &monitor, stop.channel())?)
}

fn check(settings: Settings) -> anyhow::Result<Config> {
    let config = settings.check().map_err(usage)?;
    config.warnings().iter().for_each(|warning| log::warn!("{warning}"));
    Ok(config)
}

fn load(path: &Path) -> anyhow::Result<Settings> {
    let read = || anyhow::Ok(toml::from_str(&std::fs::read_to_string(path)?)?);
    read().map_err(|error| usage(format!("{}: {error}", path.display())))
}
