//! The `scree` command.

fn main() -> std::process::ExitCode {
    scree::cli::main(std::env::args_os()).into()
}
