//! Shapes as points of the fixed-rank PSD manifold, and trajectories of them (Szczapa et al. 2019).
//!
//! A frame is a slice of numbers, and a [`Trajectory`] a run of frames. A [`Metric`] says what the
//! numbers mean and how far apart two frames are. An [`Alignment`] adds those distances up along
//! the ways of pairing two trajectories' frames. Any metric goes with any alignment.
//!
//! [`Templates`] compares one query with many trajectories, one in each vector lane. A [`Matcher`]
//! does the same for a stream, a frame at a time.
//!
//! ```
//! use gramline::geometry::fixed_rank::{Alignment, Matcher, Metric, Templates, Trajectory};
//!
//! let rise = Trajectory::from_frames(1, [[1.0], [2.0], [3.0]]);
//! let templates = Templates::new(Metric::Euclidean, &[&rise]);
//! let mut matcher = Matcher::new(&templates, Alignment::Dtw);
//! for value in [9.0, 1.0, 2.0, 2.0, 3.0] {
//!     matcher.push(&templates, &[value]);
//! }
//! let found = matcher.latest(&templates, 0);
//! assert_eq!((found.cost, found.frames), (0.0, 4.0));
//! ```

mod cost;
mod matcher;
mod mean;
mod metric;
mod recurrence;
mod spline;
mod templates;
mod trajectory;

pub use matcher::{Match, Matcher};
pub use mean::mean;
pub use metric::Metric;
pub use recurrence::Alignment;
pub use spline::{Smoother, Spline};
pub use templates::{Templates, pairwise};
pub use trajectory::Trajectory;
