//! `gramline eval`: cross-validation, as a table, as JSON or as a page.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;
use clap::ValueEnum;
use clap::builder::PossibleValue;
use itertools::Itertools;
use serde::Serialize;

use super::method::{MethodFlags, describe};
use super::reading::ReadingFlags;
use super::terminal::{Bar, table};
use super::train::set_up;
use crate::formats::{BACKGROUND, Dataset, FileKind, Row, normalised, read_splits, write_atomically};
use crate::recognizer::Method;
use crate::teaching::check_destination;
use crate::training::evaluation::{
    self, ClipFigures, Figure, Folds, Protocol, StreamFigures, StreamResults, Unit,
};
use crate::training::{Collection, Reading, Report, Settings};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gramline eval my-data                                   clips, leaving out one subject at a time
  gramline eval my-data --stream --folds 3                false events and delay, as the daemon would give
  gramline eval my-data --stream --report report.html     the same, with a page of charts
  gramline eval my-data --by recording                    when one person made all the recordings
  gramline eval my-data --splits splits.txt --method jbld --rows 9")]
pub struct Args {
    /// A folder with labels.csv
    dataset: PathBuf,
    /// Play whole recordings through the live recogniser, in place of classifying clips
    #[arg(long)]
    stream: bool,
    /// Use only the rows with these labels
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    labels: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also write a page: confusion, a timeline of truth against events, and recall against false events
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    protocol: ProtocolFlags,
    #[command(flatten)]
    method: MethodFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Protocol")]
struct ProtocolFlags {
    /// What a fold never shares with its training set
    #[arg(long, value_name = "UNIT", value_enum, default_value_t)]
    by: Unit,
    /// The number of folds [default: one for each unit]
    #[arg(long, value_name = "K")]
    folds: Option<usize>,
    /// A file with a line for each split: its training subjects, separated by commas
    #[arg(long, value_name = "FILE", conflicts_with_all = ["by", "folds"])]
    splits: Option<PathBuf>,
    /// Train on half of the subjects in every possible way, or in N ways drawn with a fixed seed
    #[arg(long, value_name = "N", require_equals = true, conflicts_with_all = ["by", "folds", "splits"])]
    halves: Option<Option<usize>>,
}

impl ProtocolFlags {
    fn resolve(&self, dataset: &Dataset) -> anyhow::Result<Protocol> {
        Ok(match (&self.splits, self.halves) {
            (Some(file), _) => Protocol::Splits(read_splits(file, dataset)?),
            (None, Some(sample)) => Protocol::Halves { sample },
            (None, None) => Protocol::HoldOut { unit: self.by, folds: self.folds },
        })
    }
}

/// What the flags ask for.
struct Plan {
    dataset: Dataset,
    reading: Reading,
    settings: Settings,
    protocol: Protocol,
}

impl Plan {
    fn prepare(&self, keep: impl Fn(&Row) -> bool) -> anyhow::Result<(Collection, Folds)> {
        let dataset = only(&self.dataset, keep);
        ensure!(!dataset.rows.is_empty(), "no row of {} names a gesture", dataset.file.display());
        let collection = Collection::load(&dataset, &self.reading, self.settings.method, &Bar::new())?;
        let folds = Folds::new(&collection, &self.protocol)?;
        Ok((collection, folds))
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let dataset = Dataset::open(&args.dataset)?;
    if let Some(file) = &args.report {
        check_destination(file, FileKind::Report, Some(&dataset)).map_err(super::advice::advise)?;
    }
    let (reading, setup) = set_up(&dataset, &args.reading, Some(&args.method))?;
    let plan = Plan {
        protocol: args.protocol.resolve(&dataset)?,
        dataset: with_labels(dataset, &args.labels)?,
        reading,
        settings: setup.training,
    };
    let heading = |folds: &Folds| Heading { method: plan.settings.method, protocol: folds.to_string() };

    // A closed pipe must not cost the report, so its error waits.
    let mut printed = Ok(());
    let mut clips = None;
    if !args.stream {
        let (collection, folds) = plan.prepare(|row| row.label.as_deref() != Some(BACKGROUND))?;
        let results = clips.insert(evaluation::clips(&collection, &plan.settings, &folds, &Bar::new())?);
        printed = print_clips(&heading(&folds), &results.figures(), args.json);
    }
    if args.stream || args.report.is_some() {
        let (collection, folds) = plan.prepare(|_| true)?;
        let sweep = if args.report.is_some() { &Report::STRICTNESSES[..] } else { &[] };
        let streams = evaluation::streams(&collection, &plan.settings, &folds, sweep, &Bar::new())?;
        if args.stream {
            printed = print_streams(&heading(&folds), &streams, args.json);
        }
        if let Some(file) = &args.report {
            let folder = plan.dataset.folder().canonicalize()?;
            let report = Report {
                title: &folder.file_name().unwrap_or_default().to_string_lossy(),
                conditions: &heading(&folds).to_string(),
                collection: &collection,
                streams: &streams,
                clips: clips.as_ref(),
            };
            write_atomically(file, report.to_string().as_bytes())?;
            log::info!("wrote {}", file.display());
        }
    }
    printed
}

fn with_labels(dataset: Dataset, wanted: &[String]) -> anyhow::Result<Dataset> {
    let wanted = wanted.iter().map(|label| normalised(label.trim())).collect_vec();
    let known = dataset.rows.iter().filter_map(|row| row.label.as_deref()).sorted().dedup().collect_vec();
    if let Some(stranger) = wanted.iter().find(|label| !known.contains(&label.as_str())) {
        return Err(super::usage(format!(
            "no row has the label {stranger:?}: there are {}",
            known.join(", ")
        )));
    }
    Ok(only(&dataset, |row| {
        wanted.is_empty() || row.label.as_ref().is_some_and(|label| wanted.contains(label))
    }))
}

/// The data set as if its file held only these rows.
fn only(dataset: &Dataset, keep: impl Fn(&Row) -> bool) -> Dataset {
    let mut rows = dataset.rows.iter().filter(|row| keep(row)).cloned().collect_vec();
    let mut recordings = Vec::new();
    let mut places = BTreeMap::new();
    for row in &mut rows {
        row.recording = *places.entry(row.recording).or_insert_with(|| {
            recordings.push(dataset.recordings[row.recording].clone());
            recordings.len() - 1
        });
    }
    Dataset { file: dataset.file.clone(), recordings, rows }
}

#[derive(Serialize)]
struct Heading {
    method: Method,
    protocol: String,
}

impl std::fmt::Display for Heading {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "method {}, {}", describe(self.method).0, self.protocol)
    }
}

