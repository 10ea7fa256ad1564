//! `gramline inspect`: what is in a model.

use std::io::{self, Write};
use std::path::PathBuf;

use itertools::Itertools;
use serde_json::{Map, json};

use super::method::describe;
use super::terminal::table;
use crate::recognizer::Model;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gramline inspect my.model
  gramline inspect --json | jq .labels")]
pub struct Args {
    /// The model [default: the built-in UAV signals]
    model: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let model = super::model_or_built_in(args.model.as_deref())?;
    let out = &mut io::stdout().lock();
    Ok(if args.json { as_json(out, &model) } else { as_text(out, &model) }?)
}

fn as_json(out: &mut dyn Write, model: &Model) -> io::Result<()> {
    // Through the text, so that 0.6 stays 0.6 when it is widened.
    let thresholds =
        model.thresholds().into_iter().map(|threshold| json!(threshold.to_string().parse::<f64>().ok()));
    let settings = model.describe().into_iter().map(|(name, value)| (name.to_owned(), value.into()));
    let summary = json!({
        "method": model.method(),
        "labels": model.labels(),
        "thresholds": model.labels().iter().map(|label| label.to_string()).zip(thresholds).collect::<Map<_, _>>(),
        "strictness": model.labels().iter().map(|label| (label.to_string(), json!(model.settings().strictness.of(label)))).collect::<Map<_, _>>(),
        "joints": model.rig().joints,
        "dimensions": model.rig().dims.count(),
        "rate": model.rate(),
        "settings": settings.collect::<Map<_, _>>(),
    });
    writeln!(out, "{summary}")
}

fn as_text(out: &mut dyn Write, model: &Model) -> io::Result<()> {
    let (method, meaning) = describe(model.method());
    let joints = &model.rig().joints;
    let mut facts = vec![
        ("method", format!("{method}: {meaning}")),
        ("rate", format!("{} Hz", model.rate())),
        ("joints", format!("{} in {}D", joints.len(), model.rig().dims.count())),
    ];
    facts.extend(joints.chunks(6).map(|line| ("", line.join(" "))));
    facts.extend(model.describe());
    table(out, &facts.into_iter().map(|(name, value)| vec![name.to_owned(), value]).collect_vec(), 0..0)?;

    writeln!(out)?;
    let mut labels = vec![vec!["label".to_owned(), "strictness".to_owned(), "threshold".to_owned()]];
    for (label, threshold) in model.labels().iter().zip(model.thresholds()) {
        labels.push(vec![
            label.to_string(),
            model.settings().strictness.of(label).to_string(),
            format!("{threshold:.2}"),
        ]);
    }
    table(out, &labels, 1..3)
}
