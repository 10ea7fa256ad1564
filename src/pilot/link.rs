//! The thread that talks to the drone, and stops it when orders cease.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::{Drone, DroneState, Order, Steering};

/// The longest sleep of either thread.
pub(super) const TICK: Duration = Duration::from_millis(20);
/// The seconds between set-points that have not changed.
pub(super) const REPEAT: f64 = 0.1;
/// The seconds for which hovering is still ordered after the control has ended, as datagrams get lost.
const TAIL: f64 = 1.0;
/// How often hovering is ordered on the way out.
const FINAL_HOVERS: usize = 5;

pub(super) struct DroneLink {
    drone: Box<dyn Drone>,
    epoch: Instant,
    /// Until when set-points are sent, even if nobody has control.
    steering_until: f64,
}

impl DroneLink {
    pub(super) fn new(drone: Box<dyn Drone>, epoch: Instant) -> Self {
        Self { drone, epoch, steering_until: f64::NEG_INFINITY }
    }

    fn now(&self) -> f64 {
        self.epoch.elapsed().as_secs_f64()
    }

    /// Carries out orders until their sender is dropped.
    pub(super) fn run(
        mut self,
        orders: Receiver<Order>,
        shared: &Mutex<DroneState>,
        reports: &Sender<String>,
    ) {
        let (mut order, mut news) = (Order::Idle, Vec::new());
        let (mut sent, mut next_repeat) = (Steering::Idle, 0.0);
        loop {
            match orders.recv_timeout(TICK) {
                Ok(next) => order = next,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            let now = self.now();
            let state = self.drone.poll(now, &mut news);
            *shared.lock().unwrap_or_else(PoisonError::into_inner) = state;
            news.drain(..).for_each(|line| drop(reports.try_send(line)));

            let ready = state.obeys;
            if order != Order::Idle && ready.is_ok() {
                self.steering_until = now + TAIL;
            }
            let steering = match order {
                Order::Move { step, until } if now < until && ready.is_ok() => Steering::Step(step),
                _ if now < self.steering_until => Steering::Hover,
                _ => Steering::Idle,
            };
            if !steering.is_like(sent) || now >= next_repeat {
                self.drone.steer(now, steering);
                (sent, next_repeat) = (steering, now + REPEAT);
            }
            if order == Order::Land && ready.is_ok() {
                self.drone.land(now);
            }
            if order == Order::Land || ready.is_err() {
                order = Order::Idle;
            }
        }
    }
}

impl Drop for DroneLink {
    /// Runs after a stop, and after a panic on either thread.
    fn drop(&mut self) {
        if self.now() < self.steering_until {
            for _ in 0..FINAL_HOVERS {
                self.drone.steer(self.now(), Steering::Hover);
                std::thread::sleep(TICK);
            }
        }
    }
}
