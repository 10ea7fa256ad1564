//! Turns live skeleton streams into gesture labels.

pub mod cli;
pub mod daemon;
pub mod formats;
pub mod geometry;
pub mod pilot;
pub mod recognizer;
pub mod signaller;
pub mod skeleton;
pub mod training;
pub mod transport;
