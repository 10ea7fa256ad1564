//! Fits the classifiers of clips.

mod bones;
mod distances;
pub(super) mod hankel;
pub(super) mod kernel;
mod shapes;
mod svm;
pub(super) mod trajectory;
