//! `gramline teach`: records takes of a gesture into a data set, and retrains.

use super::advice::advise;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{anyhow, bail, ensure};
use clap::value_parser;

use super::method::MethodFlags;
use super::reading::ReadingFlags;
use super::stop::Stop;
use super::terminal::count;
use crate::formats::BACKGROUND;
use crate::recognizer::Model;
use crate::skeleton::{Camera, PerformerError};
use crate::teaching::{
    Feed, Phase, Script, Setup, TRIES, Take, TakeError, TakeRecorder, TeachError, add_take,
    check_lesson_camera, outgoing_model, parse_label, parse_name, retrain,
};

#[derive(clap::Args)]
#[command(after_help = "\
Stand at rest during each countdown. At \"go\", perform the gesture and come back to rest. Repeat a
repeated signal, or hold a held one, until \"stop\". Each take is saved as soon as it is over.

Examples:
  gramline teach wave                     three takes into gestures/, and the model gestures.model
  gramline teach none --seconds 60        a minute of whatever must not fire
  gramline run --model gestures.model     picks up each new model without a restart")]
pub struct Args {
    /// The gesture's name, or `none` for what must not fire
    #[arg(value_parser = parse_label)]
    label: String,
    /// A ZeroMQ endpoint, a recording, or - [default: the first input of --config, or tcp://127.0.0.1:5555]
    #[arg(long, value_name = "SOURCE")]
    input: Option<String>,
    /// The stream to follow, if the source has several [default: the first heard]
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    /// The data set that the takes join, made if need be
    #[arg(long, value_name = "FOLDER", default_value = "gestures")]
    dataset: PathBuf,
    /// The model to make or replace. An existing one keeps its settings [default: that of --config, or gestures.model]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Who is performing
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    subject: Option<String>,
    /// The publisher's id of the performer, if others are in view [default: whoever clearly performs]
    #[arg(long, value_name = "ID")]
    person: Option<String>,
    /// How many takes [default: 3; for none, 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    takes: Option<u32>,
    /// The longest that a take lasts [default: 4; for none, 30]
    #[arg(long, value_parser = parse_seconds)]
    seconds: Option<f64>,
    /// The seconds counted down before each take
    #[arg(long, value_name = "SECONDS", default_value_t = 3, value_parser = value_parser!(u32).range(1..=60))]
    countdown: u32,
    /// Keep all from "go" to "stop" and nothing else, for an action that does not go from rest to rest
    #[arg(long)]
    whole: bool,
    /// How long to wait for frames, and for somebody to appear in them
    #[arg(long, value_name = "SECONDS", default_value_t = 30.0, value_parser = parse_seconds)]
    wait: f64,
    #[command(flatten)]
    method: MethodFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.1..=3600.0).contains(seconds)).ok_or("give 0.1 to 3600 seconds")
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut configuration = args.reading.format.configuration()?;
    configuration.choose_inputs(args.input.iter().cloned().collect());
    let input = &configuration.inputs[0];
    let model_file = args.model.clone().or(configuration.model.clone()).unwrap_or("gestures.model".into());
    ensure!(!args.dataset.is_file(), "{} is not a folder", args.dataset.display());
    let old = outgoing_model(&model_file, &args.dataset).map_err(advise)?;

    let earlier = Setup::inherited(&args.dataset, old.as_ref())?;
    if earlier != Setup::default() {
        log::info!("going on with {earlier}");
    }
    let reading =
        args.reading.remembering(args.reading.for_input(&configuration, input)?, &earlier.camera)?;
    let setup = Setup { camera: reading.camera, training: args.method.over(&earlier.training) };
    check_lesson_camera(&args.dataset, old.as_ref(), &setup.camera).map_err(advise)?;

    let (patience, stop) = (Duration::from_secs_f64(args.wait), Stop::on_signal()?.channel().clone());
    let mut feed =
        Feed::open(input, args.stream.as_deref(), &reading.options, patience, stop).map_err(advise)?;
    let mut saved = 0;
    let outcome = record(&args, &mut feed, &setup.camera, old.as_ref(), &mut saved).and_then(|()| {
        let began = Instant::now();
        let bar = super::terminal::Bar::new();
        match retrain(&args.dataset, &model_file, &reading.options, &setup, &bar).map_err(advise)? {
            Some(trained) => super::train::report(&model_file, &trained, began),
            None => log::info!("there is no model to train until a gesture has been taught"),
        }
        Ok(())
    });
    outcome.map_err(|error| match saved {
        0 => error,
        _ => anyhow!(
            "{error:#}\nSaved: {}. The model is unchanged until you teach again or run `gramline train {} -o {}`.",
            count(saved, "take"),
            args.dataset.display(),
            model_file.display(),
        ),
    })
}

