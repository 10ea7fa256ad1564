//! `gramline demo`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Run, gramline};

#[test]
fn the_demo_shows_each_label_beside_the_signal_being_performed() {
    let outcome = gramline(["demo", "--seconds", "14", "--speed", "5"]).succeeds();
    assert!(outcome.stderr.contains("the live page is at http://127.0.0.1:"), "{}", outcome.stderr);
    let rows: Vec<Vec<_>> =
        outcome.stdout.lines().skip(1).map(|line| line.split_whitespace().collect()).collect();
    let mut recognised: Vec<_> = rows.iter().map(|row| row[2]).filter(|&label| label != "-").collect();
    recognised.dedup();
    assert_eq!(recognised, ["hover", "move_to_left"], "{}", outcome.stdout);
    assert!(rows.iter().any(|row| row[1] == row[2] && row[1] != "-"), "{}", outcome.stdout);
    assert_eq!(rows.last().unwrap()[2], "-");
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn the_demo_stops_cleanly_on_a_signal() {
    let mut demo = gramline(["demo"]).stdout(Stdio::piped()).stderr(Stdio::null()).start();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains("performed"));
    assert!(demo.terminate().success());
}
