//! Tests of hankel.
