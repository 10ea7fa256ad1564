//! The `gramline` command.

#[cfg(panic = "abort")]
compile_error!("gramline must unwind: after a panic it still ends its labels and tells the drone to hover");

fn main() -> std::process::ExitCode {
    gramline::cli::main(std::env::args_os()).into()
}
