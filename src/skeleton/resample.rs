//! One person's poses at a steady rate.
