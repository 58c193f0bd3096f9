//! The commands, one to a file.

mod compare;
mod completions;
mod init;
mod limits;
mod merge;
mod run;
mod show;
mod sweep;

use clap::Subcommand;

use crate::console;
use crate::ending::{Answer, Failure};

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    Init(init::Args),
    Run(run::Args),
    Sweep(sweep::Args),
    Compare(compare::Args),
    Merge(merge::Args),
    Limits(limits::Args),
    Show(show::Args),
    /// Print the JSON Schema of scenario files, for editors
    #[command(after_help = "Example:\n  quotasim schema > quotasim.schema.json\n\n\
        Then begin a scenario with:\n  # yaml-language-server: $schema=quotasim.schema.json")]
    Schema,
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn execute(self) -> Result<Answer, Failure> {
        match self {
            Self::Init(args) => init::execute(&args),
            Self::Run(args) => run::execute(&args),
            Self::Sweep(args) => sweep::execute(&args),
            Self::Compare(args) => compare::execute(&args),
            Self::Merge(args) => merge::execute(&args),
            Self::Limits(args) => limits::execute(&args),
            Self::Show(args) => show::execute(&args),
            Self::Schema => console::print_json(&quotasim_scenario::json_schema()).map(|()| Answer::Fine),
            Self::Completions(args) => completions::execute(&args),
        }
    }
}
