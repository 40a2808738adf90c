//! The `wavepick` program.

mod arguments;
mod commands;
mod input;
mod output;
mod target;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use arguments::{Arguments, Command};

fn main() -> ExitCode {
    let Arguments { command, target, json } = Arguments::parse();
    let mut out = output::Output::new(json);
    let done = match &command {
        Command::Devices => commands::devices::run(&target, &mut out),
        Command::Topk(arguments) => commands::top_k::run(arguments, &target, &mut out),
        Command::Argmax(arguments) => commands::top_k::run_argmax(arguments, &target, &mut out),
        Command::Sample(arguments) => commands::sample::run(arguments, &target, &mut out),
        Command::Check(arguments) => commands::check::run(arguments, &target, &mut out),
        Command::Bench(arguments) => commands::bench::run(arguments, &target, &mut out),
    };
    let flushed = out.flush();
    match done.and(flushed) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as `head` does.
        Err(error) if error.downcast_ref().is_some_and(is_broken_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
