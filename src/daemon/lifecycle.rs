//! Starting the threads, watching over them, and stopping them in order.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};
use itertools::Itertools;

use super::config::{Input, Place};
use super::feed::Feed;
use super::ingest::Ingest;
use super::outlet::{Outlet, Sink};
use super::playback::{is_pipe, play_all};
use super::reload::ModelFile;
use super::shared::{Shared, Usage};
use super::status::{InputStatus, ModelStatus, Status};
use super::supervisor::{Role, Supervisor, Woken};
use super::worker::{INBOX, Worker};
use super::{Config, Error, TICK, web};
use crate::recognizer::Pace;
use crate::transport::Subscriber;

/// How long each stage is given to finish once the daemon halts.
const GRACE: Duration = Duration::from_secs(3);

/// A pipeline that is running. Dropping it stops it.
pub struct Daemon {
    shared: Arc<Shared>,
    supervisor: Supervisor,
    halt: Option<Sender<()>>,
    http: Option<SocketAddr>,
}

impl Daemon {
    /// Loads the model, opens every socket and sink, and starts the threads.
    pub fn start(config: Config) -> Result<Self, Error> {
        let name = config.model.as_ref().map_or("builtin:uav".into(), |path| path.to_string_lossy().into());
        let mut file = config.model.map(|path| ModelFile::new(path, config.levels.clone(), &config.inputs));
        // Live frames can pass until there is a model. Those of a recording would be gone for good.
        let live = config.inputs.iter().all(|input| matches!(input.place, Place::Socket(_)));
        let trouble = file.as_ref().filter(|_| live).and_then(ModelFile::awaited);
        trouble.iter().for_each(|trouble| log::warn!("{trouble}"));
        let model = match &mut file {
            Some(_) if trouble.is_some() => crate::builtin::builtin_model(),
            Some(file) => file.load()?,
            None => config.levels.apply(crate::builtin::builtin_model())?,
        };
        let model = ModelStatus { model, name, trouble };
        let is_file = |input: &Input| matches!(&input.place, Place::File(path) if !is_pipe(path));
        let paced = config.http.is_some() && config.inputs.iter().all(is_file);
        let listener = config.http.map(listen).transpose()?;
        let feeds: Vec<_> = config.inputs.into_iter().map(open).try_collect()?;
        let mut supervisor = Supervisor::new();
        let sinks: Vec<_> =
            config.outputs.into_iter().map(|output| Sink::open(output, &mut supervisor)).try_collect()?;

        let inputs = feeds.iter().map(|(feed, _)| feed.status.clone()).collect();
        let status = Arc::new(Status::new(model, inputs, sinks.iter().filter_map(Sink::status).collect()));
        let (halt, halted) = bounded(0);
        let shared = Arc::new(Shared {
            outlet: Outlet::new(sinks, config.live_threads, status.clone()),
            status,
            usage: Usage::default(),
            limits: config.limits,
            threads: config.threads,
            live_threads: config.live_threads,
            pace: if config.scores { Pace::Report } else { Pace::Decide },
            paced,
            halt: halted,
            halted: AtomicBool::new(false),
        });
        let http = listener.as_ref().map(|(_, address)| *address);
        let mut daemon = Self { shared, supervisor, halt: Some(halt), http };

        if let Some((listener, address)) = listener {
            daemon.spawn(Role::Service, "page".into(), move |shared| {
                let served =
                    web::serve(listener, config.http_hosts, shared.status.clone(), shared.halt.clone());
                served.map_err(|cause| Error::Http { address, cause })
            })?;
        }
        if let Some(file) = file {
            daemon.spawn(Role::Service, "model".into(), move |shared| {
                file.watch(&shared.status, &shared.halt);
                Ok(())
            })?;
        }
        let (live, recorded): (Vec<_>, Vec<_>) = feeds.into_iter().partition(|(_, socket)| socket.is_some());
        daemon.start_live(live.into_iter().filter_map(|(feed, socket)| Some((feed, socket?))).collect())?;
        daemon.start_recorded(recorded.into_iter().map(|(feed, _)| feed))?;
        Ok(daemon)
    }

