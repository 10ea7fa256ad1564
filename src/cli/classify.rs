//! `gramline classify`: the best label for each clip.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Context;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::reading::ReadingFlags;
use super::terminal::Bar;
use crate::formats::{Dataset, LabelledScores, Row, read_frames};
use crate::recognizer::{Model, Score};
use crate::skeleton::{Cue, Frame, Motion, People, Person, performer};
use crate::training::{Progress, Reading, best_class};

#[derive(clap::Args)]
#[command(after_help = "\
Prints a JSON line for each row of labels.csv, in order. The choice is forced: a clip that shows no
gesture still gets its nearest label, and only one with no usable frame gets null. To find gestures
in a longer recording, use `gramline run --input RECORDING --output -`.

Examples:
  gramline classify --model my.model unlabelled-data
  gramline classify --model my.model clip.jsonl")]
pub struct Args {
    /// A folder with labels.csv, or a recording that is one clip
    #[arg(value_name = "DATASET|RECORDING")]
    input: PathBuf,
    /// The model [default: the built-in UAV signals]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingFlags,
}

/// A clip, and its scores if it has a usable frame.
struct Answer<'a> {
    recording: &'a str,
    start: Option<f64>,
    end: Option<f64>,
    scores: Vec<Score>,
}

/// One line of output.
#[derive(Serialize)]
struct Line<'a> {
    recording: &'a str,
    start: Option<f64>,
    end: Option<f64>,
    label: Option<&'a str>,
    #[serde(flatten)]
    scores: LabelledScores<'a>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let model = super::model_or_built_in(args.model.as_deref())?;
    if Dataset::is_at(&args.input) {
        let dataset = Dataset::open(&args.input)?;
        let (reading, _) = super::train::set_up(&dataset, &args.reading, None)?;
        print(&model, &each_row(&model, &dataset, &reading)?)
    } else {
        let name = args.input.to_string_lossy();
        let reading = args.reading.for_recordings()?;
        let frames = read_frames(&args.input, &reading.options)?;
        let motion = performer(frames, model.rig(), &reading.camera).with_context(|| name.to_string())?;
        print(&model, &[answer(&model, &name, &motion, None, None)])
    }
}

/// Holds only the recordings that the cores are working on.
fn each_row<'a>(model: &Model, dataset: &'a Dataset, reading: &Reading) -> anyhow::Result<Vec<Answer<'a>>> {
    let rows_of = dataset.rows.iter().into_group_map_by(|row| row.recording);
    let bar = Bar::new();
    bar.stage("classifying", dataset.recordings.len());
    let answers = dataset.load(&reading.options, |recording, frames| {
        let name = &dataset.recordings[recording].name;
        let rows = &rows_of[&recording];
        let (motions, performers) = motions(model, name, frames, rows, reading)?;
        let answers: Vec<_> = (rows.par_iter().zip(performers))
            .map(|(row, person)| (row.line, answer(model, name, &motions[&person], row.start, row.end)))
            .collect();
        bar.step();
        anyhow::Ok(answers)
    })?;
    let answers: Vec<_> = answers.into_iter().flatten_ok().try_collect()?;
    Ok(answers.into_iter().sorted_by_key(|&(line, _)| line).map(|(_, answer)| answer).collect())
}

/// The performers' motions, and whose each row is. One that is unclear is nobody's, and gets no label.
fn motions(
    model: &Model,
    name: &str,
    frames: Vec<Frame>,
    rows: &[&Row],
    reading: &Reading,
) -> anyhow::Result<(HashMap<Person, Motion>, Vec<Person>)> {
    let mut people = People::find(frames, model.rig(), &reading.camera).with_context(|| name.to_owned())?;
    let cues = rows.iter().map(|row| Cue::new(row.start, row.end, row.person.as_deref())).collect_vec();
    let or_nobody = |(found, row): (Result<Person, _>, &&Row)| {
        let warn =
            |cause: &_| log::warn!("{name}: {cause}; give the id in a column `person`, line {}", row.line);
        found.inspect_err(warn).unwrap_or_default()
    };
    let performers = people.performers(&cues).into_iter().zip(rows).map(or_nobody).collect_vec();
    Ok((performers.iter().unique().map(|it| (it.clone(), people.take_motion(it))).collect(), performers))
}

fn answer<'a>(
    model: &Model,
    recording: &'a str,
    motion: &Motion,
    start: Option<f64>,
    end: Option<f64>,
) -> Answer<'a> {
    let clip = motion.between(start.unwrap_or(f64::NEG_INFINITY), end.unwrap_or(f64::INFINITY));
    Answer { recording, start, end, scores: model.classify(clip).unwrap_or_default() }
}

fn print(model: &Model, answers: &[Answer<'_>]) -> anyhow::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for &Answer { recording, start, end, ref scores } in answers {
        let label = best_class(scores).map(|class| &*model.labels()[class]);
        let scores = LabelledScores { labels: model.labels(), scores };
        serde_json::to_writer(&mut out, &Line { recording, start, end, label, scores })?;
        writeln!(out)?;
    }
    Ok(out.flush()?)
}
