//! The `wavepick` program.

mod arguments;
mod commands;
mod conformance;
mod input;
mod lists;
mod output;
mod report;
mod target;
mod workloads;

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use arguments::{Arguments, Command};

fn main() -> ExitCode {
    // Without this, Mesa prints errors as it looks for a display, which nothing here needs.
    if cfg!(unix) && env::var_os("XDG_RUNTIME_DIR").is_none_or(|folder| folder.is_empty()) {
        // SAFETY: No other thread has started.
        unsafe { env::set_var("XDG_RUNTIME_DIR", "/nonexistent") };
    }
    let Arguments { command, target, json } = Arguments::parse();
    // A driver starts many threads, and glibc would set 64 MiB of `ulimit -v` aside for each.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if !matches!(command, Command::Check(_) | Command::Bench(_)) {
        // SAFETY: It only sets a limit of the allocator.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
    let mut out = output::Output::new(json);
    let done = match &command {
        Command::Devices => commands::devices::run(&target, &mut out),
        Command::Topk(arguments) => commands::top_k::run(arguments, &target, &mut out),
        Command::Argmax(arguments) => commands::top_k::run_argmax(arguments, &target, &mut out),
        Command::Sample(arguments) => commands::sample::run(arguments, &target, &mut out),
        Command::Score(arguments) => commands::score::run(arguments, &target, &mut out),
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
