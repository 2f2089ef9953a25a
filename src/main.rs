use clap::Parser;
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    flowright::cli::Cli::parse().run().unwrap_or_else(|error| {
        anstream::eprintln!("flowright: {error:#}");
        ExitCode::from(2)
    })
}