fn print_json(heading: &Heading, figures: impl Serialize) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Whole<'a, T> {
        #[serde(flatten)]
        heading: &'a Heading,
        #[serde(flatten)]
        figures: T,
    }
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(&Whole { heading, figures })?)?)
}

fn print_clips(heading: &Heading, figures: &ClipFigures, json: bool) -> anyhow::Result<()> {
    if json {
        return print_json(heading, figures);
    }
    let mut rows = vec![["label", "clips", "precision", "recall", "taken for"].map(String::from).to_vec()];
    for (label, figures) in &figures.labels {
        let commonest = figures.taken_for.iter().sorted_by(|a, b| b.1.cmp(a.1)).take(3);
        rows.push(vec![
            label.to_string(),
            figures.clips.to_string(),
            format!("{:.3}", Figure(figures.precision)),
            format!("{:.3}", Figure(figures.recall)),
            commonest.map(|(other, count)| format!("{other} ({count})")).join(", "),
        ]);
    }
    let out = &mut io::stdout().lock();
    writeln!(out, "{heading}\n")?;
    table(out, &rows, 1..4)?;
    let ClipFigures { accuracy, deviation, right, clips, .. } = *figures;
    writeln!(
        out,
        "\naccuracy {accuracy:.4} ({right} of {clips}), standard deviation between folds {:.4}",
        Figure(deviation)
    )?;
    Ok(())
}

fn print_streams(heading: &Heading, results: &StreamResults, json: bool) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Figures {
        #[serde(flatten)]
        total: StreamFigures,
        labels: BTreeMap<Arc<str>, StreamFigures>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        curve: Vec<OperatingPoint>,
    }
    #[derive(Serialize)]
    struct OperatingPoint {
        strictness: f32,
        #[serde(flatten)]
        figures: StreamFigures,
    }
    let curve = results
        .sweep
        .iter()
        .cloned()
        .map(|(strictness, figures)| OperatingPoint { strictness, figures })
        .collect();
    let figures = Figures { total: results.figures(), labels: results.by_label(), curve };
    if json {
        return print_json(heading, figures);
    }
    let row = |name: &str, cells: [String; 11]| [name.to_owned()].into_iter().chain(cells).collect_vec();
    let mut rows = vec![row("label", StreamFigures::HEADINGS.map(String::from))];
    rows.extend(figures.labels.iter().map(|(label, figures)| row(label, figures.cells())));
    rows.extend([Vec::new(), row("all", figures.total.cells())]);
    let out = &mut io::stdout().lock();
    writeln!(out, "{heading}, {:.1} minutes\n", figures.total.minutes)?;
    Ok(table(out, &rows, 1..12)?)
}

impl ValueEnum for Unit {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Subject, Self::Recording, Self::Clip]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()).help(match self {
            Self::Subject => "A performer",
            Self::Recording => "A file",
            Self::Clip => "A row of labels.csv",
        }))
    }
}
