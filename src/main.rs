//! The `gramline` command.

fn main() -> std::process::ExitCode {
    gramline::cli::main()
}
