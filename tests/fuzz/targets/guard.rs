//! Whatever a peer sends, in whatever pieces, the guard holds a bounded number of bytes.
//!
//! The first byte chooses the role, whether a handshake comes first, and the size of the pieces.
#![no_main]

use gramline::transport::MAX_MESSAGE_BYTES;
use gramline::transport::guard::{Guard, Output, Role, hello};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, bytes)) = data.split_first() else { return };
    let (ours, theirs) = if choice & 1 == 0 {
        (Role::Subscriber, Role::Publisher)
    } else {
        (Role::Publisher, Role::Subscriber)
    };
    let (mut guard, mut output) = (Guard::new(ours), Output::default());
    if choice & 2 == 0 {
        guard.feed(&hello(theirs), &mut output).unwrap();
    }
    for piece in bytes.chunks(1 + usize::from(choice >> 2).pow(2)) {
        if guard.feed(piece, &mut output).is_err() {
            break;
        }
        assert!(guard.held() <= 2 * MAX_MESSAGE_BYTES);
    }
});
