//! The binary. [`doris_operator::cli`] has its command line.

fn main() -> std::process::ExitCode {
    doris_operator::cli::main()
}
