//! Messages, recordings, data sets and model files. It knows nothing of sockets.
//!
//! A [`Decoder`] turns a publisher's messages into frames, and a [`Recording`] does the same for a
//! file. A [`Dataset`] says what is performed in which recordings. Everything is checked here, once:
//! a frame that leaves this module has finite coordinates, and one entry for each joint of its layout.
//!
//! ```
//! use gramline::formats::{Decoder, ReadOptions};
//!
//! let mut decoder = Decoder::new(&ReadOptions::default())?;
//! let message = decoder.decode(&[r#"cam0 {"11": [0.6, 0.4, -0.2, 0.99]}"#], 12.5)?.unwrap();
//! assert_eq!(message.stream.as_deref(), Some("cam0"));
//! assert_eq!(message.frame.layout.name(), "mediapipe-pose");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cells;
mod csv_reader;
mod dataset;
mod dataset_open;
mod destination;
mod error;
mod event;
mod file_kinds;
mod import;
mod joints;
mod label_folders;
mod labels;
mod lines;
mod message;
mod model_file;
mod model_format_1;
mod names;
mod options;
mod range;
mod recording;
mod reporter;
mod splits;
mod times;
mod write;

pub use dataset::{BACKGROUND, Dataset, NewRow, Row, Source};
pub use destination::FileKind;
pub use error::{ReadError, WriteError};
pub use event::{
    Heartbeat, Notice, PersonStatus, Stamp, StreamStatus, Suspicion, decode_event, encode_event,
};
pub use labels::append_rows;
pub use message::{DecodeError, Decoder, Encoding, Message, encode_frame};
pub use model_file::{ModelError, ModelFault, load_model, model_from_bytes, model_to_bytes, save_model};
pub use names::{folded, normalised};
pub use options::{OptionsError, RawFormat, ReadOptions, Spelling};
pub use recording::{ArrayReader, Recording, RecordingWriter, read_frames, write_table};
pub use splits::read_splits;
// Only the program needs these.
pub(crate) use {
    dataset::labels_in,
    event::LabelledScores,
    file_kinds::is_recording,
    import::{Import, Published},
    label_folders::recordings_in,
    range::within,
    write::{folder, lock_folder, write_new},
};
#[doc(hidden)]
pub use {
    event::{HEARTBEAT_TOPIC, encode_heartbeat, encode_suspicion, event_topic, suspicion_topic},
    labels::edit::{EditError, RowEdit, RowValues, edit_rows},
    message::topic,
    model_file::MODEL_VERSION,
    reporter::Reporter,
    write::write_atomically,
};

/// The sizes past which input is refused.
pub mod limits {
    /// Bytes in one message, or in one line of a file.
    pub const MESSAGE_BYTES: usize = 1 << 20;
    /// People in one frame.
    pub const PEOPLE: usize = crate::skeleton::MAX_PEOPLE;
    /// Joints of one person.
    pub const JOINTS: usize = crate::skeleton::MAX_JOINTS;
    /// Bytes in the name of a stream, person, layout or joint.
    pub const NAME_BYTES: usize = 256;
    /// Levels of nesting in MessagePack. JSON that is not read is skipped without recursion.
    pub const NESTING: usize = 32;
    /// The size of a coordinate, in any unit. A joint beyond it counts as missing.
    pub const COORDINATE: f32 = 1e9;
}
