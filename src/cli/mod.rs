//! Arguments, progress and exit codes. Each subcommand is one file, with its `Args` and its `run`.

mod advice;
mod camera;
mod classify;
mod demo;
mod eval;
mod import;
mod inspect;
mod method;
mod options;
mod pilot;
mod reading;
mod record;
mod replay;
mod run;
mod stop;
mod strictness;
mod studio;
mod teach;
mod terminal;
mod train;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};

use crate::builtin::{builtin_model, open_model};
use crate::daemon::Settings;
use crate::formats::WriteError;
use crate::recognizer::Model;
use crate::training::TrainError;

const EXAMPLES: &str = "\
Examples:
  gramline demo                              see it work, with no camera
  gramline run --input tcp://127.0.0.1:5555  label a live stream with the built-in UAV signals
  gramline teach wave                        record a gesture of your own, and train on it
  gramline studio gestures                   teach, label and check in the browser
  gramline train my-data -o my.model         train on labelled recordings
  gramline eval my-data --stream             measure it on people whom it has not seen

Results go to standard output, and logs to standard error. RUST_LOG=warn or debug sets how many.
The exit code is 0 on success, 2 for a wrong call and 1 otherwise.";

/// Turns live skeleton streams into gesture labels.
#[derive(Parser)]
#[command(name = "gramline", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Watch a simulated signaller being recognised, with no camera or file
    Demo(demo::Args),
    /// Run the daemon: skeleton frames in, label events out
    Run(run::Args),
    /// Record a few takes of a gesture from a live stream, and retrain
    Teach(teach::Args),
    /// Teach, label and check a data set in the browser
    Studio(studio::Args),
    /// Train and calibrate a model on a data set
    Train(train::Args),
    /// Give each clip of a data set, or one recording, its best label
    Classify(classify::Args),
    /// Cross-validate on a data set, as clips or as streams
    Eval(eval::Args),
    /// Show a model's classes, joints, method, settings and calibration
    Inspect(inspect::Args),
    /// Save a live stream as a recording
    Record(record::Args),
    /// Publish a recording as a live stream
    Replay(replay::Args),
    /// Turn label events into MAVLink or Tello commands
    Pilot(pilot::Args),
    /// Convert a published data set
    Import(import::Args),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  gramline completions bash > ~/.local/share/bash-completion/completions/gramline"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// A wrong call that clap cannot see. Anywhere in an error's chain, it makes the exit code 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

/// The error for a wrong call.
fn usage(message: impl ToString) -> anyhow::Error {
    UsageError(message.to_string()).into()
}

fn parse_positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&number| number > 0.0).ok_or("give a number above 0")
}

/// The daemon's settings in a file, or else the defaults.
fn settings_or_defaults(file: Option<&Path>) -> anyhow::Result<Settings> {
    Ok(file.map(Settings::load).transpose().map_err(usage)?.unwrap_or_default())
}

/// The model that is named, or else the built-in UAV signals.
fn model_or_built_in(name: Option<&Path>) -> anyhow::Result<Arc<Model>> {
    Ok(name.map(open_model).transpose()?.unwrap_or_else(builtin_model))
}

/// Runs the command that the arguments name, and gives its exit code. The first is the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Cli { command } = Cli::parse_from(arguments);
    start_logging();
    match dispatch(command) {
        Ok(()) => 0,
        Err(error) if error.chain().any(is_closed_pipe) => 0,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            if error.chain().any(is_wrong_call) { 2 } else { 1 }
        }
    }
}

fn dispatch(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Demo(args) => demo::run(args),
        Command::Run(args) => run::run(args),
        Command::Teach(args) => teach::run(args),
        Command::Studio(args) => studio::run(args),
        Command::Train(args) => train::run(args),
        Command::Classify(args) => classify::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Record(args) => record::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Pilot(args) => pilot::run(args),
        Command::Import(args) => import::run(args),
        Command::Completions { shell } => {
            // The generator panics if a write fails, so it does not get the pipe itself.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "gramline", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}

/// Logs our own messages from `info` up, and the libraries' errors, unless `RUST_LOG` says otherwise.
fn start_logging() {
    env_logger::Builder::from_env(
        env_logger::Env::new().default_filter_or("error,gramline=info,zeromq=off,rumqttc=off"),
    )
    .format(|out, record| match record.level() {
        log::Level::Error => writeln!(out, "error: {}", record.args()),
        log::Level::Warn => writeln!(out, "warning: {}", record.args()),
        log::Level::Info => writeln!(out, "{}", record.args()),
        _ => writeln!(out, "{} {}: {}", out.timestamp_millis(), record.target(), record.args()),
    })
    .init();
}

fn is_closed_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    let kind = kind.or_else(|| error.downcast_ref::<serde_json::Error>()?.io_error_kind());
    kind == Some(io::ErrorKind::BrokenPipe)
}

fn is_wrong_call(error: &(dyn std::error::Error + 'static)) -> bool {
    error.is::<UsageError>()
        || matches!(error.downcast_ref(), Some(WriteError::OtherKind { .. }))
        || matches!(error.downcast_ref(), Some(TrainError::Settings(_)))
}