    fn start_live(&mut self, inputs: Vec<(Arc<Feed>, Subscriber)>) -> Result<(), Error> {
        let threads = if inputs.is_empty() { 0 } else { self.shared.live_threads };
        let (workers, inboxes): (Vec<_>, Vec<_>) = (0..threads).map(|_| bounded(INBOX)).unzip();
        for (index, inbox) in inboxes.into_iter().enumerate() {
            self.spawn(Role::Pipeline, format!("recognise {index}"), move |shared| {
                Worker::new(index, shared).run(&inbox)
            })?;
        }
        for (feed, socket) in inputs {
            let workers = workers.clone();
            self.spawn(Role::Pipeline, format!("ingest {}", feed.input.name), move |shared| {
                Ingest::new(&feed, &workers, shared).run(socket);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Files are played as one list. Each pipe has a list to itself, so that it holds up no other input.
    fn start_recorded(&mut self, feeds: impl Iterator<Item = Arc<Feed>>) -> Result<(), Error> {
        let piped = |feed: &Arc<Feed>| matches!(&feed.input.place, Place::File(path) if is_pipe(path));
        let (pipes, files): (Vec<_>, Vec<_>) = feeds.partition(piped);
        for list in pipes.into_iter().map(|pipe| vec![pipe]).chain([files]).filter(|list| !list.is_empty()) {
            self.spawn(Role::Pipeline, format!("play {}", list[0].input.name), move |shared| {
                play_all(&list, shared)
            })?;
        }
        Ok(())
    }

    fn spawn(
        &mut self,
        role: Role,
        name: String,
        work: impl FnOnce(&Shared) -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Error> {
        let shared = self.shared.clone();
        self.supervisor.spawn(role, name, move || work(&shared))
    }

    /// Its counters and streams.
    pub fn status(&self) -> &Arc<Status> {
        &self.shared.status
    }

    /// Where the page is served, with its real port.
    pub fn http(&self) -> Option<SocketAddr> {
        self.http
    }

    /// Runs until every input has ended, `stop` disconnects, a thread fails, or nobody is left to
    /// read the only output. In each case every `start` gets its `end`.
    pub fn run(mut self, stop: &Receiver<()>) -> Result<(), Error> {
        let mut goes_on = true;
        while goes_on && self.supervisor.has(Role::Pipeline) {
            goes_on = match self.supervisor.wait(stop) {
                Woken::Done(Role::Writer) => {
                    self.supervisor.has(Role::Writer) || !self.shared.outlet.has_only_lines()
                }
                Woken::Done(_) => true,
                Woken::Failed | Woken::Stop => false,
            };
        }
        if !self.supervisor.has(Role::Pipeline) {
            // The work is done, and the reader of a pipe may take as long as it likes.
            self.shared.outlet.close();
            while self.supervisor.has(Role::Writer) && self.supervisor.wait(stop) != Woken::Stop {}
        }
        self.halt();
        self.supervisor.outcome()
    }

    fn halt(&mut self) {
        if self.halt.take().is_some() {
            self.shared.halted.store(true, Relaxed);
            self.shared.outlet.hurry();
            self.supervisor.finish(Role::Pipeline, Instant::now() + GRACE);
            self.shared.outlet.close();
            self.supervisor.finish(Role::Writer, Instant::now() + GRACE);
            self.supervisor.finish(Role::Service, Instant::now() + GRACE);
            if Arc::strong_count(&self.shared) > 1 {
                // A stuck thread keeps the sockets from being closed, which is what would flush them.
                std::thread::sleep(TICK);
            }
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.halt();
    }
}

fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr), Error> {
    let bound =
        TcpListener::bind(address).and_then(|listener| listener.local_addr().map(|real| (listener, real)));
    bound.map_err(|cause| Error::Http { address, cause })
}

/// Opens an input's socket. A recording is opened when its turn comes, but must be there.
fn open(input: Input) -> Result<(Arc<Feed>, Option<Subscriber>), Error> {
    let socket = match &input.place {
        Place::Socket(endpoint) => {
            Some(Subscriber::open(endpoint, &input.topics.iter().map(String::as_str).collect_vec())?)
        }
        Place::File(path) if path == "-" => None,
        Place::File(path) => match path.metadata() {
            Ok(_) => None,
            Err(error) => {
                return Err(Error::Unusable {
                    recording: path.display().to_string(),
                    why: error.to_string(),
                });
            }
        },
    };
    let stats = socket.as_ref().map(|socket| socket.stats());
    let status = InputStatus { source: input.name.clone(), socket: stats, ..InputStatus::default() };
    Ok((Arc::new(Feed::new(input, status)), socket))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::daemon::Settings;
    use crate::recognizer::{Event, EventKind};
    use crate::skeleton::PersonId;

    #[test]
    fn a_thread_that_dies_stops_the_daemon_and_its_starts_are_ended() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut settings = Settings::default();
        settings.choose_inputs(vec!["@tcp://127.0.0.1:0".into()]);
        settings.choose_outputs(vec![log.path().display().to_string()]);
        let mut daemon = Daemon::start(settings.try_into().unwrap()).unwrap();
        let doomed = |shared: &Shared| {
            let kind = EventKind::Start { label: "land".into(), confidence: 1.0, since: 0.0 };
            shared
                .outlet
                .send(&"cam".into(), &mut vec![Event { t: 1.0, person: Some(PersonId::Number(1)), kind }])?;
            panic!("as this test intends");
        };
        daemon.spawn(Role::Pipeline, "doomed".into(), doomed).unwrap();

        let error = daemon.run(&crossbeam_channel::never()).unwrap_err();
        assert_eq!(error.to_string(), r#"the thread "doomed" died"#);
        let events = std::fs::read_to_string(log.path()).unwrap();
        let last = events.lines().last().unwrap();
        assert!(last.contains(r#""label":"land","reason":"stopped""#), "{events}");
    }
}
