//! From a publisher's frames to each person's poses. It knows nothing of recognition.

mod frame;
mod layout;
mod pose;
mod scene;

pub use frame::{Body, Dims, Frame, Joint, PersonId, Point};
pub use layout::{Axes, Layout, Layouts};
pub use pose::{Clip, Motion, Pose, Rig};
pub use scene::Camera;
