//! `quotasim completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use quotasim_report::Status;

use crate::ending::Ending;
use crate::{Cli, console};

const EXAMPLES: &str = "\
Examples:
  quotasim completions bash > ~/.local/share/bash-completion/completions/quotasim
  quotasim completions fish > ~/.config/fish/completions/quotasim.fish
  quotasim completions powershell >> $PROFILE";

/// Print a script that makes a shell complete quotasim's commands
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The shell
    shell: Shell,
}

pub(crate) fn execute(args: &Args) -> Ending {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "quotasim", &mut script);
    console::print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Neutral)
}