fn record(
    args: &Args,
    feed: &mut Feed,
    camera: &Camera,
    old: Option<&Model>,
    saved: &mut usize,
) -> anyhow::Result<()> {
    let is_gesture = args.label != BACKGROUND;
    let takes = args.takes.unwrap_or(if is_gesture { 3 } else { 1 }) as usize;
    let usual = Script::for_label(&args.label, args.whole);
    let script = Script {
        countdown: args.countdown,
        seconds: args.seconds.unwrap_or(usual.seconds),
        patience: args.wait,
        camera: camera.clone(),
        person: args.person.clone(),
        rig: old.map(|model| model.rig().clone()),
        ..usual
    };
    let direction = match (is_gesture, args.whole) {
        (false, _) => "from \"go\" to \"stop\", do whatever must not fire",
        (true, true) => "perform it from \"go\" to \"stop\"",
        (true, false) => "rest until \"go\", perform it, and rest again",
    };

    let mut spoilt = 0;
    while *saved < takes {
        let heading = format!("{:?}, take {} of {takes}: {direction}", args.label, *saved + 1);
        match record_take(feed, TakeRecorder::new(script.clone()), &heading)? {
            Ok(take) => {
                let subject = args.subject.as_deref().unwrap_or_default();
                let file = add_take(&args.dataset, &take, &args.label, subject, camera).map_err(advise)?;
                let length =
                    take.span.map(|span| format!(", a gesture of {:.1} s", span.end() - span.start()));
                log::info!("  saved {}{}", file.display(), length.unwrap_or_default());
                (*saved, spoilt) = (*saved + 1, 0);
            }
            Err(cause) if !cause.is_worth_retrying() => bail!("{cause}{}", advice(&cause)),
            Err(cause) if spoilt + 1 == TRIES => bail!("{cause}{} ({TRIES} tries)", advice(&cause)),
            Err(cause) => {
                log::warn!("{cause}{}; once more", advice(&cause));
                spoilt += 1;
            }
        }
    }
    Ok(())
}

/// Runs one take, and calls out its phases. The outer error is the feed's.
fn record_take(
    feed: &mut Feed,
    mut recorder: TakeRecorder,
    heading: &str,
) -> Result<Result<Take, TakeError>, TeachError> {
    loop {
        let before = recorder.phase();
        let outcome = recorder.push(feed.next_frame()?);
        match recorder.phase() {
            phase if phase == before => {}
            Phase::Starting => {}
            Phase::NobodyInView => log::info!("frames are coming, but nobody is in them: step into view"),
            Phase::Countdown(left) if matches!(before, Phase::Countdown(_)) => log::info!("  {left}"),
            Phase::Countdown(left) => log::info!("{heading}\n  {left}"),
            Phase::Go => log::info!("  go"),
            Phase::Stop => log::info!("  stop"),
        }
        if let Some(outcome) = outcome.transpose() {
            return Ok(outcome);
        }
    }
}

fn advice(cause: &TakeError) -> &'static str {
    match cause {
        TakeError::NoRest => ": for an action that ends in another pose, use --whole",
        TakeError::NoGesture => ": rest until \"go\", or use --whole to keep a take as it is",
        TakeError::Clock { step } if *step > 0.0 => "; if they count milliseconds, give --time-unit ms",
        TakeError::Performer(PerformerError::Unclear(_)) => {
            ": have the others stand still or leave, or name the performer with --person"
        }
        _ => "",
    }
}
