//! Writes a simulated data set: for each subject, one recording with a take of every class.

mod footage;

use std::path::PathBuf;

use clap::Parser;
use gramline::formats::{NewRow, RecordingWriter, append_rows};
use gramline::signaller::{Action, Signaller};
use gramline::skeleton::Dims;

#[derive(Parser)]
struct Args {
    /// A new folder
    folder: PathBuf,
    /// 2D in place of 3D
    #[arg(long)]
    flat: bool,
    #[arg(long, default_value_t = 12)]
    classes: usize,
    #[arg(long, default_value_t = 3)]
    subjects: u64,
    /// The number, and so the seed, of the first subject
    #[arg(long, default_value_t = 1)]
    first: u64,
    /// The seconds of a take
    #[arg(long, default_value_t = 3.0)]
    take: f64,
    /// The seconds of rest before each take
    #[arg(long, default_value_t = 1.0)]
    rest: f64,
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let stage = footage::stage(if args.flat { Dims::Two } else { Dims::Three });
    std::fs::create_dir(&args.folder)?;
    let mut rows = Vec::new();
    for subject in args.first..args.first + args.subjects {
        let recording = format!("{subject}.jsonl");
        let mut writer = RecordingWriter::create(&args.folder.join(&recording), false)?;
        let mut signaller = Signaller::new(subject, stage.clone());
        for class in 0..args.classes {
            let rest = signaller.perform(&[(Action::Idle, args.rest)]).frames;
            let take = footage::take(&mut signaller, class, args.take);
            rest.iter().chain(&take).try_for_each(|frame| writer.write(frame, None))?;
            rows.push(NewRow {
                recording: recording.clone(),
                subject: subject.to_string(),
                label: format!("class_{class}"),
                start: take.first().map(|frame| frame.t),
                end: take.last().map(|frame| frame.t),
            });
        }
        writer.finish()?;
    }
    Ok(append_rows(&args.folder, &rows)?)
}
