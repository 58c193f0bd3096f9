//! A simulator and capacity planner for rate-limited APIs.

mod commands;
mod console;
mod disk;
mod ending;
mod folder;
mod input;
mod journal;
mod memory;
mod output;
mod progress;
mod saved;
#[cfg(windows)]
mod windows;

use std::process::ExitCode;

use clap::Parser;

const AFTER_HELP: &str = "\
Examples:
  quotasim init mine.yaml    Write a scenario to start from
  quotasim run mine.yaml     See what it drops, and why
  quotasim plan mine.yaml    Find how many users fit
  quotasim review mine.yaml  Get the whole decision on one page

Exit status:
  0    success
  1    could not finish
  2    bad usage or input
  99   FAIL: a threshold failed, a limit is exceeded, nothing fits, or a figure got worse
  130  interrupted";

/// Simulate your traffic against an API's rate limits: what is dropped, by which limit, and at what load.
#[derive(Debug, Parser)]
#[command(name = "quotasim", version, after_help = AFTER_HELP, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    #[cfg(windows)]
    if windows::is_started_by_explorer() {
        windows::explain_how_to_start();
        return ending::BAD_USAGE.into();
    }
    ending::exit_code(Cli::parse().command.execute())
}
