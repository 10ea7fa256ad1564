//! Dense linear algebra on nalgebra matrices, computed by faer.
