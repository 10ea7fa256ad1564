//! `gramline pilot`.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::stop::Stop;
use super::usage;
use crate::pilot::{Drone, DroneAddress, Facing, Printer, Settings, fly};
use crate::transport::Endpoint;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gramline pilot --stream cam0 --faces operator
      Print what would be sent, with no drone
  gramline pilot --config pilot.toml --drone udpin:127.0.0.1:14540
      Steer ArduPilot in GUIDED mode, or PX4 in OFFBOARD

Hold have_command to take control, and give it up with wave_off. The pilot never arms, takes off or
selects a mode to steer in. It has been tested against mocks only, and has not been flown.")]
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
    let config = settings.check().map_err(usage)?;
    let stop = Stop::on_signal()?;
    let drone: Box<dyn Drone> = match &config.settings().drone {
        Some(address) => {
            address.open(config.settings().system).context("cannot open the link to the drone")?
        }
        None => {
            log::info!("no drone is named, so commands are only printed");
            Box::new(Printer::new(std::io::stdout()))
        }
    };
    Ok(fly(config, drone, stop.channel())?)
}

fn load(path: &Path) -> anyhow::Result<Settings> {
    let read = || anyhow::Ok(toml::from_str(&std::fs::read_to_string(path)?)?);
    read().map_err(|error| usage(format!("{}: {error}", path.display())))
}
