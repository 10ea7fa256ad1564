use gramline::transport::{Endpoint, Subscriber};

use crate::support::{Run, gramline};

#[test]
fn endpoints_print_as_they_were_written() {
    let ipc = cfg!(unix).then_some("@ipc:///tmp/a b");
    for text in
        ["tcp://127.0.0.1:5555", "@tcp://*:1", "tcp://[::1]:80", "tcp://cam-1.lab:9"].into_iter().chain(ipc)
    {
        let endpoint: Endpoint = text.parse().unwrap();
        assert_eq!(endpoint.to_string(), text);
        assert_eq!(endpoint.binds(), text.starts_with('@'));
        assert!(Endpoint::is_endpoint(text));
    }
}

#[test]
fn a_bad_endpoint_names_its_fault() {
    let long = format!("ipc:///{}", "a".repeat(200));
    for (text, words) in [
        ("127.0.0.1:5555", "tcp://HOST:PORT"),
        ("udp://127.0.0.1:5555", "tcp://HOST:PORT"),
        ("tcp://127.0.0.1", "no port"),
        ("tcp://127.0.0.1:70000", "65535"),
        ("tcp://:5555", "host"),
        ("ipc://", "no path"),
        (&long, "103 bytes"),
    ] {
        let error = text.parse::<Endpoint>().unwrap_err().to_string();
        assert!(error.contains(words), "{text}: {error}");
    }
}

#[test]
#[cfg(windows)]
fn ipc_is_refused_with_what_to_use_instead() {
    assert!("ipc://poses".parse::<Endpoint>().unwrap_err().to_string().contains("on Windows, use tcp://"));
}

#[test]
fn file_names_are_not_endpoints() {
    for text in
        ["-", "walk.csv", "@home.jsonl", "./tcp://x", "C:/poses.jsonl", "./12:30", "walk 12:30.csv", "001"]
    {
        assert!(!Endpoint::is_endpoint(text), "{text}");
    }
}

#[test]
fn an_address_without_its_scheme_is_not_taken_for_a_file() {
    let folder = tempfile::tempdir().unwrap();
    for sink in ["127.0.0.1:0", "localhost:0", "tcp:/127.0.0.1:0"] {
        let mut run = gramline(["run", "--input", "-", "--output", sink]);
        run.current_dir(&folder).fails(2, "tcp://HOST:PORT");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn only_loopback_and_ipc_are_local() {
    let local = |text: &str| text.parse::<Endpoint>().unwrap().is_local();
    assert!(local("tcp://127.0.0.1:1") && local("tcp://localhost:1") && local("tcp://[::1]:1"));
    #[cfg(unix)]
    assert!(local("ipc://poses"));
    assert!(!local("tcp://*:1") && !local("tcp://0.0.0.0:1") && !local("tcp://camera:1"));
}

#[test]
fn connecting_to_a_wildcard_is_refused_with_advice() {
    let error = Subscriber::open(&"tcp://127.0.0.1:0".parse().unwrap(), &[]).unwrap_err();
    assert!(error.to_string().contains("put @ in front"), "{error}");
}

#[test]
fn other_protocols_are_endpoints_that_never_show_a_password() {
    for text in ["@ws://127.0.0.1:0", "ws://[::1]:80", "osc://stage.lan:9000", "mqtt://broker:1883"] {
        assert_eq!(text.parse::<Endpoint>().unwrap().to_string(), text);
    }
    let endpoint: Endpoint = "mqtt://ana:s3:c/r@et@broker:1883".parse().unwrap();
    assert_eq!(endpoint.to_string(), "mqtt://broker:1883");
    assert!(!format!("{endpoint:?}").contains("s3"));
}

#[test]
fn a_faulty_call_names_its_cause_and_not_the_password() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cut.toml"), "[[output]]\nsink = 'mqtt://ana:s3cret@127.0.0.1:1")
        .unwrap();
    for (flags, words) in [
        ("--output mqtt://ana:s3cret@127.0.0.1", "no port"),
        ("--output mqtt:/ana:s3cret@127.0.0.1:1", "mqtt://"),
        ("--output mqtts://ana:s3cret@127.0.0.1:1", "TLS"),
        ("--output mqtt://ana:s3cret@127.0.0.1:1 --output mqtt://ana:s3cret@127.0.0.1:1", "twice"),
        ("--input mqtt://ana:s3cret@127.0.0.1:1 --output -", "only send"),
        ("--input ws://127.0.0.1:1 --output -", "@ws://"),
        ("--output osc://*:9000", "cannot listen"),
        ("--output - --allow-origin example.org", "no origin"),
        ("--config cut.toml", "line 2"),
    ] {
        let outcome =
            gramline(["run", "--input", "-"]).args(flags.split(' ')).current_dir(&folder).fails(2, words);
        assert!(!outcome.stderr.contains("s3cret"), "{}", outcome.stderr);
    }
}
