//! The sockets and their guard, and the commands that only move frames.

mod endpoints;
mod guard;
mod recordings;
mod sockets;

/// One ZMTP frame. Flags: 1 more parts, 4 a command.
fn frame(flags: u8, body: &[u8]) -> Vec<u8> {
    match u8::try_from(body.len()) {
        Ok(length) => [&[flags, length], body].concat(),
        Err(_) => [&long_header(flags, body.len() as u64), body].concat(),
    }
}

fn long_header(flags: u8, length: u64) -> Vec<u8> {
    [&[flags | 2][..], &length.to_be_bytes()].concat()
}
