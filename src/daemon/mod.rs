//! The pipeline of threads, its configuration, and the live page.
