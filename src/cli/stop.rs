//! The request to stop, by SIGINT, SIGTERM or SIGHUP.

use std::time::{Duration, Instant};

use anyhow::Context;
use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};

/// Signals often come in pairs, to a process and to its group. Only a later one insists.
const PATIENCE: Duration = Duration::from_secs(2);

/// Tells any number of threads that the user has asked the command to stop.
#[derive(Clone)]
pub(super) struct Stop(Receiver<()>);

impl Stop {
    /// Takes over the signals; call it once. If stopping hangs, a later signal ends the process.
    pub(super) fn on_signal() -> anyhow::Result<Self> {
        let (sender, receiver) = bounded(0);
        let mut sender = Some(sender);
        let mut first = None;
        ctrlc::set_handler(move || {
            sender.take();
            if first.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                std::process::exit(1);
            }
        })
        .context("cannot handle signals")?;
        Ok(Self(receiver))
    }

    /// Whether the signal has come.
    pub(super) fn requested(&self) -> bool {
        self.wait(Duration::ZERO)
    }

    /// Sleeps for `time` or until the signal, and says whether it has come.
    pub(super) fn wait(&self, time: Duration) -> bool {
        self.0.recv_timeout(time) == Err(RecvTimeoutError::Disconnected)
    }

    /// A channel that carries nothing and disconnects at the signal: for `select!`, and for the library.
    pub(super) fn channel(&self) -> &Receiver<()> {
        &self.0
    }
}
