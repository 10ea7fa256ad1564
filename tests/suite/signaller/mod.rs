//! Tests of signaller.
