use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use gramline::transport::guard::{Role, hello};
use gramline::transport::{Endpoint, Error, MAX_MESSAGE_BYTES, Publisher, Subscriber};

use super::{frame, long_header};

/// Far longer than anything takes, even on a busy machine.
const LONG: Duration = Duration::from_secs(60);
const MOMENT: Duration = Duration::from_millis(5);

fn any_port() -> Endpoint {
    "tcp://127.0.0.1:0".parse().unwrap()
}

fn ipc(path: &std::path::Path) -> Endpoint {
    format!("ipc://{}", path.display()).parse().unwrap()
}

/// Keeps the subscriber working until something holds. No message may come meanwhile.
fn work_until(subscriber: &mut Subscriber, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert_eq!(subscriber.recv(MOMENT), None);
        assert!(start.elapsed() < LONG, "it never came about");
    }
}

fn assert_connected(publisher: &Publisher, subscriber: &mut Subscriber) {
    work_until(subscriber, || publisher.wait_until_ready(Duration::ZERO));
    publisher.send("topic", "payload").unwrap();
    assert_eq!(subscriber.recv(LONG).unwrap().parts, ["topic", "payload"]);
}

/// A bare TCP connection to one of our sockets that has said hello in this role.
fn raw_peer(endpoint: &Endpoint, role: Role) -> TcpStream {
    let mut peer = TcpStream::connect(&endpoint.unbound().to_string()["tcp://".len()..]).unwrap();
    peer.write_all(&hello(role)).unwrap();
    peer
}

/// A listener that stands in for a publisher, and a subscriber to it.
fn raw_publisher() -> (TcpListener, Subscriber) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let endpoint = format!("tcp://{}", listener.local_addr().unwrap()).parse().unwrap();
    (listener, Subscriber::open(&endpoint, &[]).unwrap())
}

fn accept(listener: &TcpListener, subscriber: &mut Subscriber) -> TcpStream {
    let mut peer = None;
    work_until(subscriber, || {
        peer = listener.accept().ok();
        peer.is_some()
    });
    let (mut peer, _) = peer.unwrap();
    peer.set_nonblocking(false).unwrap();
    peer.write_all(&hello(Role::Publisher)).unwrap();
    peer
}

