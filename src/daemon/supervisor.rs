//! Threads whose end, however it comes, is heard of.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender, select_biased, unbounded};

use super::Error;

/// What a thread is for, in the order in which they finish when the daemon stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Receives or recognises frames. The daemon's work is done when none is left.
    Pipeline,
    /// Writes events to a file or pipe.
    Writer,
    /// Serves the page, or watches the model file.
    Service,
}

/// Why waiting ended.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Woken {
    /// A thread of this role is done.
    Done(Role),
    /// A thread has failed, and [`Supervisor::outcome`] will say so.
    Failed,
    /// The daemon was asked to stop.
    Stop,
}

type Exit = (Role, String, Result<(), Error>);

pub(super) struct Supervisor {
    running: Vec<(Role, String)>,
    /// Holds at most one message for each thread.
    exits: (Sender<Exit>, Receiver<Exit>),
    failure: Option<Error>,
}

impl Supervisor {
    pub(super) fn new() -> Self {
        Self { running: Vec::new(), exits: unbounded(), failure: None }
    }

    pub(super) fn spawn(
        &mut self,
        role: Role,
        name: String,
        work: impl FnOnce() -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Error> {
        let (exits, own_name) = (self.exits.0.clone(), name.clone());
        let body = move || {
            let outcome =
                catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::Died(own_name.clone())));
            let _ = exits.send((role, own_name, outcome));
        };
        std::thread::Builder::new().name(name.clone()).spawn(body).map_err(Error::Spawn)?;
        self.running.push((role, name));
        Ok(())
    }

    /// Whether a thread of this role is still running.
    pub(super) fn has(&self, role: Role) -> bool {
        self.running.iter().any(|(running, _)| *running == role)
    }

    /// Waits until a thread ends or `stop` disconnects.
    pub(super) fn wait(&mut self, stop: &Receiver<()>) -> Woken {
        select_biased! {
            recv(self.exits.1) -> exit => self.note(exit.expect("the supervisor holds a sender")),
            recv(stop) -> _ => Woken::Stop,
        }
    }

    /// Waits for the threads of this role. One that outlasts the deadline is left behind, as a failure.
    pub(super) fn finish(&mut self, role: Role, deadline: Instant) {
        while let Some((_, name)) = self.running.iter().find(|(running, _)| *running == role) {
            match self.exits.1.recv_deadline(deadline) {
                Ok(exit) => self.note(exit),
                Err(_) => return self.fail(Error::Stuck(name.clone())),
            };
        }
    }

    /// The first failure of any thread.
    pub(super) fn outcome(&mut self) -> Result<(), Error> {
        self.failure.take().map_or(Ok(()), Err)
    }

    fn note(&mut self, (role, name, outcome): Exit) -> Woken {
        if let Some(place) = self.running.iter().position(|(_, running)| *running == name) {
            self.running.remove(place);
        }
        match outcome {
            Ok(()) => Woken::Done(role),
            Err(error) => {
                self.fail(error);
                Woken::Failed
            }
        }
    }

    fn fail(&mut self, error: Error) {
        match self.failure {
            None => self.failure = Some(error),
            Some(_) => log::error!("{error}"),
        }
    }
}
