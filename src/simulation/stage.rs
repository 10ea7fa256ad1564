//! The camera, and how much the people before it vary.

use std::sync::Arc;

use crate::skeleton::{Dims, Layout};

/// How the signaller is filmed.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The joints reported. Any that the signaller's body does not have are always missing.
    pub layout: Arc<Layout>,
    /// Pixels, or positions in space.
    pub dims: Dims,
    /// Frames a second.
    pub rate: f64,
    /// From 0, for the one typical body, view and style, to 1, for their whole range.
    pub variety: f32,
    /// Scales jitter, lost joints and misplaced limbs: 0 for none, 1 for the range of good sensors, 1.5 for poor ones.
    pub noise: f32,
    /// Degrees by which the camera looks down more than usual: about 30 from the corner of a ceiling.
    pub elevation: f32,
    /// Metres by which the camera slowly strays each way, as a drone's does.
    pub drift: f32,
}

impl Default for Stage {
    /// COCO-18 in 2D at 30 Hz, with full variety and noise.
    fn default() -> Self {
        let layout = Layout::named("coco-18").expect("it is built in");
        Self { layout, dims: Dims::Two, rate: 30.0, variety: 1.0, noise: 1.0, elevation: 0.0, drift: 0.0 }
    }
}
