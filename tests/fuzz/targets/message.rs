//! Any bytes give an error, or a frame that survives being sent on and can be tracked.
//!
//! The first byte chooses the settings and the framing.
#![no_main]

use gramline::formats::{Decoder, Encoding, RawFormat, ReadOptions, decode_event, encode_frame, topic};
use gramline::skeleton::{Camera, performer};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, bytes)) = data.split_first() else { return };
    let (layout, raw) = match choice & 3 {
        0 => (None, None),
        1 => (Some("mediapipe-hand"), None),
        2 => (Some("coco-17"), Some(RawFormat::Xy)),
        _ => (Some("kinect-v1"), Some(RawFormat::Xyzc)),
    };
    let parts: Vec<_> = bytes.splitn(1 + usize::from(choice >> 2 & 3), |&byte| byte == b'|').collect();
    let _ = (topic(&parts), decode_event(bytes));

    let options = ReadOptions { layout: layout.map(Into::into), raw, ..ReadOptions::default() };
    let message = match Decoder::new(&options).unwrap().decode(&parts, 0.0) {
        Ok(Some(message)) => message,
        Ok(None) => return,
        Err(error) => return assert!(error.to_string().len() < 2000),
    };
    let frame = message.frame;
    let _ = performer([&frame], &frame.layout.rig(frame.dims), &Camera::default());
    for encoding in [Encoding::Json, Encoding::MessagePack] {
        let mut sent = Vec::new();
        encode_frame(&frame, message.stream.as_deref(), encoding, &mut sent);
        let again = Decoder::new(&ReadOptions::default()).unwrap().decode(&[sent], 0.0).unwrap().unwrap();
        assert_eq!((&again.stream, again.frame.t), (&message.stream, frame.t));
        assert_eq!((&again.frame.layout, &again.frame.people), (&frame.layout, &frame.people));
    }
});
