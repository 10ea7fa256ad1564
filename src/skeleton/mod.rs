//! From a publisher's frames to each person's poses. It knows nothing of recognition.

mod anatomy;
mod aspect;
mod camera;
mod clock;
mod frame;
mod layout;
mod mapping;
mod orientation;
mod performer;
mod point;
mod pose;
mod resample;
mod scene;
mod tracker;

#[doc(hidden)]
pub use anatomy::{bones, is_face_detail, is_trunk, mirror_name, mirror_partners, parents};
pub use camera::Camera;
pub(crate) use clock::SLOWEST_PERIOD;
pub use clock::{TimeError, TimeUnit};
pub use frame::{Body, Frame, Joint, PersonId};
pub use layout::{Axes, Layout, LayoutError, LayoutSpec, Layouts, MAX_JOINTS};
#[doc(hidden)]
pub use mapping::Mapping;
pub use mapping::MappingError;
pub use orientation::Tilt;
pub(crate) use orientation::stands_straight;
pub use performer::{Cue, People, PerformerError, Person, performer};
pub use point::{Dims, Point};
pub(crate) use pose::radius;
pub use pose::{Clip, Motion, Pose, Rig};
#[doc(hidden)]
pub use resample::{Resampler, Tick};
pub(crate) use scene::Scene;
pub use scene::{Conditions, SceneError};
pub use tracker::MAX_PEOPLE;
