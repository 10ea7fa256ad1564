//! The seam between a recording and its form.

use crate::formats::Message;
use crate::formats::error::Fault;

/// One form of recording.
pub(super) trait Reader: Send {
    /// The next frame. If it is not `timed`, its `t` is its frame number.
    fn next(&mut self) -> Result<Option<Message>, Fault>;

    /// The line of the last frame, if that helps to find it.
    fn line(&self) -> Option<u64> {
        None
    }

    /// Whether it is a table, whose times may be rounded or be frame numbers.
    fn is_table(&self) -> bool {
        false
    }

    /// Whether nothing but the bodies says which way is up.
    fn lacks_axes(&self) -> bool {
        false
    }
}
