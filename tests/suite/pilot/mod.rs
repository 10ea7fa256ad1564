//! Tests of pilot.
