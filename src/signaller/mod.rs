//! A simulated person who gives UAV signals, idles, walks and fidgets, and the model learned from them.
//!
//! An [`Action`] plans a movement through postures; a body of random build turns each posture into
//! joints; a simulated sensor reports those in any layout.

mod action;
mod arms;
mod builtin;
mod dice;
mod legs;
mod person;
mod physique;
mod posture;
mod sensor;
mod signals;

pub use action::Action;
pub use builtin::{builtin_corpus, builtin_model};
pub use person::{Performance, Signaller, Span, Stage, demo};
pub use signals::Signal;
