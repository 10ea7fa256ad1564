//! Tests of fixed_rank.
