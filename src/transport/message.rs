//! What a subscriber receives, whatever the protocol.

use bytes::Bytes;

/// One message as it arrived.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// From 1 to 16 parts, of at most [`MAX_MESSAGE_BYTES`](super::MAX_MESSAGE_BYTES) in all.
    pub parts: Vec<Bytes>,
}
