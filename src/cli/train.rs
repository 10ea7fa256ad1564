//! `gramline train`: from a data set to a model file.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::ensure;

use super::method::MethodFlags;
use super::reading::ReadingFlags;
use super::terminal::{Bar, count};
use crate::formats::{Dataset, ModelFault, load_model, save_model};
use crate::recognizer::Method;
use crate::training::{Collection, Corpus, Finding, Reading, Settings, Trained, train};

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
    check_destination(&args.output, Some(&dataset))?;
    let is_foreign = || load_model(&args.output).is_err_and(|old| matches!(old.fault, ModelFault::Foreign));
    if args.output.is_file() && is_foreign() {
        let file = args.output.display();
        return Err(super::usage(format!("{file} is not a model, and will not be replaced")));
    }
    train_into(&args.output, &dataset, &args.reading.for_recordings()?, &args.method.settings(Method::Auto))
}

/// Refuses, before any long work, a file that cannot be written or that is one of the inputs.
pub(super) fn check_destination(file: &Path, dataset: Option<&Dataset>) -> anyhow::Result<()> {
    ensure!(!file.is_dir(), "cannot write {}: it is a folder", file.display());
    if let Some(folder) = file.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        ensure!(folder.is_dir(), "cannot write {}: there is no folder {}", file.display(), folder.display());
    }
    let mut inputs = dataset
        .into_iter()
        .flat_map(|set| set.recordings.iter().map(|source| &source.path).chain([&set.file]));
    let real = file.canonicalize();
    if real.is_ok_and(|real| inputs.any(|input| input.canonicalize().is_ok_and(|input| input == real))) {
        return Err(super::usage(format!(
            "{} is part of the data set, and will not be replaced",
            file.display()
        )));
    }
    Ok(())
}

/// Trains on all of a data set, warns of what training noticed, and saves the model.
pub(super) fn train_into(
    file: &Path,
    dataset: &Dataset,
    reading: &Reading,
    settings: &Settings,
) -> anyhow::Result<()> {
    let began = Instant::now();
    let corpus = Collection::load(dataset, reading, settings.method, &Bar::new())?.corpus()?;
    let Trained { model, findings } = train(&corpus, settings, &Bar::new())?;
    for finding in &findings {
        log::warn!("{}", explain(finding, &corpus));
    }
    save_model(&model, file)?;
    log::info!(
        "wrote {}: {} from {} and {:.0} s of background, {} joints in {}D, in {:.1} s",
        file.display(),
        count(model.labels.len(), "label"),
        count(corpus.takes.len(), "take"),
        corpus.background.iter().fold(0.0, |sum, span| sum + span.end - span.start),
        model.rig.joints.len(),
        model.rig.dims.count(),
        began.elapsed().as_secs_f64(),
    );
    Ok(())
}

fn explain(finding: &Finding, corpus: &Corpus) -> String {
    let labels = &corpus.labels;
    match *finding {
        Finding::Outlier { take, like } => {
            let take = &corpus.takes[take];
            let like = like.map(|other| format!(", and more like {:?}", labels[other])).unwrap_or_default();
            format!("{} is unlike the other takes of {:?}{like}", take.name, labels[take.label])
        }
        Finding::Confusable { labels: (one, other), share } => format!(
            "{:?} and {:?} are hard to tell apart: {:.0}% of their takes were taken for the other",
            labels[one],
            labels[other],
            100.0 * share
        ),
    }
}
