//! Arguments, progress and exit codes.

/// Runs the command that the arguments name.
pub fn main() -> std::process::ExitCode {
    todo!()
}
