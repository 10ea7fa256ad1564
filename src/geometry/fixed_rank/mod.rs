//! Shapes as points of the fixed-rank PSD manifold, and trajectories of them.
