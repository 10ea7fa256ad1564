//! One stream's frames, from an endpoint or a recording.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased};

use super::{Listener, TeachError};
use crate::daemon::InputSettings;
use crate::formats::{Message, ReadError, ReadOptions, Recording};
use crate::skeleton::Frame;
use crate::transport::Endpoint;

/// How long it is silent before it says what it waits for.
const NOTICE: Duration = Duration::from_secs(2);

enum Arrival {
    Frame(Message),
    Unreadable(String),
    Failed(ReadError),
}

/// The frames of one stream, read ahead on a thread of their own.
pub struct Feed {
    source: String,
    arrivals: Receiver<Arrival>,
    stop: Receiver<()>,
    patience: Duration,
    /// The stream that was asked for, or else the first one heard.
    stream: Option<Arc<str>>,
    /// Another stream that was heard.
    other: Option<Arc<str>>,
}

impl Feed {
    /// Follows `stream`, or else the first one heard, until `stop` disconnects or it is silent for `patience`.
    pub fn open(
        input: &InputSettings,
        stream: Option<&str>,
        options: &ReadOptions,
        patience: Duration,
        stop: Receiver<()>,
    ) -> Result<Self, TeachError> {
        let source = input.source.clone();
        let (sender, arrivals) = bounded(1024);
        if Endpoint::is_endpoint(&source) {
            let listener = Listener::open(
                &source.parse::<Endpoint>()?.allowing(&input.origins),
                &input.topics,
                options,
            )?;
            std::thread::spawn(move || listen(listener, &sender));
        } else {
            let path = if source == "-" { source.as_str().into() } else { input.folder.join(&source) };
            let mut recording = Recording::open(&path, options)?;
            std::thread::spawn(move || {
                recording.try_for_each(|item| {
                    let arrival = match item {
                        Ok(message) => Arrival::Frame(message),
                        Err(error) if error.is_fatal() => Arrival::Failed(error),
                        Err(error) => Arrival::Unreadable(error.to_string()),
                    };
                    sender.send(arrival).ok()
                })
            });
        }
        let stream = stream.map(Arc::from);
        Ok(Self { source, arrivals, stop, patience, stream, other: None })
    }

    /// The next frame. The end of the input, a long silence and a stop are errors.
    pub fn next_frame(&mut self) -> Result<Frame, TeachError> {
        let began = Instant::now();
        let (mut fault, mut noticed) = (None, false);
        loop {
            let arrival = select_biased! {
                recv(self.stop) -> _ => return Err(TeachError::Interrupted),
                recv(self.arrivals) -> arrival => Some(arrival.map_err(|_| {
                    TeachError::NoFrames(format!("{} has ended{}", self.source, self.hint(fault.as_deref())))
                })?),
                default(Duration::from_millis(200)) => None,
            };
            match arrival {
                Some(Arrival::Frame(message)) if self.follows(&message) => return Ok(message.frame),
                Some(Arrival::Unreadable(cause)) => fault = Some(cause),
                Some(Arrival::Failed(error)) => return Err(error.into()),
                Some(Arrival::Frame(_)) | None => {}
            }
            if began.elapsed() > self.patience {
                let (seconds, hint) = (self.patience.as_secs_f64(), self.hint(fault.as_deref()));
                let source = &self.source;
                return Err(TeachError::NoFrames(format!(
                    "no frames came from {source} for {seconds} s{hint}"
                )));
            }
            if began.elapsed() > NOTICE && !std::mem::replace(&mut noticed, true) {
                log::info!("waiting for frames from {}{}", self.source, self.hint(fault.as_deref()));
            }
        }
    }

    fn follows(&mut self, message: &Message) -> bool {
        let name = message.stream.clone().unwrap_or_else(|| self.source.as_str().into());
        let own = self.stream.get_or_insert_with(|| name.clone());
        if *own != name && self.other.is_none() {
            log::info!("following the stream {own:?}, not {name:?}");
            self.other = Some(name.clone());
        }
        *own == name
    }

    fn hint(&self, fault: Option<&str>) -> String {
        match (fault, &self.stream, &self.other) {
            (Some(cause), ..) => format!(": what comes cannot be read: {cause}"),
            (None, Some(own), Some(other)) => {
                format!(": the stream {other:?} was heard, but {own:?} is wanted")
            }
            (None, ..) => String::new(),
        }
    }
}

fn listen(mut listener: Listener, sender: &Sender<Arrival>) {
    loop {
        let arrival = match listener.recv(Duration::from_secs(1)) {
            Some(Ok(message)) => Arrival::Frame(message),
            Some(Err(error)) => Arrival::Unreadable(error.to_string()),
            None => continue,
        };
        if sender.send(arrival).is_err() {
            return;
        }
    }
}
