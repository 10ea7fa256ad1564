//! The flags that say how a camera is set up.

use crate::skeleton::Camera;

#[derive(clap::Args)]
#[command(next_help_heading = "Camera")]
pub(super) struct CameraFlags {
    /// The picture is a mirror image
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    mirror: Option<bool>,
    /// The clockwise turn that brings the picture upright
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    rotate: Option<f32>,
    /// The picture's width over its height, for coordinates that run from 0 to 1
    #[arg(long, value_name = "RATIO")]
    aspect: Option<f32>,
    /// The confidence below which a joint is missing [default: the layout's own]
    #[arg(long, value_name = "0..1")]
    min_confidence: Option<f32>,
}

impl CameraFlags {
    /// The configured camera, overridden by the flags that were given.
    pub(super) fn over(&self, mut camera: Camera) -> anyhow::Result<Camera> {
        camera.mirror = self.mirror.unwrap_or(camera.mirror);
        camera.rotate = self.rotate.unwrap_or(camera.rotate);
        camera.aspect = self.aspect.or(camera.aspect);
        camera.min_confidence = self.min_confidence.or(camera.min_confidence);
        camera.check().map_err(super::usage)?;
        Ok(camera)
    }
}
