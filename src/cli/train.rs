//! `gramline train`: from a data set to a model file.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::method::MethodFlags;
use super::reading::ReadingFlags;
use super::terminal::{Bar, count};
use crate::formats::{Dataset, FileKind};
use crate::teaching::{Retrained, Setup, check_destination, train_and_save};
use crate::training::{Finding, Reading};

/// The most unmarked performances that are named.
const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gramline train my-data -o my.model
  gramline train my-data -o my.model --method jbld --rows 9 --sigma 0.01")]
pub struct Args {
    /// A folder with labels.csv
    dataset: PathBuf,
    /// The model file. An old model is replaced in one step, so a running daemon may be using it
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    method: MethodFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let dataset = Dataset::open(&args.dataset)?;
    check_destination(&args.output, FileKind::Model, Some(&dataset)).map_err(super::advice::advise)?;
    let (reading, setup) = set_up(&dataset, &args.reading, Some(&args.method))?;
    let began = Instant::now();
    let trained = train_and_save(&args.dataset, &args.output, &reading.options, &setup, &Bar::new());
    report(&args.output, &trained.map_err(super::advice::advise)?, began);
    Ok(())
}

/// How to read a data set and train on it: as it remembers, unless the flags say otherwise.
pub(super) fn set_up(
    dataset: &Dataset,
    reading: &ReadingFlags,
    method: Option<&MethodFlags>,
) -> anyhow::Result<(Reading, Setup)> {
    let remembered = Setup::remembered(dataset.folder())?.unwrap_or_default();
    if remembered != Setup::default() {
        log::info!("{} remembers {remembered}", dataset.folder().display());
    }
    let reading = reading.remembering(reading.for_recordings()?, &remembered.camera)?;
    let training = method.map_or_else(Default::default, |flags| flags.over(&remembered.training));
    let setup = Setup { camera: reading.camera.clone(), training };
    Ok((reading, setup))
}

/// Warns of what training noticed, and says what was saved.
pub(super) fn report(
    file: &Path,
    Retrained { model, findings, corpus, recordings }: &Retrained,
    began: Instant,
) {
    let (unmarked, others): (Vec<_>, Vec<_>) =
        findings.iter().partition(|it| matches!(it, Finding::Unmarked { .. }));
    for finding in others.iter().chain(unmarked.iter().take(MOST_LISTED)) {
        log::warn!("{}", finding.explain(corpus, recordings));
    }
    if unmarked.len() > MOST_LISTED {
        unmarked[MOST_LISTED..]
            .iter()
            .for_each(|finding| log::debug!("{}", finding.explain(corpus, recordings)));
        log::warn!("{} performances in all seem to be unmarked; RUST_LOG=debug lists them", unmarked.len());
    }
    log::info!(
        "wrote {}: {} from {} and {:.0} s of background, {} joints in {}D, in {:.1} s",
        file.display(),
        count(model.labels().len(), "label"),
        count(corpus.takes.len(), "take"),
        corpus.background.iter().chain(&corpus.unmarked).fold(0.0, |sum, span| sum + span.end - span.start),
        model.rig().joints.len(),
        model.rig().dims.count(),
        began.elapsed().as_secs_f64(),
    );
}
