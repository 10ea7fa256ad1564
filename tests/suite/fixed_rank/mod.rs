//! Fixed-rank shapes and trajectories, against their literal formulas and against tslearn.

mod alignment;
mod metric;
mod oracle;
mod recognition;
mod spline;
