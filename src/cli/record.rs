//! `gramline record`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};

use super::reading::FormatFlags;
use super::stop::Stop;
use super::{parse_positive, usage};
use crate::formats::{FileKind, Message, RecordingWriter, WriteError};
use crate::teaching::Listener;
use crate::transport::Endpoint;

const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gramline record -o walk.jsonl
      Save what is published on tcp://127.0.0.1:5555, until Ctrl-C
  gramline record --input tcp://127.0.0.1:7000 --topic cam0 --seconds 60 -o walk.jsonl.gz
      One minute of one camera, compressed

Each frame is written as it comes, so all are kept if the process is killed or the disk fills.")]
pub struct Args {
    /// The recording to write, as JSON Lines; compressed if it ends in .gz; - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// An endpoint to connect to, or with @ in front to listen on [default: tcp://127.0.0.1:5555]
    #[arg(long, value_name = "ENDPOINT")]
    input: Option<Endpoint>,
    /// Take only messages on exactly this topic; may be repeated
    #[arg(long, value_name = "TOPIC")]
    topic: Vec<String>,
    /// Stop this long after the first frame
    #[arg(long, value_name = "SECONDS", value_parser = parse_positive)]
    seconds: Option<f64>,
    /// Stop after this many frames
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Replace a recording of that name, once the first frame has come
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    format: FormatFlags,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let name = args.output.to_string_lossy().to_lowercase();
    if [".csv", ".tsv"].iter().any(|table| name.trim_end_matches(".gz").ends_with(table)) {
        return Err(usage(
            "a recording is written as JSON Lines, not as a table: name it .jsonl or .jsonl.gz",
        ));
    }
    let (configured, options) = args.format.for_messages()?;
    let (input, topics) = match (&args.input, configured) {
        (Some(input), _) => (input.clone(), Vec::new()),
        (None, Some(input)) => {
            (input.source.parse::<Endpoint>().map_err(usage)?.allowing(&input.origins), input.topics)
        }
        (None, None) => return Err(usage("the configuration has several inputs: choose one with --input")),
    };
    let topics = if args.topic.is_empty() { &topics } else { &args.topic };
    let stop = Stop::on_signal()?;
    let mut listener = Listener::open(&input, topics, &options)?;
    let mut file = Output::open(&args)?;

    let (mut first, mut bad) = (None::<Instant>, 0_u64);
    let is_over = |first: Instant| args.seconds.is_some_and(|limit| first.elapsed().as_secs_f64() >= limit);
    while !stop.requested() && Some(file.frames) != args.frames && !first.is_some_and(is_over) {
        match listener.recv(POLL) {
            Some(Ok(message)) => {
                first.get_or_insert_with(Instant::now);
                file.write(&message)?;
            }
            None => {}
            Some(Err(error)) => {
                bad += 1;
                if bad == 1 {
                    log::warn!("skipping a message, and counting any more: {error}");
                }
            }
        }
    }
    file.finish(bad + listener.oversized())
}

/// The recording, which touches no old file before it has a frame, and leaves no empty one.
struct Output<'a> {
    args: &'a Args,
    /// `None` while an old file waits to be replaced.
    writer: Option<RecordingWriter>,
    /// Whether there was no file before.
    is_new: bool,
    frames: u64,
}

impl<'a> Output<'a> {
    fn open(args: &'a Args) -> anyhow::Result<Self> {
        let is_new = args.output.as_os_str() != "-" && !args.output.exists();
        let writer = match RecordingWriter::create(&args.output, false) {
            Ok(writer) => Some(writer),
            Err(WriteError::Exists(_)) if args.overwrite => {
                FileKind::Recording.check(&args.output).map(|()| None)?
            }
            Err(error @ WriteError::Exists(_)) => bail!("{error}: choose another name, or give --overwrite"),
            Err(error) => return Err(error.into()),
        };
        Ok(Self { args, writer, is_new, frames: 0 })
    }

    fn write(&mut self, message: &Message) -> anyhow::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(RecordingWriter::create(&self.args.output, true)?),
        };
        let kept = self.frames;
        writer.write(&message.frame, message.stream.as_deref()).map_err(|error| {
            anyhow!(error).context(format!("stopped after {kept} frames, which are kept"))
        })?;
        if kept == 0 {
            log::info!("recording; Ctrl-C stops");
        }
        self.frames += 1;
        Ok(())
    }

    fn finish(self, bad: u64) -> anyhow::Result<()> {
        self.writer.map(RecordingWriter::finish).transpose()?;
        if self.frames == 0 {
            if self.is_new {
                std::fs::remove_file(&self.args.output)?;
            }
            bail!("nothing was recorded: there came no frame, and {bad} bad messages");
        }
        log::info!("recorded {} frames, and skipped {bad} bad messages", self.frames);
        Ok(())
    }
}
