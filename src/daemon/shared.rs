//! What the daemon's threads share.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crossbeam_channel::Receiver;

use super::Limits;
use super::outlet::Outlet;
use super::status::Status;
use crate::recognizer::Pace;

/// What all the threads have in common.
pub(super) struct Shared {
    pub status: Arc<Status>,
    pub outlet: Outlet,
    pub usage: Usage,
    pub limits: Limits,
    /// For recordings.
    pub threads: usize,
    pub live_threads: usize,
    /// The work that a frame gets when there is time.
    pub pace: Pace,
    /// Whether recordings are played at their own pace, because the page has nothing else to show.
    pub paced: bool,
    /// Disconnects when the daemon halts.
    pub halt: Receiver<()>,
    pub halted: AtomicBool,
}

impl Shared {
    pub(super) fn is_halted(&self) -> bool {
        self.halted.load(Relaxed)
    }
}

/// What all recogniser threads follow together, to be held against the limits.
#[derive(Default)]
pub(super) struct Usage {
    pub streams: AtomicUsize,
    pub people: AtomicUsize,
}
