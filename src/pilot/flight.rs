//! Joins the daemon's events, the rules and the drone.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded};

use super::link::{DroneLink, TICK};
use super::{Config, Drone, DroneState, Monitor, Order, Rules};
use crate::formats::{HEARTBEAT_TOPIC, decode_event, suspicion_topic};
use crate::transport::{self, Subscriber, unix_time};

/// While nobody has control, the reason is logged at most this often.
const LOG_EVERY: Duration = Duration::from_secs(1);

/// Why the pilot stopped unasked.
#[derive(Debug, thiserror::Error)]
pub enum FlightError {
    /// The daemon's endpoint cannot be used.
    #[error(transparent)]
    Input(#[from] transport::Error),
    /// The thread that talks to the drone panicked.
    #[error("the link to the drone has failed")]
    Link,
}

/// Steers the drone by the daemon's events until `stop` disconnects. However it ends, also by a panic, a
/// drone that was being steered is told to hover.
pub fn fly(
    config: Config,
    drone: Box<dyn Drone>,
    monitor: &Monitor,
    stop: &Receiver<()>,
) -> Result<(), FlightError> {
    let [start, end, lost] = ["start", "end", "lost"].map(|kind| format!("{kind}/{}/", config.stream));
    let topics = [HEARTBEAT_TOPIC, &start, &end, &lost, &suspicion_topic(&config.stream)];
    let events = Subscriber::open(&config.settings.input, &topics)?;
    let epoch = Instant::now();
    let state =
        Mutex::new(DroneState { obeys: Err("the link to the drone is starting"), ..DroneState::READY });
    let (reporter, reports) = bounded(16);
    std::thread::scope(|scope| {
        // Without a buffer, so that no old order waits behind a newer one.
        let (orders, received) = bounded(0);
        let link = scope.spawn(|| DroneLink::new(drone, epoch).run(received, &state, &reporter));
        Flight { rules: Rules::new(config), events, epoch, orders, drone: &state, monitor }
            .run(stop, &reports);
        link.join().map_err(|_| FlightError::Link)
    })
}

struct Flight<'a> {
    rules: Rules,
    events: Subscriber,
    epoch: Instant,
    /// Dropping it stops the link thread.
    orders: Sender<Order>,
    drone: &'a Mutex<DroneState>,
    monitor: &'a Monitor,
}

impl Flight<'_> {
    fn run(mut self, stop: &Receiver<()>, reports: &Receiver<String>) {
        let (mut logged, mut quiet_until) = (String::new(), self.epoch);
        let (mut last_order, mut warned) = (Order::Idle, false);
        while stop.try_recv() == Err(TryRecvError::Empty) {
            let payload = self.events.recv(TICK).and_then(|mut message| message.parts.pop());
            let now = self.epoch.elapsed().as_secs_f64();
            let heard = payload.map(|payload| decode_event(&payload));
            if let Some(Ok((notice, stamp))) = &heard {
                self.rules.hear(now, unix_time(), notice, *stamp);
            }
            let drone = *self.drone.lock().unwrap_or_else(PoisonError::into_inner);
            let order = self.rules.steer(now, &drone);
            if self.orders.send(order).is_err() {
                return;
            }
            self.monitor.show(self.rules.status(), &drone);

            // Logging may block, so it comes after the order.
            let was_idle = std::mem::replace(&mut last_order, order) == Order::Idle;
            let may_wait = was_idle && order == Order::Idle && Instant::now() < quiet_until;
            let line = self.rules.status().describe(self.rules.config());
            if line != logged && !may_wait {
                (logged, quiet_until) = (line, Instant::now() + LOG_EVERY);
                log::info!("{logged}");
            }
            for news in reports.try_iter() {
                log::warn!("{news}");
                self.monitor.announce(news);
            }
            if let (Some(Err(error)), false) = (heard, warned) {
                log::warn!("ignoring messages that are not the daemon's events: {error}");
                warned = true;
            }
        }
    }
}
