//! `gramline replay`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::reading::FormatFlags;
use super::stop::Stop;
use super::{parse_positive, usage};
use crate::formats::{Encoding, ReadOptions, Recording, encode_frame};
use crate::transport::{Endpoint, Protocol, Publisher};

const POLL: Duration = Duration::from_millis(100);
/// How long the subscribers may take to read the last frames.
const LINGER: Duration = Duration::from_secs(30);
/// The seconds between the end of one round of `--loop` and the start of the next.
const BETWEEN_ROUNDS: f64 = 0.04;
/// A step in time longer than this many seconds is a wild stamp or a break, and is not waited out.
const LONGEST_PAUSE: f64 = 10.0;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gramline replay walk.csv.gz
      Publish on tcp://127.0.0.1:5555, at the pace at which it was recorded
  gramline replay walk.jsonl --to ipc:///tmp/poses --stream cam0 --loop
      Stand in for a camera
  gramline replay openpose-output --fps 25 --speed max
      As fast as the subscribers take it

It waits for a subscriber, and for any that falls behind, so that no frame is lost. Frames keep their
recorded times at every speed.")]
pub struct Args {
    /// JSON Lines, a table, a folder of OpenPose files or AlphaPose's results; - for standard input
    recording: PathBuf,
    /// The endpoint to publish on
    #[arg(long, value_name = "ENDPOINT", default_value = "tcp://127.0.0.1:5555")]
    to: Endpoint,
    /// Connect to a subscriber that listens at the endpoint, instead of listening there
    #[arg(long)]
    connect: bool,
    /// How many times as fast as it was recorded, or max
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = parse_speed)]
    speed: f64,
    /// The stream and topic of every frame [default: as recorded]
    #[arg(long, value_name = "NAME")]
    stream: Option<String>,
    /// Play it again and again, with times that go on rising
    #[arg(long = "loop")]
    repeat: bool,
    /// Send MessagePack instead of JSON
    #[arg(long)]
    msgpack: bool,
    #[command(flatten)]
    format: FormatFlags,
}

fn parse_speed(text: &str) -> Result<f64, &'static str> {
    if text == "max" {
        Ok(f64::INFINITY)
    } else {
        parse_positive(text).map_err(|_| "give a number above 0, or max")
    }
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if args.repeat && args.recording.as_os_str() == "-" {
        return Err(usage("standard input cannot be played again: drop --loop, or name a file"));
    }
    if args.to.protocol() != Protocol::ZeroMq {
        return Err(usage(format!(
            "frames are replayed over ZeroMQ, and {} is no tcp:// or ipc:// endpoint",
            args.to
        )));
    }
    let options = args.format.for_recordings()?.options;
    let recording = Recording::open(&args.recording, &options)?;
    let stop = Stop::on_signal()?;
    let publisher = if args.connect { Publisher::connect(&args.to) } else { Publisher::bind(&args.to) }?;
    log::info!("publishing on {}, once somebody has subscribed", publisher.endpoint());

    let mut player = Player { args: &args, publisher, stop, pace: Schedule::default(), sent: 0, bad: 0 };
    let played = player.play_all(recording, &options);
    let Player { publisher, stop, sent, bad, .. } = player;
    let delivered = publisher.close(if stop.requested() { POLL } else { LINGER });
    played?;
    anyhow::ensure!(delivered || stop.requested(), "a subscriber has not read the last of the {sent} frames");
    log::info!("published {sent} frames, and skipped {bad} bad ones");
    Ok(())
}

struct Player<'a> {
    args: &'a Args,
    publisher: Publisher,
    stop: Stop,
    pace: Schedule,
    sent: u64,
    bad: u64,
}

impl Player<'_> {
    fn play_all(&mut self, mut recording: Recording, options: &ReadOptions) -> anyhow::Result<()> {
        let mut offset = 0.0;
        while let Some(length) = self.play(recording, offset)?.filter(|_| self.args.repeat) {
            offset += length + BETWEEN_ROUNDS;
            recording = Recording::open(&self.args.recording, options)?;
        }
        Ok(())
    }

    /// Plays the recording once, later by `offset`. Gives its length, unless it was stopped or empty.
    fn play(&mut self, recording: Recording, offset: f64) -> anyhow::Result<Option<f64>> {
        let encoding = if self.args.msgpack { Encoding::MessagePack } else { Encoding::Json };
        let (mut first, mut length, mut payload) = (None, None, Vec::new());
        for item in recording {
            let mut message = match item {
                Ok(message) => message,
                Err(error) if error.is_fatal() => return Err(error.into()),
                Err(error) => {
                    self.bad += 1;
                    if self.bad == 1 {
                        log::warn!("skipping a frame, and counting any more: {error}");
                    }
                    continue;
                }
            };
            length = Some((message.frame.t - *first.get_or_insert(message.frame.t)).max(0.0));
            message.frame.t += offset;
            let stream = self.args.stream.as_deref().or(message.stream.as_deref());
            payload.clear();
            encode_frame(&message.frame, stream, encoding, &mut payload);
            if !self.wait_for_turn(stream, message.frame.t) {
                return Ok(None);
            }
            self.publisher.send(stream.unwrap_or_default().to_owned(), payload.clone())?;
            self.sent += 1;
        }
        Ok(length)
    }

    /// Waits until the frame is due and can be taken. False if the user has asked to stop.
    fn wait_for_turn(&mut self, stream: Option<&str>, t: f64) -> bool {
        if self.args.speed.is_finite() {
            let wait = self.pace.until(stream, t, self.args.speed);
            self.stop.wait(wait);
        }
        if !self.publisher.wait_until_ready(Duration::ZERO) {
            while !self.publisher.wait_until_ready(POLL) && !self.stop.requested() {}
            // What was held up is not made up for in a burst.
            self.pace = Schedule::default();
        }
        !self.stop.requested()
    }
}

/// When frames are due. Each stream goes by its own clock, as cameras need not agree.
#[derive(Default)]
struct Schedule {
    /// For each stream, its last frame's time and when that was due.
    streams: HashMap<String, (f64, Instant)>,
}

impl Schedule {
    /// Names that keep changing must not fill the memory.
    const MAX_STREAMS: usize = 4096;

    fn until(&mut self, stream: Option<&str>, t: f64, speed: f64) -> Duration {
        let now = Instant::now();
        if self.streams.len() > Self::MAX_STREAMS {
            self.streams.clear();
        }
        let (last, due) = self.streams.entry(stream.unwrap_or_default().to_owned()).or_insert((t, now));
        let step = t - *last;
        if step.abs() > LONGEST_PAUSE {
            (*last, *due) = (t, now);
        } else if step >= 0.0 {
            (*last, *due) = (t, *due + Duration::from_secs_f64((step / speed).min(1e6)));
        } else if step < -0.5 {
            // A clock that has started again. A smaller step back is one frame out of order.
            *last = t;
        }
        due.saturating_duration_since(now)
    }
}
