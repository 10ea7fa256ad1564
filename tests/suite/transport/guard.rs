use gramline::transport::MAX_MESSAGE_BYTES;
use gramline::transport::guard::{Fault, Guard, MAX_SUBSCRIPTIONS, Output, Role, hello};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{frame, long_header};

/// Feeds a new guard, `step` bytes at a time.
fn feed(role: Role, bytes: &[u8], step: usize) -> (Output, Result<(), Fault>) {
    let (mut guard, mut out) = (Guard::new(role), Output::default());
    let verdict = bytes.chunks(step).try_for_each(|chunk| {
        guard.feed(chunk, &mut out)?;
        assert!(guard.held() < MAX_MESSAGE_BYTES + 10_000);
        Ok(())
    });
    (out, verdict)
}

fn after_handshake(role: Role, frames: &[Vec<u8>]) -> (Output, Result<(), Fault>) {
    feed(role, &[hello(role.other()), frames.concat()].concat(), 4096)
}

#[test]
fn a_heartbeat_between_the_parts_of_a_message_is_answered_and_removed() {
    let (topic, payload) = (frame(1, b"cam0"), frame(0, &[7; 300]));
    let (out, verdict) =
        after_handshake(Role::Subscriber, &[topic.clone(), frame(4, b"\x04PING\0\x05echo"), payload.clone()]);
    assert_eq!(verdict, Ok(()));
    assert_eq!(out.inward, [topic, payload].concat());
    assert_eq!(out.outward, frame(4, b"\x04PONGecho"));
}

#[test]
fn an_oversized_message_is_skipped_and_its_neighbours_pass() {
    let half = vec![0; MAX_MESSAGE_BYTES / 2];
    let largest = [frame(1, &half), frame(0, &half)].concat();
    let one_byte_more = [frame(1, b"x"), largest.clone()].concat();
    let many_parts = [frame(1, b"").repeat(1000), frame(0, b"")].concat();
    let (out, verdict) =
        after_handshake(Role::Subscriber, &[one_byte_more, largest.clone(), many_parts, frame(0, b"next")]);
    assert_eq!((verdict, out.messages, out.oversized), (Ok(()), 2, 2));
    assert!(out.inward == [largest, frame(0, b"next")].concat());
}

#[test]
fn absurd_lengths_and_flags_are_faults_in_either_role() {
    for role in [Role::Subscriber, Role::Publisher] {
        assert_eq!(after_handshake(role, &[long_header(0, 1 << 50)]).1, Err(Fault::HugeFrame(1 << 50)));
        assert_eq!(after_handshake(role, &[long_header(4, 1 << 20)]).1, Err(Fault::HugeFrame(1 << 20)));
        for bad in [frame(0x80, b""), frame(5, b"\x04PING\0\0"), frame(4, b""), frame(4, b"\x09PING")] {
            assert!(matches!(after_handshake(role, &[bad]).1, Err(Fault::Malformed(_))));
        }
    }
}

#[test]
fn a_wrong_peer_is_named() {
    let fault = |bytes: &[u8]| feed(Role::Subscriber, bytes, 1).1.unwrap_err().to_string();
    let good = hello(Role::Publisher);
    assert!(fault(b"GET / HTTP/1.1").contains("does not speak ZeroMQ"));
    assert!(fault(&[&good[..10], &[1]].concat()).contains("ZeroMQ 3"));
    assert!(fault(&[&good[..12], b"CURVE", &good[17..]].concat()).contains("CURVE"));
    assert!(fault(&hello(Role::Subscriber)).contains("\"SUB\" socket, and a PUB is needed"));
    assert!(fault(&[&good[..64], &frame(0, b"early")].concat()).contains("handshake"));
    assert!(fault(&[&good[..64], &frame(4, b"\x05ERROR\x02no")].concat()).contains("refused us: \"no\""));
}

#[test]
fn both_forms_of_subscription_reach_the_socket_once() {
    let frames = [
        frame(0, b"\x01a"),
        frame(4, b"\x09SUBSCRIBEa"),
        frame(4, b"\x09SUBSCRIBEb"),
        frame(0, b"\x00never asked for"),
        frame(0, b"chatter"),
        frame(4, b"\x06CANCELa"),
    ];
    let (out, verdict) = after_handshake(Role::Publisher, &frames);
    assert_eq!(verdict, Ok(()));
    assert_eq!(out.inward, [frame(0, b"\x01a"), frame(0, b"\x01b"), frame(0, b"\x00a")].concat());
}

#[test]
fn subscriptions_are_bounded() {
    let topics: Vec<_> = (0..=MAX_SUBSCRIPTIONS).map(|n| frame(0, format!("\x01{n}").as_bytes())).collect();
    assert_eq!(after_handshake(Role::Publisher, &topics[1..]).1, Ok(()));
    assert_eq!(after_handshake(Role::Publisher, &topics).1, Err(Fault::Subscriptions));
    assert_eq!(after_handshake(Role::Publisher, &[frame(0, &[1; 600])]).1, Err(Fault::Subscriptions));
}

proptest! {
    #![proptest_config(crate::support::seeded(128))]

    #[test]
    fn messages_pass_unchanged_however_they_are_cut(
        messages in vec(vec(0..600usize, 1..4), 0..8), step in 1..700usize,
    ) {
        let part = |(i, &size): (usize, &usize), count| frame(u8::from(i + 1 < count), &vec![size as u8; size]);
        let wire: Vec<u8> =
            messages.iter().flat_map(|sizes| sizes.iter().enumerate().flat_map(|p| part(p, sizes.len()))).collect();
        let (out, verdict) = feed(Role::Subscriber, &[hello(Role::Publisher), wire.clone()].concat(), step);
        prop_assert_eq!((verdict, out.messages), (Ok(()), messages.len() as u64));
        prop_assert_eq!(out.inward, wire);
    }

    #[test]
    fn the_verdict_on_noise_does_not_depend_on_the_cuts(
        noise in vec(prop_oneof![9 => 0..3u8, 1 => any::<u8>()], 0..200), step in 1..40usize, publishes: bool,
    ) {
        let role = if publishes { Role::Publisher } else { Role::Subscriber };
        let bytes = [hello(role.other()), noise].concat();
        prop_assert_eq!(feed(role, &bytes, step), feed(role, &bytes, bytes.len()));
    }
}
