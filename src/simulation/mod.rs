//! The simulated person. `lib.rs` publishes this as `signaller`, beside the model that is learned from it.

mod action;
mod arms;
mod chores;
mod everyday;
mod exercise;
mod falls;
mod faults;
mod hands;
mod legs;
mod movement;
mod person;
mod physique;
mod posture;
mod resting;
mod rng;
mod sensor;
mod signals;
mod stage;

pub use action::Action;
pub use everyday::everyday;
pub(crate) use everyday::everyday_script;
pub use movement::Repetitions;
pub use person::{Performance, Signaller, Span, demo};
pub(crate) use rng::Rng;
pub use signals::Signal;
pub use stage::Stage;
