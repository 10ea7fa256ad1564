//! `gramline teach`: records takes of a gesture into a data set, and retrains.

mod feed;
mod studio;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::value_parser;
use itertools::Itertools;

use self::feed::Feed;
use self::studio::{Miss, Script, Shot, Studio};
use super::method::MethodFlags;
use super::reading::ReadingFlags;
use super::terminal::count;
use super::train::{check_destination, train_into};
use crate::daemon::InputSettings;
use crate::formats::{BACKGROUND, Dataset, NewRow, RecordingWriter, append_rows, folded, limits, load_model};
use crate::recognizer::{Method, Model};
use crate::training::Reading;

/// Spoilt takes in a row after which it gives up.
const TRIES: usize = 3;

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
    /// The model to make or replace. An existing one keeps its method [default: that of --config, or gestures.model]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Who is performing
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    subject: Option<String>,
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

fn parse_name(text: &str) -> Result<String, String> {
    let name = text.trim();
    if name.is_empty() || name.len() > limits::NAME_BYTES || name.contains(char::is_control) {
        return Err(format!("a name is one line of 1 to {} bytes", limits::NAME_BYTES));
    }
    Ok(name.to_owned())
}

fn parse_label(text: &str) -> Result<String, String> {
    parse_name(text)
        .map(|name| if name.eq_ignore_ascii_case(BACKGROUND) { BACKGROUND.to_owned() } else { name })
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.1..=3600.0).contains(seconds)).ok_or("give 0.1 to 3600 seconds")
}

pub fn run(mut args: Args) -> anyhow::Result<()> {
    let mut configuration = args.reading.format.configuration()?;
    configuration.choose_inputs(args.input.iter().cloned().collect());

    let input = &configuration.inputs[0];
    let mut reading = args.reading.for_input(&configuration, input)?;
    let model_file = args.model.clone().or(configuration.model.clone()).unwrap_or("gestures.model".into());
    ensure!(!args.dataset.is_file(), "{} is not a folder", args.dataset.display());
    let earlier = Dataset::is_at(&args.dataset).then(|| Dataset::open(&args.dataset)).transpose()?;
    let taught =
        earlier.iter().flat_map(|dataset| &dataset.rows).filter_map(|row| row.label.as_deref()).collect_vec();
    if let Some(spelling) = taught.iter().find(|label| folded(label) == folded(&args.label)) {
        args.label = (*spelling).to_owned();
    }
    if earlier.is_some() || model_file.parent() != Some(&args.dataset) {
        check_destination(&model_file, earlier.as_ref())?;
    }
    let old = outgoing_model(&model_file, &args, &taught)?;

    let mut saved = 0;
    let retrain = format!("`gramline train {} -o {}`", args.dataset.display(), model_file.display());
    let explain = |error: anyhow::Error, saved: usize| match saved {
        0 => error,
        _ => anyhow::anyhow!(
            "{error:#}\nSaved: {}. The model is unchanged until you teach again or run {retrain}.",
            count(saved, "take")
        ),
    };
    record(&args, input, &reading, old.as_ref(), &mut saved).map_err(|error| explain(error, saved))?;

    let dataset = Dataset::open(&args.dataset)?;
    if dataset.rows.iter().all(|row| row.label.as_deref().is_none_or(|label| label == BACKGROUND)) {
        log::info!("there is no model to train until a gesture has been taught");
        return Ok(());
    }
    // Takes are saved in seconds, whatever the publisher counts in.
    reading.options.time_unit = None;
    let settings = args.method.settings(old.as_ref().map_or(Method::Auto, Model::method));
    train_into(&model_file, &dataset, &reading, &settings).map_err(|error| explain(error, saved))
}

/// The model that will be replaced, after checking that nothing of it will be lost.
fn outgoing_model(file: &Path, args: &Args, taught: &[&str]) -> anyhow::Result<Option<Model>> {
    if !file.exists() {
        return Ok(None);
    }
    let model = load_model(file).context("the model that would be replaced cannot be read")?;
    let lost = model.labels.iter().map(|label| &**label).filter(|label| !taught.contains(label)).join(", ");
    ensure!(
        lost.is_empty(),
        "{} would forget {lost}, of which {} has no takes: name its own data set with --dataset, or another --model",
        file.display(),
        args.dataset.display(),
    );
    Ok(Some(model))
}

fn record(
    args: &Args,
    input: &InputSettings,
    reading: &Reading,
    old: Option<&Model>,
    saved: &mut usize,
) -> anyhow::Result<()> {
    let is_gesture = args.label != BACKGROUND;
    let takes = args.takes.unwrap_or(if is_gesture { 3 } else { 1 }) as usize;
    let script = Script {
        countdown: args.countdown,
        seconds: args.seconds.unwrap_or(if is_gesture { 4.0 } else { 30.0 }),
        trim: is_gesture && !args.whole,
        patience: args.wait,
        camera: reading.camera.clone(),
    };
    let direction = match (is_gesture, args.whole) {
        (false, _) => "from \"go\" to \"stop\", do whatever must not fire",
        (true, true) => "perform it from \"go\" to \"stop\"",
        (true, false) => "rest until \"go\", perform it, and rest again",
    };
    let feed =
        Feed::open(input, args.stream.as_deref(), &reading.options, Duration::from_secs_f64(args.wait))?;
    let mut studio = Studio::new(feed, script);

    let mut spoilt = 0;
    while *saved < takes {
        let sensor = studio.await_performer()?;
        if old.is_some_and(|model| !sensor.shares_joints_with(&model.rig)) {
            bail!("{} frames share no joints with the gestures taught so far", sensor.layout.name());
        }
        log::info!("{:?}, take {} of {takes}: {direction}", args.label, *saved + 1);
        match studio.shoot(&sensor) {
            Ok(shot) => {
                save(args, &shot)?;
                (*saved, spoilt) = (*saved + 1, 0);
            }
            Err(Miss::Failed(error)) => return Err(error),
            Err(Miss::Spoilt(cause)) if spoilt + 1 == TRIES => bail!("{cause} ({TRIES} tries)"),
            Err(Miss::Spoilt(cause)) => {
                log::warn!("{cause}; once more");
                spoilt += 1;
            }
        }
    }
    Ok(())
}

/// Writes the recording and only then its row, so that no row ever names half a file.
fn save(args: &Args, shot: &Shot) -> anyhow::Result<()> {
    let folder = &args.dataset;
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let stem = file_stem(&args.label);
    let mut names = (1u32..).map(|number| format!("{stem}-{number}.jsonl.gz"));
    let name = names.find(|name| !folder.join(name).exists()).context("every file name is taken")?;

    let mut writer = RecordingWriter::create(&folder.join(&name), false)?;
    shot.frames.iter().try_for_each(|frame| writer.write(frame, None))?;
    writer.finish()?;

    let (start, end) = shot.span.clone().map(|span| span.into_inner()).unzip();
    let subject = args.subject.clone().unwrap_or_default();
    append_rows(
        folder,
        &[NewRow { recording: name.clone(), subject, label: args.label.clone(), start, end }],
    )?;
    let length = start.zip(end).map(|(start, end)| format!(", a gesture of {:.1} s", end - start));
    log::info!("  saved {}{}", folder.join(name).display(), length.unwrap_or_default());
    Ok(())
}

/// A label's letters and digits, which are safe in a path on any system.
fn file_stem(label: &str) -> String {
    let words = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("_");
    match &words[..words.len().min(40)] {
        "" => "take".to_owned(),
        stem => stem.to_ascii_lowercase(),
    }
}
