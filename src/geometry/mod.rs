//! The mathematics: positive definite matrices and fixed-rank shapes. It knows nothing of skeletons.

#[doc(hidden)]
pub mod dense;
pub mod fixed_rank;
mod lanes;
pub(crate) mod matvec;
pub(crate) mod period;
pub(crate) mod ring;
pub mod spd;
