//! Zhang et al.'s method: the geometry against dense formulas and pyRiemann, and the recogniser.

mod distances;
mod logarithms;
mod oracle;
mod recogniser;
mod windows;
