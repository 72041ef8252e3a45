//! The `webtiller` command, as a program that stands alone.

fn main() -> std::process::ExitCode {
    webtiller_cli::main().into()
}