#[test]
fn only_subscribed_topics_arrive_and_an_empty_topic_sends_one_part() {
    let publisher = Publisher::bind(&any_port()).unwrap();
    let mut subscriber = Subscriber::open(publisher.endpoint(), &["top", "{"]).unwrap();
    assert_connected(&publisher, &mut subscriber);
    publisher.send("other", "1").unwrap();
    publisher.send("", "{}").unwrap();
    assert_eq!(subscriber.recv(LONG).unwrap().parts, ["{}"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs Unix sockets")]
fn a_subscriber_may_start_first_and_outlives_its_publishers() {
    let folder = tempfile::tempdir().unwrap();
    let endpoint = ipc(&folder.path().join("poses"));
    let mut subscriber = Subscriber::open(&endpoint, &[]).unwrap();
    for _ in 0..3 {
        assert_eq!(subscriber.recv(MOMENT), None);
        let publisher = Publisher::bind(&endpoint).unwrap();
        assert_connected(&publisher, &mut subscriber);
        publisher.close(Duration::ZERO);
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0, "the socket file is removed");
}

#[test]
fn a_listening_subscriber_hears_several_publishers() {
    let mut subscriber = Subscriber::open(&any_port().bound(), &[]).unwrap();
    let publishers = [(); 3].map(|()| Publisher::connect(subscriber.endpoint()).unwrap());
    for publisher in &publishers {
        assert_connected(publisher, &mut subscriber);
    }
    assert_eq!(subscriber.stats().peers(), 3);
    drop(subscriber);
}

#[test]
fn a_patient_sender_loses_nothing_to_a_slow_reader_and_closing_flushes() {
    let publisher = Publisher::bind(&any_port()).unwrap();
    let mut subscriber = Subscriber::open(publisher.endpoint(), &[]).unwrap();
    let size = |n: usize| if n % 500 == 499 { MAX_MESSAGE_BYTES - 8 } else { 4000 };
    let sender = thread::spawn(move || {
        for n in 0..6000 {
            assert!(publisher.wait_until_ready(LONG));
            publisher.send(n.to_string(), vec![n as u8; size(n)]).unwrap();
        }
        publisher.close(LONG)
    });
    for n in 0..6000 {
        let parts = subscriber.recv(LONG).unwrap().parts;
        assert!(parts[0] == n.to_string() && parts[1] == vec![n as u8; size(n)], "message {n}");
        if n == 10 {
            thread::sleep(Duration::from_millis(700));
        }
    }
    work_until(&mut subscriber, || sender.is_finished());
    assert!(sender.join().unwrap());
}

#[test]
fn a_burst_just_before_closing_is_delivered() {
    let publisher = Publisher::bind(&any_port()).unwrap();
    let mut subscriber = Subscriber::open(publisher.endpoint(), &[]).unwrap();
    assert_connected(&publisher, &mut subscriber);
    (0..5000).for_each(|n| publisher.send("", n.to_string()).unwrap());
    let closer = thread::spawn(move || publisher.close(LONG));
    (0..5000).for_each(|n| assert_eq!(subscriber.recv(LONG).unwrap().parts, [n.to_string()]));
    work_until(&mut subscriber, || closer.is_finished());
}

#[test]
fn a_stalled_subscriber_is_hung_up_on_and_the_other_misses_nothing() {
    let publisher = Publisher::bind(&any_port()).unwrap();
    let mut subscriber = Subscriber::open(publisher.endpoint(), &[]).unwrap();
    assert_connected(&publisher, &mut subscriber);
    let mut stalled = raw_peer(publisher.endpoint(), Role::Subscriber);
    stalled.write_all(&frame(0, b"\x01")).unwrap();
    let stats = publisher.stats();
    for n in 0.. {
        publisher.send(n.to_string(), vec![0; 100_000]).unwrap();
        assert_eq!(subscriber.recv(LONG).unwrap().parts[0], n.to_string());
        assert!(n < 2000, "200 MB are queued for a subscriber that reads nothing");
        if stats.faults() > 0 {
            break;
        }
    }
    assert!(stats.last_fault().unwrap().contains("keep up"));
    assert_connected(&publisher, &mut subscriber);
    drop(subscriber);
}

#[test]
fn a_half_open_connection_is_replaced() {
    let (listener, mut subscriber) = raw_publisher();
    let mut dead = accept(&listener, &mut subscriber);
    dead.write_all(&frame(0, b"before")).unwrap();
    assert_eq!(subscriber.recv(LONG).unwrap().parts, ["before"]);
    let mut fresh = accept(&listener, &mut subscriber);
    fresh.write_all(&frame(0, b"after")).unwrap();
    assert_eq!(subscriber.recv(LONG).unwrap().parts, ["after"]);
    let stats = subscriber.stats();
    work_until(&mut subscriber, || stats.peers() == 1);
}

#[test]
fn a_quiet_publisher_without_heartbeats_is_heard_once_on_whichever_line() {
    let (listener, mut subscriber) = raw_publisher();
    let mut lines = [(); 2].map(|()| accept(&listener, &mut subscriber));
    let stats = subscriber.stats();
    work_until(&mut subscriber, || stats.peers() == 2);
    for line in &mut lines {
        line.write_all(&[frame(0, b"1"), frame(0, b"2")].concat()).unwrap();
    }
    assert_eq!(subscriber.recv(LONG).unwrap().parts, ["1"]);
    assert_eq!(subscriber.recv(LONG).unwrap().parts, ["2"]);
    assert_eq!(subscriber.recv(Duration::from_millis(100)), None);
}

#[test]
fn messages_before_a_fault_are_delivered_and_the_next_connection_works() {
    let (listener, mut subscriber) = raw_publisher();
    let mut peer = accept(&listener, &mut subscriber);
    let stats = subscriber.stats();
    work_until(&mut subscriber, || stats.peers() == 1);
    peer.write_all(&[frame(0, b"good"), long_header(0, 1 << 50)].concat()).unwrap();
    assert_eq!(subscriber.recv(LONG).unwrap().parts, ["good"]);
    let mut peer = accept(&listener, &mut subscriber);
    peer.write_all(&frame(0, b"again")).unwrap();
    assert_eq!(subscriber.recv(LONG).unwrap().parts, ["again"]);
    assert_eq!(stats.faults(), 1);
}

#[test]
fn connections_are_bounded_and_their_places_come_free() {
    let publisher = Publisher::bind(&any_port()).unwrap();
    let crowd: Vec<_> = (0..64).map(|_| raw_peer(publisher.endpoint(), Role::Subscriber)).collect();
    let mut answer = Vec::new();
    let _ = raw_peer(publisher.endpoint(), Role::Subscriber).read_to_end(&mut answer);
    assert!(answer.is_empty(), "the 65th is turned away");
    drop(crowd);
    assert_connected(&publisher, &mut Subscriber::open(publisher.endpoint(), &[]).unwrap());
}

#[test]
#[cfg(unix)]
fn an_abandoned_ipc_file_is_replaced_but_not_a_live_one_or_another_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("events");
    drop(std::os::unix::net::UnixListener::bind(&path).unwrap());
    // A child that another test is starting may hold the listener for an instant.
    let publisher = crate::support::eventually("the path is free", || Publisher::bind(&ipc(&path)).ok());
    assert!(Publisher::bind(&ipc(&path)).unwrap_err().to_string().contains("in use"));
    assert_connected(&publisher, &mut Subscriber::open(&ipc(&path), &[]).unwrap());

    let notes = folder.path().join("notes");
    std::fs::write(&notes, "keep").unwrap();
    assert!(Publisher::bind(&ipc(&notes)).unwrap_err().to_string().contains("not a socket"));
    assert_eq!(std::fs::read_to_string(notes).unwrap(), "keep");
}

#[test]
fn an_oversized_message_is_not_sent() {
    let publisher = Publisher::bind(&any_port()).unwrap();
    assert!(matches!(publisher.send("t", vec![0; MAX_MESSAGE_BYTES]), Err(Error::TooLarge(_))));
}

#[test]
fn a_peer_that_breaks_off_the_handshake_is_named() {
    let mut subscriber = Subscriber::open(&any_port().bound(), &[]).unwrap();
    let (stats, address) = (subscriber.stats(), subscriber.endpoint().unbound().to_string());
    // JeroMQ 0.3.6 sends its signature, and closes on reading our greeting.
    let mut peer = TcpStream::connect(&address["tcp://".len()..]).unwrap();
    peer.write_all(&hello(Role::Publisher)[..10]).unwrap();
    peer.shutdown(std::net::Shutdown::Write).unwrap();
    work_until(&mut subscriber, || stats.faults() == 1);
    assert!(stats.last_fault().unwrap().contains("JeroMQ"));
}
