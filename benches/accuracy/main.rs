//! Measures the recogniser on real recordings, whole or with one part left out at a time.
//!
//! ```sh
//! cargo run --release --example accuracy -- DATA --people unseen
//! cargo run --release --example accuracy -- DATA --ablate
//! ```
//!
//! DATA holds the data sets that docs/recogniser.md names, each in a folder with a labels.csv.

mod play;
mod protocols;
mod sets;

use std::cell::RefCell;
use std::path::PathBuf;

use clap::Parser;
use gramline::recognizer::{Method, Settings};
use gramline::training::{Part, Recipe};
use itertools::Itertools;

use crate::protocols::{Bench, PROTOCOLS};
use crate::sets::{People, Sets};

#[derive(Parser)]
struct Args {
    /// The folder of data sets
    data: PathBuf,
    /// Whose recordings are scored
    #[arg(long, value_enum, default_value = "all")]
    people: People,
    /// Only the rows whose names hold one of these
    #[arg(long, value_delimiter = ',')]
    rows: Vec<String>,
    /// Also leave out each part in turn, or only those named
    #[arg(long, value_delimiter = ',', num_args = 0.., value_parser = parse_part)]
    ablate: Option<Vec<Part>>,
    #[arg(long, default_value = "auto")]
    method: Method,
    /// Also give each stream row at these strictnesses
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    strictness: Vec<f32>,
    /// Also give each stream row for each label
    #[arg(long)]
    labels: bool,
}

fn parse_part(name: &str) -> Result<Part, String> {
    let named = Part::ALL.into_iter().find(|part| format!("{part:?}").eq_ignore_ascii_case(name));
    named.ok_or_else(|| format!("the parts are {:?}", Part::ALL))
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let parts = args.ablate.map(|parts| if parts.is_empty() { Part::ALL.into() } else { parts });
    let chosen = |name: &str| args.rows.is_empty() || args.rows.iter().any(|row| name.contains(row));
    for (name, protocol) in PROTOCOLS.iter().filter(|(name, _)| chosen(name)) {
        let mut sets = Sets::new(args.data.clone(), args.people);
        for ablated in [None].into_iter().chain(parts.iter().flatten().copied().map(Some)) {
            let settings = Settings { method: args.method, ..Settings::default() };
            let trainings = &RefCell::default();
            let bench = Bench {
                sets: &mut sets,
                settings,
                recipe: Recipe { ablated, simulated: None },
                strictness: &args.strictness,
                labels: args.labels,
                trainings,
            };
            let without = ablated.map_or(String::new(), |part| format!(" without {part:?}"));
            let mut lines = protocol(bench)?;
            let seconds = trainings.take();
            lines[0] += &format!("  training {:.2} s", seconds.iter().sum::<f64>() / seconds.len() as f64);
            println!(
                "{:<44} {}",
                format!("{name}{without}"),
                lines.iter().join(
                    "
    "
                )
            );
        }
    }
    Ok(())
}
