//! A simulated person who gives UAV signals, idles, walks and fidgets.

mod builtin;

pub use builtin::*;
