//! What all commands share: help, completions and exit codes.

use crate::support::{Run, gramline};

const COMMANDS: [&str; 12] = [
    "demo",
    "run",
    "teach",
    "train",
    "classify",
    "eval",
    "inspect",
    "record",
    "replay",
    "pilot",
    "import",
    "completions",
];

#[test]
fn every_command_has_help_with_an_example() {
    for name in COMMANDS {
        let help = gramline([name, "--help"]).succeeds().stdout;
        let (_, examples) = help.split_once("Example").unwrap_or_else(|| panic!("{name} has no example"));
        assert!(examples.contains(&format!("gramline {name}")), "{help}");
    }
}

#[test]
fn completions_name_every_command() {
    for shell in ["bash", "zsh", "fish"] {
        let script = gramline(["completions", shell]).succeeds().stdout;
        assert!(COMMANDS.iter().all(|name| script.contains(name)), "{shell}");
    }
}

#[test]
fn a_wrong_call_exits_2_and_a_failure_1() {
    gramline(["dance"]).fails(2, "dance");
    gramline(["train", "data", "-o", "model", "--method", "magic"]).fails(2, "jbld");
    gramline(["classify", "clip.csv", "--aspect", "0"]).fails(2, "aspect");
    let outcome = gramline(["inspect", "absent.model"]).fails(1, "absent.model");
    assert_eq!(outcome.stdout, "");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(gramline(["completions", "bash"]).stdout(writer).succeeds().stderr, "");
}
